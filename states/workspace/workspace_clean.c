/* The clean checkouts, in which tests and reviewers judge a tree. */

#include <string.h>

#include "engine/base/glob.h"
#include "states/workspace/hold.h"
#include "states/workspace/made.h"

enum { MAX_STATE_BYTES = 1024 };

static const char *base_of(const RfsmCall *call)
{
    return rfsm_json_text(rfsm_call_plan(call), "base.commit");
}

static bool has_setup(const RfsmCall *call)
{
    return rfsm_json_count(rfsm_call_plan(call), "setup") > 0;
}

/* The first checkout that no other step holds. */
static RfsmWorkspace *take(RfsmCall *call, RfsmError **err)
{
    for (int n = 1;; n++) {
        g_autofree char *name = g_strdup_printf("clean.%d", n);
        g_autoptr(RfsmWorkspace) workspace =
            rfsm_hold_new(rfsm_call_plan(call), rfsm_call_folder(call), name, err);
        if (!workspace)
            return NULL;
        /* What set-up makes often names its own path, which only a sandbox makes the same for
         * every checkout. Without one, steps take turns. */
        bool wait = has_setup(call) && !workspace->hold->checkout.sandboxed;
        g_autofree char *lock = g_strconcat(workspace->hold->home, ".lock", NULL);
        g_autoptr(RfsmError) cause = NULL;
        if ((workspace->hold->lock = rfsm_lock_take(lock, wait, &cause)))
            return g_steal_pointer(&workspace);
        if (cause->code != RFSM_ERROR_CONFLICT) {
            rfsm_error_pass(err, &cause);
            return NULL;
        }
    }
}

/* Where what set-up makes for `tree` belongs. Trees with the same manifests share it. */
static char *locate_pack(RfsmCall *call, RfsmStore *store, const char *tree, RfsmError **err)
{
    g_autoptr(GPtrArray) changes = rfsm_diff_changes(store, base_of(call), tree, err);
    if (!changes)
        return NULL;
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
    for (unsigned i = 0; i < changes->len; i++) {
        const RfsmChange *change = changes->pdata[i];
        if (!rfsm_glob_match_list(rfsm_json_get(rfsm_call_plan(call), "manifests"), change->path))
            continue;
        g_checksum_update(key, (const guchar *)change->path, (gssize)strlen(change->path) + 1);
        g_checksum_update(key, (const guchar *)change->new_id, sizeof change->new_id);
    }
    return g_strdup_printf("%s/work/made-%.16s", rfsm_call_folder(call),
                           g_checksum_get_string(key));
}

/* `state` exists only while the index holds its `tree`. With `intact`, so do the files. */
static cJSON *read_state(const RfsmWorkspace *workspace)
{
    g_autofree char *path = rfsm_hold_file(workspace, "state");
    size_t length = 0;
    g_autofree char *text = rfsm_file_read(path, MAX_STATE_BYTES, &length, NULL);
    return text ? rfsm_json_parse(text, length, NULL) : NULL;
}

static bool drop_state(const RfsmWorkspace *workspace, RfsmError **err)
{
    g_autofree char *path = rfsm_hold_file(workspace, "state");
    return rfsm_file_remove(path, err);
}

static const char *pack_name(const char *pack)
{
    return pack ? strrchr(pack, '/') + 1 : "";
}

static bool write_state(const RfsmWorkspace *workspace, const char *pack, bool intact,
                        RfsmError **err)
{
    g_autoptr(cJSON) state = cJSON_CreateObject();
    rfsm_json_put_text(state, "tree", workspace->tree);
    rfsm_json_put_text(state, "pack", pack_name(pack));
    rfsm_json_put_bool(state, "intact", intact);
    g_autofree char *text = rfsm_json_canonical(state);
    g_autofree char *path = rfsm_hold_file(workspace, "state");
    return rfsm_file_write(path, text, -1, 0600, err);
}

static char *head_for(RfsmCall *call, const RfsmWorkspace *workspace, RfsmError **err)
{
    RfsmStore *store = workspace->hold->checkout.store;
    g_autofree char *base_tree = rfsm_store_tree(store, base_of(call), err);
    if (!base_tree)
        return NULL;
    return strcmp(base_tree, workspace->tree) == 0
               ? g_strdup(base_of(call))
               : rfsm_store_commit(store, workspace->tree, base_of(call), "The candidate\n", err);
}

/* Makes the checkout hold exactly `tree` and `pack` (or NULL). */
static bool put_back(RfsmCall *call, RfsmWorkspace *workspace, const char *tree, const char *pack,
                     RfsmUse use, RfsmError **err)
{
    const RfsmCheckout *checkout = &workspace->hold->checkout;
    g_free(workspace->tree);
    if (!(workspace->tree = rfsm_store_tree(checkout->store, tree, err)))
        return false;
    g_autoptr(cJSON) state = read_state(workspace);
    bool same_pack = rfsm_json_is(state, "pack", pack_name(pack));
    const char *held = same_pack ? rfsm_json_text(state, "tree") : NULL;
    bool intact = rfsm_json_true(state, "intact");
    /* Another pack may hold output that is newer than these sources, yet built from others. */
    if (!(same_pack ? drop_state(workspace, err) : rfsm_file_remove(checkout->home, err)))
        return false;

    if (g_strcmp0(held, workspace->tree) != 0 || !intact) {
        g_autofree char *stamps = rfsm_hold_file(workspace, "stamps");
        g_autofree char *head = head_for(call, workspace, err);
        g_autoptr(RfsmMade) made = head && pack ? rfsm_made_open(pack, stamps, err) : NULL;
        const RfsmReset reset = {workspace->tree,
                                 head,
                                 held,
                                 made ? rfsm_made_claim : NULL,
                                 made,
                                 .untouched = intact && !pack};
        if (!head || (pack && !made) || !rfsm_checkout_reset(checkout, &reset, err) ||
            (made && !rfsm_made_restore(made, workspace->path, err)))
            return false;
    }
    return write_state(workspace, pack, use == RFSM_USE_READ && checkout->sandboxed, err) &&
           rfsm_hold_load_mounts(workspace, err);
}

/* Runs set-up and packs what it makes, unless another step has. */
static bool ensure_pack(RfsmCall *call, RfsmWorkspace *workspace, const char *pack, bool on_base,
                        bool *ok, RfsmError **err)
{
    g_autofree char *lock_path = g_strconcat(pack, ".lock", NULL);
    g_autoptr(RfsmLock) lock = rfsm_lock_take(lock_path, true, err);
    if (!lock)
        return false;
    *ok = g_file_test(pack, G_FILE_TEST_EXISTS);
    if (*ok)
        return true;
    g_auto(GStrv) made = NULL;
    if ((on_base && !put_back(call, workspace, base_of(call), NULL, RFSM_USE_WRITE, err)) ||
        !drop_state(workspace, err) ||
        !rfsm_hold_set_up(call, workspace, workspace->tree, on_base, &made, err))
        return false;
    *ok = made != NULL;
    g_autofree char *stamps = rfsm_hold_file(workspace, "stamps");
    return !made || (rfsm_made_pack(pack, workspace->path, made, stamps, err) &&
                     write_state(workspace, pack, false, err));
}

/* Sets *pack to the base's, or to NULL if set-up fails. */
static bool ensure_base_pack(RfsmCall *call, RfsmWorkspace *workspace, char **pack, RfsmError **err)
{
    g_autofree char *path = locate_pack(call, workspace->hold->checkout.store, base_of(call), err);
    bool ok = false;
    if (!path || !ensure_pack(call, workspace, path, true, &ok, err))
        return false;
    *pack = ok ? g_steal_pointer(&path) : NULL;
    return true;
}

bool rfsm_hold_prepare_clean(RfsmCall *call, bool *ok, RfsmError **err)
{
    *ok = !has_setup(call);
    if (*ok)
        return true;
    g_autoptr(RfsmWorkspace) workspace = take(call, err);
    g_autofree char *pack = NULL;
    if (!workspace || !ensure_base_pack(call, workspace, &pack, err))
        return false;
    *ok = pack != NULL;
    return true;
}

/* The tree's own pack if set-up has run for it, and otherwise the base's. */
static char *choose_pack(RfsmCall *call, RfsmWorkspace *workspace, const char *tree,
                         RfsmError **err)
{
    g_autofree char *own = locate_pack(call, workspace->hold->checkout.store, tree, err);
    if (!own || g_file_test(own, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&own);
    char *pack = NULL;
    if (ensure_base_pack(call, workspace, &pack, err) && !pack)
        rfsm_hold_fail_setup(err);
    return pack;
}

RfsmWorkspace *rfsm_workspace_clean(RfsmCall *call, const char *tree, RfsmUse use, RfsmError **err)
{
    g_autofree char *wanted = tree ? g_strdup(tree) : rfsm_workspace_candidate(call, err);
    g_autoptr(RfsmWorkspace) workspace = wanted ? take(call, err) : NULL;
    if (!workspace)
        return NULL;
    g_autofree char *pack = NULL;
    if ((has_setup(call) && !(pack = choose_pack(call, workspace, wanted, err))) ||
        !put_back(call, workspace, wanted, pack, use, err))
        return NULL;
    return g_steal_pointer(&workspace);
}

bool rfsm_workspace_refresh(RfsmCall *call, RfsmWorkspace *workspace, bool *ok, RfsmError **err)
{
    *ok = true;
    if (!has_setup(call))
        return true;
    g_autofree char *tree = g_strdup(workspace->tree);
    g_autofree char *pack = locate_pack(call, workspace->hold->checkout.store, tree, err);
    if (!pack || !ensure_pack(call, workspace, pack, false, ok, err))
        return false;
    /* A step beside this one may have been the one to run it. */
    g_autoptr(cJSON) state = read_state(workspace);
    return !*ok || rfsm_json_is(state, "pack", pack_name(pack)) ||
           put_back(call, workspace, tree, pack, RFSM_USE_WRITE, err);
}
