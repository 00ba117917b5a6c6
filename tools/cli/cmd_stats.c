#include "tools/cli/selection.h"
#include "tools/ops/stats.h"

static RfsmExit run(RfsmPool *pool, char **args G_GNUC_UNUSED, RfsmError **err)
{
    const RfsmQuery *query = rfsm_cli_selection(pool, err);
    const RfsmStats *stats = query ? rfsm_stats_gather(pool, query, err) : NULL;
    if (!stats)
        return RFSM_EXIT_BAD_INPUT;
    rfsm_cli_answer(RFSM_WRITE(RfsmStats, stats), "%s",
                    rfsm_pool_text(pool, rfsm_stats_text(stats)));
    RFSM_EACH (cause, stats->damaged)
        rfsm_cli_say("Left out, as %s", cause);
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_stats = {
    .name = "stats",
    .group = RFSM_GROUP_AUDIT,
    .summary = "Add up this repository's runs by workflow, agent and reason.",
    .details = "It gives the delivery rate, rounds, time, tokens and cost, and the rows that have\n"
               "stopped the most runs. Outside a repository it takes every project's.",
    .shared = rfsm_cli_selection_options,
    .run = run,
};
