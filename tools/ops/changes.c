#include "tools/ops/changes.h"

#include "adapters/git/apply.h"
#include "adapters/git/diff.h"
#include "states/sandbox/transfer.h"
#include "states/workspace/workspace.h"
#include "tools/ops/project_runs.h"
#include "tools/ops/runs.h"

const RfsmField RFSM_TABLE(RfsmChanges)[] = {
    RFSM_KEY(RfsmChanges, run, TEXT, "The run."),
    RFSM_OPTIONAL(RfsmChanges, base, TEXT, "The commit that `patch` starts from."),
    RFSM_KEY(RfsmChanges, tree, TEXT, "The run's work."),
    RFSM_OPTIONAL(RfsmChanges, folder, TEXT, "Where it is applied."),
    RFSM_OPTIONAL(RfsmChanges, dry_run, BOOL, "Nothing was written there."),
    RFSM_KEY(RfsmChanges, files, LIST(RfsmChangedFile), "What changes."),
    RFSM_OPTIONAL(RfsmChanges, patch, FREE_TEXT, "Masked."),
    RFSM_OPTIONAL(RfsmChanges, notice, TEXT, "Why there may be newer work."),
    {0},
};

char *rfsm_changes_tree(const RfsmRecord *record, int round, RfsmError **err)
{
    const char *tree = NULL;
    RFSM_EACH (candidate, record->candidates)
        if (!round || candidate->round == round)
            tree = candidate->tree;
    if (round) {
        if (!tree)
            rfsm_fail(err, RFSM_ERROR_NOT_FOUND, "`rfsm log` shows its rounds",
                      "run %s has no candidate from round %d", record->run, round);
        return g_strdup(tree);
    }

    g_autofree char *folder = rfsm_runs_folder(record->run);
    bool delivered = record->delivery && rfsm_same(record->delivery->tree, tree);
    char *saved = delivered ? NULL : rfsm_workspace_saved(folder);
    if (saved || tree)
        return saved ? saved : g_strdup(tree);
    g_autoptr(RfsmStore) store = rfsm_store_of_plan(record->plan, err);
    const char *start = rfsm_or(record->plan->start, record->plan->base.commit);
    return store ? rfsm_store_tree(store, start, err) : NULL;
}

char *rfsm_changes_newest(const RfsmRecord *record, RfsmError **err)
{
    /* A person who is asked about a tree must see that one. */
    const RfsmPaused *pending = record->pending;
    if (record->history->outcome || (pending && pending->digest && !pending->live))
        return rfsm_changes_tree(record, 0, err);
    g_autofree char *folder = rfsm_runs_folder(record->run);
    g_autofree char *tree = NULL;
    bool seen =
        rfsm_workspace_peek(record->plan, folder, rfsm_runs_is_live(record->run), &tree, err);
    if (!rfsm_project_runs_share(record->history, seen ? err : NULL) || !seen)
        return NULL;
    return tree ? g_steal_pointer(&tree) : rfsm_changes_tree(record, 0, err);
}

const char *rfsm_changes_caveat(RfsmPool *pool, const RfsmRecord *record)
{
    g_autofree char *folder = rfsm_runs_folder(record->run);
    if (!record->plan->target || !rfsm_transfer_is_away(folder))
        return NULL;
    return rfsm_pool_printf(pool,
                            "These are the files from before the writer's last call. What it has "
                            "done since is on the target %s, and comes back when a call ends.",
                            record->plan->target->name);
}

bool rfsm_changes_are_clean(const RfsmRecord *record, const char *tree)
{
    RFSM_EACH (candidate, record->candidates)
        if (rfsm_same(candidate->tree, tree))
            return !RFSM_COUNT(candidate->secrets) && !RFSM_COUNT(candidate->incomplete);
    return false;
}

/* `changes` is NULL after a failure. */
static const RfsmChanges *with_files(RfsmPool *pool, RfsmChanges *result, RfsmDiff changes)
{
    RFSM_EACH (change, changes) {
        const char *path = rfsm_pool_text(pool, rfsm_secrets_mask_name(change->path));
        RFSM_APPEND(pool, result->files,
                    RFSM_NEW(pool, RfsmChangedFile, path, rfsm_change_status(change)));
    }
    return changes ? result : NULL;
}

const RfsmChanges *rfsm_changes_diff(RfsmPool *pool, const RfsmRecord *record, const RfsmLook *look,
                                     RfsmError **err)
{
    const char *base = record->plan->base.commit;
    const char *tree =
        rfsm_pool_text(pool, look->round ? rfsm_changes_tree(record, look->round, err)
                                         : rfsm_changes_newest(record, err));
    g_autoptr(RfsmStore) store = tree ? rfsm_store_of_plan(record->plan, err) : NULL;
    bool exact =
        !look->stat && (look->raw || (look->if_clean && rfsm_changes_are_clean(record, tree)));
    RfsmPatchStyle style = look->stat ? RFSM_PATCH_STAT
                           : exact    ? RFSM_PATCH_EXACT
                                      : RFSM_PATCH_READABLE;
    GString *patch = store ? rfsm_diff_patch(store, base, tree, look->paths, style, err) : NULL;
    if (!patch)
        return NULL;
    RfsmChanges *result =
        RFSM_NEW(pool, RfsmChanges, record->run, base, tree, .length = patch->len);
    result->notice = look->round ? NULL : rfsm_changes_caveat(pool, record);
    const char *bytes = rfsm_pool_text(pool, g_string_free(patch, false));
    if (exact)
        result->exact = bytes;
    else
        result->patch = rfsm_pool_text(pool, rfsm_secrets_mask(bytes, (gssize)result->length));
    return look->files ? with_files(pool, result, rfsm_diff_changes(pool, store, base, tree, err))
                       : result;
}

static char *choose_tree(const RfsmRecord *record, const RfsmTake *take, RfsmError **err)
{
    if (take->undelivered)
        return rfsm_changes_newest(record, err);
    if (record->delivery)
        return g_strdup(record->delivery->tree);
    return RFSM_NULL(
        rfsm_fail(err, RFSM_ERROR_CONFLICT,
                  "read its work with `rfsm diff`; --undelivered takes it all the same",
                  "run %s has delivered nothing: it is in the state '%s'", record->run,
                  rfsm_machine_state(record->history->machine)));
}

const RfsmChanges *rfsm_changes_apply(RfsmPool *pool, RfsmHistory *history, const RfsmTake *take,
                                      RfsmError **err)
{
    char *tree = rfsm_pool_text(pool, choose_tree(rfsm_record_fold(pool, history), take, err));
    g_autoptr(RfsmStore) store = tree && rfsm_project_runs_bring(history, err)
                                     ? rfsm_store_of_plan(history->plan, err)
                                     : NULL;
    if (!store)
        return NULL;
    const RfsmApply apply = {
        .from = history->plan->base.commit,
        .to = tree,
        .earlier = RFSM_STRINGS(history->plan->start),
        .merge = take->merge,
        .dry_run = take->dry_run,
    };
    g_autoptr(RfsmError) cause = NULL;
    RfsmDiff changes = rfsm_apply(pool, store, &apply, &cause);
    if (!changes) {
        if (cause->code == RFSM_ERROR_CONFLICT && !take->merge)
            rfsm_error_hint(&cause, "--merge keeps both where no lines clash; or set yours aside");
        return RFSM_NULL(rfsm_error_pass(err, &cause));
    }
    RfsmChanges *result =
        RFSM_NEW(pool, RfsmChanges, history->run, .tree = tree, .dry_run = {true, take->dry_run});
    result->folder = rfsm_pool_text(pool, g_strdup(rfsm_store_project(store)->root));
    return with_files(pool, result, changes);
}
