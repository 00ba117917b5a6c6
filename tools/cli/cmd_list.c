#include "engine/base/text.h"
#include "tools/cli/cli.h"
#include "tools/ops/project_runs.h"
#include "tools/ops/runs.h"
#include "tools/view/summary.h"

static gboolean all;
static int limit = 100;
static char *since;

static RfsmExit run(RfsmPool *pool, char **args G_GNUC_UNUSED, RfsmError **err)
{
    const RfsmProject *project = all ? NULL : rfsm_project_find(pool, NULL, err);
    if (!all && !project)
        return RFSM_EXIT_BAD_INPUT;
    RfsmQuery query = {.limit = limit};
    if (since && !rfsm_time_parse(since, &query.since_ms, err))
        return RFSM_EXIT_BAD_INPUT;
    g_autofree char *among =
        project && project->git ? rfsm_project_runs_narrow(project, &query) : NULL;
    RfsmTexts damaged = NULL;
    const RfsmRun *const *runs = rfsm_runs_list(pool, &query, &damaged, err);
    if (!runs)
        return RFSM_EXIT_BAD_INPUT;

    if (rfsm_cli_json)
        rfsm_cli_print_json(RFSM_WRITE_LIST(RfsmRun, runs));
    else if (*runs)
        rfsm_cli_print("%s", rfsm_pool_text(pool, rfsm_summary_table(runs)));
    else if (!damaged && since)
        rfsm_cli_say("No run%s has started in that time.", among ? " here" : "");
    else if (!damaged)
        rfsm_cli_say("No runs%s. Start one with `rfsm run ORDER`.", among ? " here" : "");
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
        RFSM_FLAG("all", 'a', &all, "Every project's runs"),
        RFSM_OPTION("since", 0, STRING, &since, "TIME",
                    "Only those started since then: 2d, 90m or 2030-01-31"),
        RFSM_OPTION("limit", 'n', INT, &limit, "N", "How many of the newest (100; 0 for all)")),
    .run = run,
};
