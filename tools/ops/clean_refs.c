/* rfsm_clean_refs() of tools/ops/clean.h. */

#include "adapters/git/base.h"
#include "engine/base/interrupt.h"
#include "states/workspace/workspace.h"
#include "tools/ops/changes.h"
#include "tools/ops/clean.h"
#include "tools/ops/project_runs.h"
#include "tools/ops/runs.h"

/* Whatever becomes of the base, the store then has both sides of each of the run's changes. */
static bool keep_old_sides(const RfsmRecord *record, RfsmStore *store)
{
    const char *base = record->plan->base.commit;
    RFSM_EACH (candidate, record->candidates)
        if (!rfsm_store_own(store, candidate->tree, base, NULL))
            return false;
    g_autofree char *newest = rfsm_changes_tree(record, 0, NULL);
    return newest && rfsm_store_own(store, newest, base, NULL);
}

/* Sorts the base of a run, if it is among the `kept`, into `spare` or `needed`. */
static void weigh_base(const char *run, RfsmTexts kept, bool dry_run, GHashTable *spare,
                       GHashTable *needed, GHashTable *roots)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmRecord *record = rfsm_runs_open(pool, run, NULL);
    g_autoptr(RfsmStore) store = record ? rfsm_store_of_plan(record->plan, NULL) : NULL;
    g_autofree char *commit = NULL;
    if (!store || !rfsm_base_committed(store, record->plan->base.commit, &commit, NULL) ||
        !rfsm_texts_have(kept, commit))
        return;
    g_autofree char *folder = rfsm_runs_folder(run);
    bool done = record->history->outcome &&
                (dry_run || (!rfsm_workspace_exists(folder) && keep_old_sides(record, store)));
    g_hash_table_add(done ? spare : needed, g_steal_pointer(&commit));
    g_hash_table_add(roots, g_strdup(rfsm_store_project(store)->root));
}

/* Removes the refs that keep the bases of a repository's ended runs. */
static bool release_bases(const RfsmProject *project, bool dry_run, int64_t *count, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmTexts kept = rfsm_pool_texts(pool, rfsm_base_kept(project, err)), commits = NULL;
    if (!kept || !*kept)
        return kept != NULL;
    RfsmQuery query = {0};
    g_autofree char *among = rfsm_project_runs_narrow(project, &query);
    RfsmTexts runs = rfsm_runs_find(pool, &query, err);
    g_autoptr(GHashTable) spare = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) needed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) roots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    RFSM_EACH (run, runs)
        weigh_base(run, kept, dry_run, spare, needed, roots);
    RFSM_EACH (commit, kept)
        if (g_hash_table_contains(spare, commit) && !g_hash_table_contains(needed, commit))
            RFSM_APPEND(pool, commits, commit);
    *count += (int64_t)RFSM_COUNT(commits);
    if (!runs || !rfsm_interrupt_check(err))
        return false;
    if (dry_run || !commits)
        return true;
    g_hash_table_add(roots, g_strdup(project->root));
    g_autofree const char **holders = (const char **)g_hash_table_get_keys_as_array(roots, NULL);
    return rfsm_base_release(project, holders, commits, err);
}

bool rfsm_clean_refs(bool dry_run, int64_t *count, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    GHashTable *seen = rfsm_pool_index(pool);
    RfsmTexts roots = RFSM_STRINGS(rfsm_pool_text(pool, g_get_current_dir()));
    RFSM_EXTEND(pool, roots, rfsm_store_roots(pool));
    RFSM_EACH (root, roots) {
        const RfsmProject *project = rfsm_project_find(pool, root, NULL);
        if (project && project->git && g_hash_table_add(seen, (char *)project->common_dir) &&
            !release_bases(project, dry_run, count, err))
            return false;
    }
    return true;
}
