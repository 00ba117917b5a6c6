/* rfsm_clean_refs() of tools/ops/clean.h. */

#include "adapters/git/base.h"
#include "engine/base/interrupt.h"
#include "states/workspace/workspace.h"
#include "tools/ops/changes.h"
#include "tools/ops/clean.h"
#include "tools/ops/roster.h"
#include "tools/ops/runs.h"

/* Whatever becomes of the base, the store then has both sides of each of the run's changes. */
static bool keep_old_sides(const RfsmHistory *history, RfsmStore *store, RfsmError **err)
{
    const char *base = rfsm_json_text(history->plan, "base.commit");
    g_autoptr(GPtrArray) candidates = rfsm_history_notes(history, "candidate", NULL);
    for (guint i = 0; i < candidates->len; i++)
        if (!rfsm_store_own(store, rfsm_json_text(candidates->pdata[i], "tree"), base, err))
            return false;
    g_autofree char *newest = rfsm_changes_tree(history, 0, err);
    return newest && rfsm_store_own(store, newest, base, err);
}

/* Sorts the base of a run, if it is among the `kept`, into `spare` or `needed`. */
static void weigh_base(const char *run, const char *const *kept, bool dry_run, GHashTable *spare,
                       GHashTable *needed, GHashTable *roots)
{
    g_autoptr(RfsmHistory) history = rfsm_runs_load(run, NULL);
    g_autoptr(RfsmStore) store = history ? rfsm_store_of_plan(history->plan, NULL) : NULL;
    g_autofree char *commit = NULL;
    if (!store ||
        !rfsm_base_committed(store, rfsm_json_text(history->plan, "base.commit"), &commit, NULL) ||
        !commit || !g_strv_contains(kept, commit))
        return;
    g_autofree char *folder = rfsm_runs_folder(run);
    bool done =
        history->outcome &&
        (dry_run || (!rfsm_workspace_exists(folder) && keep_old_sides(history, store, NULL)));
    g_hash_table_add(done ? spare : needed, g_steal_pointer(&commit));
    g_hash_table_add(roots, g_strdup(rfsm_store_project(store)->root));
}

/* Removes the refs that keep the bases of a repository's ended runs. */
static bool release_bases(const RfsmProject *project, bool dry_run, int64_t *count, RfsmError **err)
{
    g_auto(GStrv) kept = rfsm_base_kept(project, err);
    if (!kept || !*kept)
        return kept != NULL;
    RfsmQuery query = {0};
    g_autofree char *among = rfsm_roster_narrow(project, &query);
    g_auto(GStrv) runs = rfsm_journal_find(rfsm_runs_journal(NULL), &query, err);
    g_autoptr(GHashTable) spare = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) needed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) roots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (char **run = runs; runs && *run; run++)
        weigh_base(*run, (const char *const *)kept, dry_run, spare, needed, roots);
    g_autoptr(GStrvBuilder) chosen = g_strv_builder_new();
    for (char **commit = kept; *commit; commit++)
        if (g_hash_table_contains(spare, *commit) && !g_hash_table_contains(needed, *commit))
            g_strv_builder_add(chosen, *commit);
    g_auto(GStrv) commits = g_strv_builder_end(chosen);
    *count += g_strv_length(commits);
    if (!runs || !rfsm_interrupt_check(err))
        return false;
    if (dry_run || !*commits)
        return true;
    g_hash_table_add(roots, g_strdup(project->root));
    g_autofree const char **holders = (const char **)g_hash_table_get_keys_as_array(roots, NULL);
    return rfsm_base_release(project, holders, (const char *const *)commits, err);
}

bool rfsm_clean_refs(bool dry_run, int64_t *count, RfsmError **err)
{
    g_autoptr(GPtrArray) roots = rfsm_store_roots();
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_ptr_array_insert(roots, 0, g_get_current_dir());
    for (guint i = 0; i < roots->len; i++) {
        g_autoptr(RfsmProject) project = rfsm_project_find(roots->pdata[i], NULL);
        if (project && project->git && g_hash_table_add(seen, g_strdup(project->common_dir)) &&
            !release_bases(project, dry_run, count, err))
            return false;
    }
    return true;
}
