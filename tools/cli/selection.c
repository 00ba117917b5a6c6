#include "tools/cli/selection.h"

#include "engine/base/text.h"
#include "tools/ops/project_runs.h"

static gboolean all;
static char *since;

const GOptionEntry rfsm_cli_selection_options[] = {
    RFSM_FLAG("all", 'a', &all, "Every project's runs"),
    RFSM_OPTION("since", 0, STRING, &since, "TIME",
                "Only those started since then: 2d, 90m or 2030-01-31"),
    {0},
};

RfsmQuery *rfsm_cli_selection(RfsmPool *pool, RfsmError **err)
{
    const RfsmProject *project = all ? NULL : rfsm_project_find(pool, NULL, err);
    RfsmQuery *query = RFSM_NEW(pool, RfsmQuery, .limit = 0);
    if ((!all && !project) || (since && !rfsm_time_parse(since, &query->since_ms, err)))
        return NULL;
    if (project && project->git)
        rfsm_pool_text(pool, rfsm_project_runs_narrow(project, query));
    return query;
}
