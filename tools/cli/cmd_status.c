#include "tools/cli/follow.h"
#include "tools/ops/runs.h"
#include "tools/ops/since.h"
#include "tools/view/summary.h"

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    RfsmRun *status = rfsm_runs_visit(pool, args[0], err);
    if (!status)
        return RFSM_EXIT_BAD_INPUT;
    rfsm_since_find(pool, status);
    if (rfsm_cli_offer_json(RFSM_WRITE(RfsmRun, status)))
        return RFSM_EXIT_OK;
    const RfsmHistory *history = status->record->history;
    if (status->pending && rfsm_same(status->pending->digest, history->digest))
        rfsm_cli_show_card(history->plan, history->digest, false);
    rfsm_cli_print("%s", rfsm_pool_text(pool, rfsm_summary_text(status)));
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_status = {
    .name = "status",
    .group = RFSM_GROUP_LOOK,
    .usage = "[RUN]",
    .summary = "Show how a run stands, and what comes next.",
    .details = "Of a published run it asks the forge whether the request is merged or closed, and "
               "whether its target has moved. After two seconds it shows what it last read.",
    .max_args = 1,
    .run = run,
};
