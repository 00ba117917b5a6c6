#include "tools/ops/clean.h"

#include "adapters/git/base.h"
#include "engine/base/file.h"
#include "engine/base/interrupt.h"
#include "states/sandbox/jail.h"
#include "states/workspace/workspace.h"
#include "tools/ops/changes.h"
#include "tools/ops/roster.h"
#include "tools/ops/runs.h"

static GStrv choose_runs(const char *const *names, RfsmError **err)
{
    if (!names || !*names) {
        RfsmJournal *journal = rfsm_runs_journal(err);
        return journal ? rfsm_journal_find(journal, &(RfsmQuery){0}, err) : NULL;
    }
    g_autoptr(GStrvBuilder) runs = g_strv_builder_new();
    for (; *names; names++) {
        g_autofree char *run = rfsm_runs_resolve(*names, err);
        if (!run)
            return NULL;
        g_strv_builder_add(runs, run);
    }
    return g_strv_builder_end(runs);
}

static bool free_checkouts(const char *run, const char *folder, bool force, RfsmError **err)
{
    g_autoptr(RfsmError) cause = NULL;
    g_autoptr(RfsmHistory) history = rfsm_runs_load(run, &cause);
    bool saved = history && rfsm_roster_settle(history, &cause) &&
                 rfsm_workspace_save(history->plan, folder, &cause);
    if (!saved && (!force || cause->code == RFSM_ERROR_INTERRUPTED))
        return rfsm_error_pass(err, &cause);
    return rfsm_workspace_discard(folder, err);
}

static void clean_run(const RfsmClean *clean, const char *run, cJSON *result)
{
    g_autofree char *folder = rfsm_runs_folder(run);
    if (!rfsm_workspace_exists(folder))
        return;
    /* Holding the lock keeps the run from being resumed meanwhile. */
    g_autoptr(RfsmError) cause = NULL;
    g_autoptr(RfsmLock) lock = rfsm_runs_lock(run, &cause);
    if (!lock && cause->code == RFSM_ERROR_CONFLICT) {
        rfsm_json_add_text(rfsm_json_get(result, "live"), run);
    } else if (lock && (clean->dry_run || free_checkouts(run, folder, clean->force, &cause))) {
        rfsm_json_add_text(rfsm_json_get(result, "freed"), run);
    } else {
        cJSON *kept = rfsm_error_json(cause);
        rfsm_json_put_text(kept, "run", run);
        cJSON_AddItemToArray(rfsm_json_get(result, "kept"), kept);
    }
}

/* A checkout that is left may need what its set-up fetched. */
static bool clean_caches(const RfsmClean *clean, cJSON *result, RfsmError **err)
{
    g_autofree char *caches = rfsm_jail_caches();
    bool idle = !(clean->runs && *clean->runs) && !rfsm_json_count(result, "live") &&
                !rfsm_json_count(result, "kept") && g_file_test(caches, G_FILE_TEST_EXISTS);
    rfsm_json_put_bool(result, "caches", idle);
    return !idle || clean->dry_run || rfsm_file_remove(caches, err);
}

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
    if (!runs || !rfsm_interrupt_check(err) || dry_run || !*commits)
        return runs && rfsm_interrupt_check(err);
    g_hash_table_add(roots, g_strdup(project->root));
    g_autofree const char **holders = (const char **)g_hash_table_get_keys_as_array(roots, NULL);
    return rfsm_base_release(project, holders, (const char *const *)commits, err);
}

static bool clean_refs(const RfsmClean *clean, cJSON *result, RfsmError **err)
{
    g_autoptr(GPtrArray) roots = rfsm_store_roots();
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_ptr_array_insert(roots, 0, g_get_current_dir());
    int64_t count = 0;
    for (guint i = 0; !(clean->runs && *clean->runs) && i < roots->len; i++) {
        g_autoptr(RfsmProject) project = rfsm_project_find(roots->pdata[i], NULL);
        if (project && project->git && g_hash_table_add(seen, g_strdup(project->common_dir)) &&
            !release_bases(project, clean->dry_run, &count, err))
            return false;
    }
    rfsm_json_put_int(result, "refs", count);
    return true;
}

cJSON *rfsm_clean(const RfsmClean *clean, RfsmError **err)
{
    g_auto(GStrv) runs = choose_runs(clean->runs, err);
    if (!runs)
        return NULL;
    g_autoptr(cJSON) result = cJSON_CreateObject();
    rfsm_json_put_bool(result, "dry_run", clean->dry_run);
    cJSON_AddArrayToObject(result, "freed");
    cJSON_AddArrayToObject(result, "live");
    cJSON_AddArrayToObject(result, "kept");
    for (char **run = runs; *run; run++) {
        if (!rfsm_interrupt_check(err))
            return NULL;
        clean_run(clean, *run, result);
    }
    return clean_caches(clean, result, err) && clean_refs(clean, result, err)
               ? g_steal_pointer(&result)
               : NULL;
}
