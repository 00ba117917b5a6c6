#include <stdio.h>

#include "tools/cli/cli.h"
#include "tools/ops/audit.h"

static RfsmExit run(RfsmPool *pool G_GNUC_UNUSED, char **args, RfsmError **err)
{
    if (rfsm_cli_json)
        return rfsm_cli_misuse(err, "leave out --json, or use `rfsm log --json`",
                               "an export is JSON Lines, not one JSON value");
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
