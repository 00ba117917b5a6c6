#include "tools/ops/clean.h"

#include "engine/base/file.h"
#include "engine/base/interrupt.h"
#include "states/sandbox/role.h"
#include "states/warm/shelf.h"
#include "states/workspace/scratch.h"
#include "states/workspace/workspace.h"
#include "tools/ops/project_runs.h"
#include "tools/ops/runs.h"

static const RfsmField RFSM_TABLE(RfsmKeptRun)[] = {
    RFSM_KEY(RfsmKeptRun, run, TEXT, "Its id."),
    RFSM_KEY(RfsmKeptRun, code, TEXT, "The kind of error."),
    RFSM_KEY(RfsmKeptRun, message, FREE_TEXT, "What failed."),
    RFSM_NULLABLE(RfsmKeptRun, hint, FREE_TEXT, "What to do next."),
    {0},
};

const RfsmField RFSM_TABLE(RfsmCleaned)[] = {
    RFSM_KEY(RfsmCleaned, dry_run, BOOL, "Nothing was removed."),
    RFSM_KEY(RfsmCleaned, freed, TEXTS, "The runs whose checkouts were freed."),
    RFSM_KEY(RfsmCleaned, live, TEXTS, "Those that are at work."),
    RFSM_KEY(RfsmCleaned, kept, LIST(RfsmKeptRun), "Those that could not be freed."),
    RFSM_KEY(RfsmCleaned, caches, BOOL,
             "The environments and caches kept for later runs were freed."),
    RFSM_KEY(RfsmCleaned, refs, INT, "How many of refs/rfsm/ were removed."),
    {0},
};

RfsmTexts rfsm_clean_resolve(RfsmPool *pool, RfsmTexts names, RfsmError **err)
{
    RfsmTexts runs = RFSM_EMPTY;
    RFSM_EACH (name, names) {
        const char *run = rfsm_pool_text(pool, rfsm_runs_resolve(name, err));
        if (!run)
            return NULL;
        RFSM_APPEND(pool, runs, run);
    }
    return runs;
}

static bool free_checkouts(const char *run, const char *folder, bool force, RfsmError **err)
{
    g_autoptr(RfsmError) cause = NULL;
    g_autoptr(RfsmHistory) history = rfsm_runs_load(run, &cause);
    bool saved = history && rfsm_workspace_save(history->plan, folder, &cause);
    if (history && !rfsm_project_runs_share(history, err))
        return false;
    if (!saved && (!force || cause->code == RFSM_ERROR_INTERRUPTED))
        return rfsm_error_pass(err, &cause);
    return rfsm_workspace_discard(folder, err);
}

static void clean_run(RfsmPool *pool, const RfsmClean *clean, const char *run, RfsmCleaned *result)
{
    g_autofree char *folder = rfsm_runs_folder(run);
    if (!rfsm_workspace_exists(folder))
        return;
    /* Holding the lock keeps the run from being resumed meanwhile. */
    g_autoptr(RfsmError) cause = NULL;
    g_autoptr(RfsmLock) lock = rfsm_runs_lock(run, &cause);
    if (!lock && cause->code == RFSM_ERROR_CONFLICT) {
        RFSM_APPEND(pool, result->live, run);
    } else if (lock && (clean->dry_run || free_checkouts(run, folder, clean->force, &cause))) {
        RFSM_APPEND(pool, result->freed, run);
    } else {
        RfsmKeptRun kept = {run, rfsm_error_name(cause->code), cause->message, cause->hint};
        RFSM_APPEND(pool, result->kept, RFSM_CLONE(pool, RfsmKeptRun, &kept));
    }
}

const RfsmCleaned *rfsm_clean(RfsmPool *pool, const RfsmClean *clean, RfsmError **err)
{
    RfsmTexts runs = RFSM_COUNT(clean->runs) ? rfsm_clean_resolve(pool, clean->runs, err)
                                             : rfsm_runs_find(pool, &(RfsmQuery){0}, err);
    RfsmCleaned *result = runs ? RFSM_NEW(pool, RfsmCleaned, clean->dry_run) : NULL;
    RFSM_EACH (run, runs) {
        if (!rfsm_interrupt_check(err))
            return NULL;
        clean_run(pool, clean, run, result);
    }
    if (!result || RFSM_COUNT(clean->runs))
        return result;
    if (!clean->dry_run)
        rfsm_scratch_sweep();
    g_autofree char *caches = rfsm_cache_root();
    result->caches = g_file_test(caches, G_FILE_TEST_EXISTS);
    if (!clean->dry_run && !rfsm_shelf_clear(err))
        return NULL;
    return rfsm_clean_refs(clean->dry_run, &result->refs, err) ? result : NULL;
}
