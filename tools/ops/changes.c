#include "tools/ops/changes.h"

#include "adapters/git/apply.h"
#include "adapters/secrets/secrets.h"
#include "states/workspace/workspace.h"
#include "tools/ops/roster.h"
#include "tools/ops/runs.h"

char *rfsm_changes_tree(const RfsmHistory *history, int round, RfsmError **err)
{
    g_autoptr(GPtrArray) candidates = rfsm_history_notes(history, "candidate", NULL);
    const char *tree = NULL;
    for (unsigned i = 0; i < candidates->len; i++)
        if (!round || rfsm_json_int(candidates->pdata[i], "round", 0) == round)
            tree = rfsm_json_text(candidates->pdata[i], "tree");
    if (round) {
        if (!tree)
            rfsm_fail(err, RFSM_ERROR_NOT_FOUND, "`rfsm log` shows its rounds",
                      "run %s has no candidate from round %d", history->run, round);
        return g_strdup(tree);
    }

    g_autofree char *folder = rfsm_runs_folder(history->run);
    bool delivered = tree && rfsm_json_is(rfsm_history_latest(history, "delivery"), "tree", tree);
    char *saved = delivered ? NULL : rfsm_workspace_saved(folder);
    if (saved || tree)
        return saved ? saved : g_strdup(tree);
    g_autoptr(RfsmStore) store = rfsm_store_of_plan(history->plan, err);
    const char *base = rfsm_json_text(history->plan, "base.commit");
    return store ? rfsm_store_tree(store, rfsm_json_text_or(history->plan, "start", base), err)
                 : NULL;
}

char *rfsm_changes_newest(const RfsmHistory *history, RfsmError **err)
{
    /* A person who is asked about a tree must see that one. */
    bool midway = !history->outcome && !rfsm_json_get(history->pending, "digest");
    g_autoptr(RfsmLock) idle = midway ? rfsm_runs_lock(history->run, NULL) : NULL;
    g_autofree char *folder = rfsm_runs_folder(history->run);
    g_autofree char *tree = NULL;
    bool seen = !idle || rfsm_workspace_peek(history->plan, folder, &tree, err);
    if ((idle && !rfsm_roster_share(history, err)) || !seen)
        return NULL;
    return tree ? g_steal_pointer(&tree) : rfsm_changes_tree(history, 0, err);
}

bool rfsm_changes_are_clean(const RfsmHistory *history, const char *tree)
{
    g_autoptr(GPtrArray) candidates = rfsm_history_notes(history, "candidate", NULL);
    for (unsigned i = 0; i < candidates->len; i++) {
        const cJSON *note = candidates->pdata[i];
        if (rfsm_json_is(note, "tree", tree))
            return !rfsm_json_count(note, "secrets") && !rfsm_json_count(note, "incomplete");
    }
    return false;
}

cJSON *rfsm_changes_describe(const GPtrArray *changes)
{
    cJSON *files = cJSON_CreateArray();
    for (unsigned i = 0; i < changes->len; i++) {
        const RfsmChange *change = changes->pdata[i];
        cJSON *file = rfsm_json_add_object(files);
        g_autofree char *path = rfsm_secrets_mask_name(change->path);
        rfsm_json_put_text(file, "path", path);
        rfsm_json_put_text(file, "status", rfsm_change_status(change));
    }
    return files;
}

static char *choose_tree(const RfsmHistory *history, const RfsmTake *take, RfsmError **err)
{
    if (take->undelivered)
        return rfsm_changes_newest(history, err);
    const char *tree = rfsm_json_text(rfsm_history_latest(history, "delivery"), "tree");
    if (!tree)
        rfsm_fail(err, RFSM_ERROR_CONFLICT,
                  "read its work with `rfsm diff`; --undelivered takes it all the same",
                  "run %s has delivered nothing: it is in the state '%s'", history->run,
                  rfsm_machine_state(history->machine));
    return g_strdup(tree);
}

cJSON *rfsm_changes_apply(RfsmHistory *history, const RfsmTake *take, RfsmError **err)
{
    g_autofree char *tree = choose_tree(history, take, err);
    if (!tree || !rfsm_roster_bring(history, err))
        return NULL;
    const cJSON *plan = history->plan;
    g_autoptr(RfsmStore) store = rfsm_store_of_plan(plan, err);
    if (!store)
        return NULL;
    const RfsmApply apply = {
        .from = rfsm_json_text(plan, "base.commit"),
        .to = tree,
        .earlier = RFSM_STRINGS(rfsm_json_text(plan, "start")),
        .merge = take->merge,
        .dry_run = take->dry_run,
    };
    g_autoptr(RfsmError) cause = NULL;
    g_autoptr(GPtrArray) changes = rfsm_apply(store, &apply, &cause);
    if (!changes) {
        if (cause->code == RFSM_ERROR_CONFLICT && !take->merge)
            rfsm_error_hint(&cause, "--merge keeps both where no lines clash; or set yours aside");
        rfsm_error_pass(err, &cause);
        return NULL;
    }
    cJSON *result = cJSON_CreateObject();
    rfsm_json_put_text(result, "run", history->run);
    rfsm_json_put_text(result, "tree", tree);
    rfsm_json_put_text(result, "folder", rfsm_store_project(store)->root);
    rfsm_json_put_bool(result, "dry_run", take->dry_run);
    rfsm_json_put(result, "files", rfsm_changes_describe(changes));
    return result;
}
