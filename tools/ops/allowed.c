#include "tools/ops/allowed.h"

#include "tools/ops/project_runs.h"
#include "tools/ops/projects.h"
#include "tools/ops/runs.h"

/* A folder that is no repository is left out: a client may start its servers anywhere. */
static bool add_project(RfsmAllowed *allowed, const char *folder)
{
    g_autoptr(RfsmPool) scratch = rfsm_pool_new();
    const RfsmProject *project = rfsm_project_find(scratch, folder, NULL);
    if (!project || !project->git)
        return false;
    RfsmPool *pool = allowed->pool;
    char *path = rfsm_pool_text(pool, g_build_filename(project->root, project->folder, NULL));
    if (!rfsm_texts_have(allowed->folders, path)) {
        RFSM_APPEND(pool, allowed->folders, path);
        RFSM_APPEND(pool, allowed->roots, rfsm_pool_text(pool, g_strdup(project->root)));
    }
    return true;
}

const RfsmAllowed *rfsm_allowed_new(RfsmPool *pool, RfsmError **err)
{
    RfsmAllowed *allowed = RFSM_NEW(pool, RfsmAllowed, pool, rfsm_policy_load(pool, err));
    if (!allowed->policy)
        return NULL;
    allowed->clones = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    rfsm_pool_keep(pool, allowed->clones, (GDestroyNotify)g_hash_table_unref);
    allowed->has_own = add_project(allowed, NULL);
    RFSM_EACH (given, allowed->policy->mcp.repositories) {
        const char *path = given + (g_str_has_prefix(given, "~/") ? 2 : 0);
        g_autofree char *folder = g_canonicalize_filename(path, g_get_home_dir());
        add_project(allowed, folder);
    }
    return allowed;
}

bool rfsm_allowed_check_workflow(const char *name, RfsmError **err)
{
    return !name || !rfsm_workflow_is_path(name) ||
           rfsm_fail(err, RFSM_ERROR_REFUSED,
                     "give the name of one that the user or the project has",
                     "a workflow cannot be given as a path here");
}

bool rfsm_allowed_may_relay(const RfsmAllowed *allowed, const char *client)
{
    return rfsm_texts_have(allowed->policy->mcp.relay_approvals, client);
}

static bool is_clone(const RfsmAllowed *allowed, const char *root)
{
    if (!g_hash_table_contains(allowed->clones, root))
        g_hash_table_insert(allowed->clones, g_strdup(root),
                            GINT_TO_POINTER(rfsm_projects_is_open(allowed->policy->forges, root)));
    return g_hash_table_lookup(allowed->clones, root) != NULL;
}

static bool fail_outside(const char *what, RfsmError **err)
{
    g_autofree char *path = rfsm_policy_path();
    g_autofree char *hint = g_strdup_printf(
        "the user can list git repositories under mcp.repositories in %s; `doctor` names them",
        path);
    return rfsm_fail(err, RFSM_ERROR_REFUSED, hint, "%.200s is not open to this server", what);
}

const char *rfsm_allowed_folder(const RfsmAllowed *allowed, const char *name, RfsmError **err)
{
    if (name && g_path_is_absolute(name) && is_clone(allowed, name))
        return name;
    const char *found = NULL;
    int count = 0;
    RFSM_EACH (folder, allowed->folders) {
        g_autofree char *last = g_path_get_basename(folder);
        if (name ? g_str_equal(name, folder) : allowed->has_own)
            return folder;
        if (!name || g_str_equal(name, last)) {
            found = folder;
            count++;
        }
    }
    if (count == 1)
        return found;
    if (count == 0)
        fail_outside(name ? name : "the working folder", err);
    else
        rfsm_fail(err, RFSM_ERROR_USAGE, "give `repository` as a path that `doctor` lists",
                  "%d repositories could be meant", count);
    return NULL;
}

static bool reaches(const RfsmAllowed *allowed, const char *run, const char *root)
{
    return rfsm_texts_have(allowed->roots, root) || is_clone(allowed, root) ||
           rfsm_project_runs_has(rfsm_project_runs_here(), run);
}

const RfsmRecord *rfsm_allowed_run(const RfsmAllowed *allowed, const char *name, RfsmError **err)
{
    const RfsmRecord *record = rfsm_runs_open(allowed->pool, name, err);
    if (record && reaches(allowed, record->run, record->plan->project.root))
        return record;
    fail_outside("that run's repository", err);
    return NULL;
}

const RfsmRun *const *rfsm_allowed_runs(const RfsmAllowed *allowed, RfsmQuery query,
                                        RfsmError **err)
{
    int limit = query.limit ? query.limit : INT_MAX;
    query.limit = 0; /* other projects' runs must not count */
    RfsmTexts ids = rfsm_runs_find(allowed->pool, &query, err);
    const RfsmRun *const *runs = ids ? RFSM_EMPTY : NULL;
    for (RfsmTexts id = ids; ids && *id && limit > 0; id++) {
        /* A run that does not replay must not hide the others; asking for it by name says why. */
        g_autoptr(RfsmPool) pool = rfsm_pool_new();
        const RfsmRun *run = rfsm_runs_status(pool, *id, NULL);
        if (run && reaches(allowed, *id, run->project)) {
            RFSM_APPEND(allowed->pool, runs, RFSM_CLONE(allowed->pool, RfsmRun, run));
            limit--;
        }
    }
    return runs;
}
