#include "tools/ops/reach.h"

#include "adapters/git/project.h"
#include "states/plan/policy.h"
#include "tools/ops/projects.h"
#include "tools/ops/roster.h"
#include "tools/ops/runs.h"

struct RfsmReach {
    cJSON *policy;
    cJSON *folders, *roots; /* lists of text, side by side */
    cJSON *clones;          /* what is_clone() has found, by folder */
    bool has_own;           /* the first is where the server was started */
};

static bool holds(const cJSON *list, const char *text)
{
    RFSM_JSON_EACH (item, list)
        if (g_strcmp0(item->valuestring, text) == 0)
            return true;
    return false;
}

/* A folder that is no repository is left out: a client may start its servers anywhere. */
static bool add_project(RfsmReach *reach, const char *folder)
{
    g_autoptr(RfsmProject) project = rfsm_project_find(folder, NULL);
    if (!project || !project->git)
        return false;
    g_autofree char *path = g_build_filename(project->root, project->folder, NULL);
    if (!holds(reach->folders, path)) {
        rfsm_json_add_text(reach->folders, path);
        rfsm_json_add_text(reach->roots, project->root);
    }
    return true;
}

RfsmReach *rfsm_reach_new(RfsmError **err)
{
    cJSON *policy = rfsm_policy_load(err);
    if (!policy)
        return NULL;
    RfsmReach *reach = g_new(RfsmReach, 1);
    *reach = (RfsmReach){policy, cJSON_CreateArray(), cJSON_CreateArray(), cJSON_CreateObject()};
    reach->has_own = add_project(reach, NULL);
    RFSM_JSON_EACH (item, rfsm_json_get(policy, "mcp.repositories")) {
        const char *path = item->valuestring + (g_str_has_prefix(item->valuestring, "~/") ? 2 : 0);
        g_autofree char *folder = g_canonicalize_filename(path, g_get_home_dir());
        add_project(reach, folder);
    }
    return reach;
}

void rfsm_reach_free(RfsmReach *reach)
{
    if (!reach)
        return;
    cJSON_Delete(reach->policy);
    cJSON_Delete(reach->folders);
    cJSON_Delete(reach->roots);
    cJSON_Delete(reach->clones);
    g_free(reach);
}

const cJSON *rfsm_reach_folders(const RfsmReach *reach)
{
    return reach->folders;
}

bool rfsm_reach_may_relay(const RfsmReach *reach, const char *client)
{
    return holds(rfsm_json_get(reach->policy, "mcp.relay_approvals"), client);
}

static bool is_clone(const RfsmReach *reach, const char *root)
{
    const cJSON *known = cJSON_GetObjectItemCaseSensitive(reach->clones, root);
    if (known)
        return cJSON_IsTrue(known);
    bool open = rfsm_projects_is_open(rfsm_json_get(reach->policy, "forges"), root);
    cJSON_AddBoolToObject(reach->clones, root, open);
    return open;
}

static bool fail_outside(const char *what, RfsmError **err)
{
    g_autofree char *path = rfsm_policy_path();
    g_autofree char *hint = g_strdup_printf(
        "the user can list git repositories under mcp.repositories in %s; `doctor` names them",
        path);
    return rfsm_fail(err, RFSM_ERROR_REFUSED, hint, "%.200s is not open to this server", what);
}

char *rfsm_reach_folder(const RfsmReach *reach, const char *name, RfsmError **err)
{
    if (name && g_path_is_absolute(name) && is_clone(reach, name))
        return g_strdup(name);
    const char *found = NULL;
    int count = 0;
    RFSM_JSON_EACH (folder, reach->folders) {
        g_autofree char *last = g_path_get_basename(folder->valuestring);
        if (name ? g_str_equal(name, folder->valuestring) : reach->has_own)
            return g_strdup(folder->valuestring);
        if (!name || g_str_equal(name, last)) {
            found = folder->valuestring;
            count++;
        }
    }
    if (count == 1)
        return g_strdup(found);
    if (count == 0)
        fail_outside(name ? name : "the working folder", err);
    else
        rfsm_fail(err, RFSM_ERROR_USAGE, "give `repository` as a path that `doctor` lists",
                  "%d repositories could be meant", count);
    return NULL;
}

static bool reaches(const RfsmReach *reach, const char *run, const char *root)
{
    return root && (holds(reach->roots, root) || is_clone(reach, root) ||
                    rfsm_roster_has(rfsm_roster_here(), run));
}

RfsmHistory *rfsm_reach_run(const RfsmReach *reach, const char *name, RfsmError **err)
{
    g_autoptr(RfsmHistory) history = rfsm_runs_load(name, err);
    if (history && reaches(reach, history->run, rfsm_json_text(history->plan, "project.root")))
        return g_steal_pointer(&history);
    fail_outside("that run's repository", err);
    return NULL;
}

cJSON *rfsm_reach_runs(const RfsmReach *reach, bool open, int limit, RfsmError **err)
{
    RfsmJournal *journal = rfsm_runs_journal(err);
    g_auto(GStrv) ids =
        journal ? rfsm_journal_find(journal, &(RfsmQuery){.open = open}, err) : NULL;
    cJSON *runs = ids ? cJSON_CreateArray() : NULL;
    for (char **id = ids; ids && *id && limit > 0; id++) {
        /* A run that does not replay must not hide the others; asking for it by name says why. */
        g_autoptr(cJSON) run = rfsm_runs_status(*id, NULL);
        if (reaches(reach, *id, rfsm_json_text(run, "project"))) {
            cJSON_AddItemToArray(runs, g_steal_pointer(&run));
            limit--;
        }
    }
    return runs;
}
