#include "tools/cli/follow.h"
#include "tools/ops/runs.h"
#include "tools/view/summary.h"

static RfsmExit run(char **args, RfsmError **err)
{
    g_autoptr(RfsmHistory) history = rfsm_runs_load(args[0], err);
    const RfsmRun *status = history ? rfsm_runs_report(history->pool, history, err) : NULL;
    if (!status)
        return RFSM_EXIT_BAD_INPUT;
    if (rfsm_cli_print_run(status))
        return RFSM_EXIT_OK;
    if (status->pending && rfsm_same(status->pending->digest, history->digest))
        rfsm_cli_show_card(history->plan, history->digest, false);
    g_autofree char *text = rfsm_summary_text(status);
    rfsm_cli_print("%s", text);
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_status = {
    .name = "status",
    .group = RFSM_GROUP_LOOK,
    .usage = "[RUN]",
    .summary = "Show how a run stands, and what comes next.",
    .max_args = 1,
    .run = run,
};
