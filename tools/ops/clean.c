#include "tools/ops/clean.h"

#include "engine/base/file.h"
#include "engine/base/interrupt.h"
#include "states/sandbox/role.h"
#include "states/workspace/workspace.h"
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
    bool saved = history && rfsm_workspace_save(history->plan, folder, &cause);
    if (history && !rfsm_roster_share(history, err))
        return false;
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
    g_autofree char *caches = rfsm_cache_root();
    bool idle = !(clean->runs && *clean->runs) && !rfsm_json_count(result, "live") &&
                !rfsm_json_count(result, "kept") && g_file_test(caches, G_FILE_TEST_EXISTS);
    rfsm_json_put_bool(result, "caches", idle);
    return !idle || clean->dry_run || rfsm_file_remove(caches, err);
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
    int64_t refs = 0;
    if (!clean_caches(clean, result, err) ||
        (!(clean->runs && *clean->runs) && !rfsm_clean_refs(clean->dry_run, &refs, err)))
        return NULL;
    rfsm_json_put_int(result, "refs", refs);
    return g_steal_pointer(&result);
}
