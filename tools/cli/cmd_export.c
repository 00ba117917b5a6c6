#include <stdio.h>

#include "tools/cli/cli.h"
#include "tools/ops/audit.h"

static RfsmExit run(char **args, RfsmError **err)
{
    if (rfsm_cli_wants_json()) {
        rfsm_fail(err, RFSM_ERROR_USAGE, "leave out --json, or use `rfsm log --json`",
                  "an export is JSON Lines, not one JSON value");
        return RFSM_EXIT_BAD_INPUT;
    }
    g_autofree char *text = rfsm_audit_export(args[0], err);
    if (!text)
        return RFSM_EXIT_BAD_INPUT;
    /* Not rfsm_cli_print(): cleaning the text would break its hashes. */
    fputs(text, stdout);
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_export = {
    .name = "export",
    .group = RFSM_GROUP_AUDIT,
    .usage = "[RUN]",
    .summary = "Print a run's log as JSON Lines, for replay anywhere.",
    .details = "The log holds the sealed plan and workflow, so `rfsm replay FILE` needs no\n"
               "repository, journal or model.",
    .max_args = 1,
    .run = run,
};
