#include "adapters/git/project.h"
#include "tools/cli/cli.h"
#include "tools/ops/runs.h"
#include "tools/view/summary.h"

static gboolean all;
static int limit = 100;

/* Appends the runs that still need someone, and are too old to be in `runs`. */
static bool add_older_open(cJSON *runs, RfsmQuery query, RfsmError **err)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    RFSM_JSON_EACH (run, runs)
        g_hash_table_add(listed, (void *)rfsm_json_text(run, "run"));
    query.open = true;
    g_autoptr(cJSON) open = rfsm_runs_list(&query, err);
    RFSM_JSON_EACH (run, open)
        if (!g_hash_table_contains(listed, rfsm_json_text(run, "run")))
            cJSON_AddItemToArray(runs, rfsm_json_copy(run));
    return open != NULL;
}

static RfsmExit run(char **args G_GNUC_UNUSED, RfsmError **err)
{
    g_autoptr(RfsmProject) project = all ? NULL : rfsm_project_find(NULL, err);
    if (!all && !project)
        return RFSM_EXIT_BAD_INPUT;
    RfsmQuery query = {.project = project && project->git ? project->root : NULL, .limit = limit};
    g_autoptr(cJSON) runs = rfsm_runs_list(&query, err);
    bool cut = limit > 0 && cJSON_GetArraySize(runs) == limit;
    if (!runs || (cut && !add_older_open(runs, query, err)))
        return RFSM_EXIT_BAD_INPUT;

    g_autofree char *table = rfsm_summary_table(runs);
    if (rfsm_cli_wants_json())
        rfsm_cli_print_json(runs);
    else if (runs->child)
        rfsm_cli_print("%s", table);
    else
        rfsm_cli_say("No runs%s. Start one with `rfsm run ORDER`.", query.project ? " here" : "");
    if (cut)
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
