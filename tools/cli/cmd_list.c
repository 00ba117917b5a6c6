#include "tools/cli/selection.h"
#include "tools/view/summary.h"

static int limit = 100;

static RfsmExit run(RfsmPool *pool, char **args G_GNUC_UNUSED, RfsmError **err)
{
    RfsmQuery *query = rfsm_cli_selection(pool, err);
    if (!query)
        return RFSM_EXIT_BAD_INPUT;
    query->limit = limit;
    const char *here = query->among ? " here" : "";
    RfsmTexts damaged = NULL;
    const RfsmRun *const *runs = rfsm_runs_list(pool, query, &damaged, err);
    if (!runs)
        return RFSM_EXIT_BAD_INPUT;

    if (rfsm_cli_json)
        rfsm_cli_print_json(RFSM_WRITE_LIST(RfsmRun, runs));
    else if (*runs)
        rfsm_cli_print("%s", rfsm_pool_text(pool, rfsm_summary_table(runs)));
    else if (!damaged && query->since_ms)
        rfsm_cli_say("No run%s has started in that time.", here);
    else if (!damaged)
        rfsm_cli_say("No runs%s. Start one with `rfsm run ORDER`.", here);
    RFSM_EACH (cause, damaged)
        rfsm_cli_say("Left out, as %s", cause);
    if (limit > 0 && RFSM_COUNT(runs) + RFSM_COUNT(damaged) >= (size_t)limit)
        rfsm_cli_say("Ended runs before the newest %d are left out; --limit 0 lists all.", limit);
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_list = {
    .name = "list",
    .group = RFSM_GROUP_LOOK,
    .summary = "List this repository's runs, those that wait for you first.",
    .details = "Outside a repository it lists every project's. With --json the newest comes first.",
    .options = RFSM_OPTIONS(
        RFSM_OPTION("limit", 'n', INT, &limit, "N", "How many of the newest (100; 0 for all)")),
    .shared = rfsm_cli_selection_options,
    .run = run,
};
