#include "tools/cli/cli.h"
#include "tools/ops/roster.h"
#include "tools/ops/runs.h"
#include "tools/view/summary.h"

static gboolean all;
static int limit = 100;

static RfsmExit run(char **args G_GNUC_UNUSED, RfsmError **err)
{
    g_autoptr(RfsmProject) project = all ? NULL : rfsm_project_find(NULL, err);
    if (!all && !project)
        return RFSM_EXIT_BAD_INPUT;
    RfsmQuery query = {.limit = limit};
    g_autofree char *among = project && project->git ? rfsm_roster_narrow(project, &query) : NULL;
    g_autoptr(cJSON) damaged = cJSON_CreateArray();
    g_autoptr(cJSON) runs = rfsm_runs_list(&query, damaged, err);
    if (!runs)
        return RFSM_EXIT_BAD_INPUT;

    g_autofree char *table = rfsm_summary_table(runs);
    if (rfsm_cli_wants_json())
        rfsm_cli_print_json(runs);
    else if (runs->child)
        rfsm_cli_print("%s", table);
    else if (!damaged->child)
        rfsm_cli_say("No runs%s. Start one with `rfsm run ORDER`.", among ? " here" : "");
    RFSM_JSON_EACH (cause, damaged)
        rfsm_cli_say("Left out, as %s", cause->valuestring);
    if (limit > 0 && cJSON_GetArraySize(runs) + cJSON_GetArraySize(damaged) >= limit)
        rfsm_cli_say("Ended runs before the newest %d are left out; --limit 0 lists all.", limit);
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_list = {
    .name = "list",
    .group = RFSM_GROUP_LOOK,
    .usage = "",
    .summary = "List this repository's runs, those that wait for you first.",
    .details = "Outside a repository it lists every project's. With --json the newest comes first.",
    .options =
        (const GOptionEntry[]){
            {"all", 'a', 0, G_OPTION_ARG_NONE, &all, "Every project's runs"},
            {"limit", 'n', 0, G_OPTION_ARG_INT, &limit, "How many of the newest (100; 0 for all)",
             "N"},
            {0},
        },
    .run = run,
};
