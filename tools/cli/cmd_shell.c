#include <stdint.h>

#include "tools/cli/cli.h"
#include "tools/ops/runs.h"
#include "tools/ops/shell.h"

static void on_progress(const char *line, void *user G_GNUC_UNUSED)
{
    rfsm_cli_say("rfsm: %s", line);
}

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    size_t names = g_strv_length(args) - rfsm_cli_verbatim;
    RfsmShell shell = {(RfsmTexts)args + names, .typed = true, .progress = on_progress};
    if (names > 1 || (rfsm_cli_json && !*shell.argv))
        return rfsm_cli_misuse(err, "usage: rfsm shell [RUN] [-- COMMAND...]", "%s",
                               names > 1 ? "a command must follow --" : "--json needs a command");
    const RfsmRecord *record = rfsm_runs_open(pool, names ? args[0] : NULL, err);
    if (!record)
        return RFSM_EXIT_BAD_INPUT;
    if (!*shell.argv && rfsm_cli_is_interactive() && !record->plan->target)
        rfsm_cli_say(
            "This is a copy of the files of run %s%s. `exit` throws it away.", record->run,
            record->plan->sandbox.enabled || record->plan->container ? "" : ", with no sandbox");
    const RfsmShellResult *result = rfsm_cli_json
                                        ? rfsm_shell_capture(pool, record, &shell, SIZE_MAX, err)
                                        : rfsm_shell_attach(pool, record, shell, err);
    if (!result)
        return RFSM_EXIT_BAD_INPUT;
    if (!rfsm_cli_offer_json(RFSM_WRITE(RfsmShellResult, result)))
        RFSM_EACH (text, RFSM_STRINGS(result->output, result->hint))
            if (*text)
                rfsm_cli_say("rfsm: %s", text);
    return (RfsmExit)result->exit;
}

const RfsmCommand rfsm_command_shell = {
    .name = "shell",
    .group = RFSM_GROUP_LOOK,
    .usage = "[RUN] [-- COMMAND...]",
    .summary = "Open a throw-away copy of a run's files in the tests' sandbox.",
    .details = "The copy has what `rfsm diff` shows, what set-up made, and the tests' services and "
               "network, but no held-out tests. Nothing that is done there is kept. A COMMAND gets "
               "your streams, "
               "and its exit status is rfsm's.",
    .max_args = -1,
    .run = run,
};
