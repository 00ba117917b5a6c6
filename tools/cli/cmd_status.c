#include "tools/cli/follow.h"
#include "tools/ops/runs.h"
#include "tools/view/summary.h"

static RfsmExit run(char **args, RfsmError **err)
{
    g_autoptr(RfsmHistory) history = rfsm_runs_load(args[0], err);
    g_autoptr(cJSON) json = history ? rfsm_runs_report(history, err) : NULL;
    if (!json)
        return RFSM_EXIT_BAD_INPUT;
    if (rfsm_cli_wants_json()) {
        rfsm_cli_print_json(json);
        return RFSM_EXIT_OK;
    }
    if (rfsm_json_is(json, "pending.digest", history->digest))
        rfsm_cli_show_card(history->plan, history->digest, false);
    g_autofree char *text = rfsm_summary_text(history, json);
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
