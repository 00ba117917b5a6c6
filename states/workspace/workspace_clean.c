/* The clean checkouts, in which tests and reviewers judge a tree. */

#include <string.h>

#include "states/workspace/provision.h"
#include "states/workspace/setup_output.h"
#include "states/workspace/workspace_private.h"

enum { MAX_STATE_BYTES = 1024 };

/* The file `state` exists only while the index holds its `tree`. With `intact`, so do the files. */
typedef struct State {
    const char *tree, *pack;
    bool intact;
} State;

static const RfsmField RFSM_TABLE(State)[] = {
    RFSM_KEY(State, tree, TEXT, NULL),
    RFSM_KEY(State, pack, TEXT, NULL),
    RFSM_KEY(State, intact, BOOL, NULL),
    {0},
};

static const char *base_of(const RfsmCall *call)
{
    return rfsm_call_plan(call)->base.commit;
}

static bool has_setup(const RfsmCall *call)
{
    return RFSM_COUNT(rfsm_call_plan(call)->setup) > 0;
}

/* The first checkout that no other step holds. */
static RfsmWorkspace *take(RfsmCall *call, RfsmError **err)
{
    for (int n = 1;; n++) {
        g_autofree char *name = g_strdup_printf("clean.%d", n);
        g_autoptr(RfsmWorkspace) workspace =
            rfsm_workspace_at(rfsm_call_plan(call), rfsm_call_folder(call), name, err);
        if (!workspace)
            return NULL;
        /* What set-up makes often names its own path, which only a sandbox makes the same for
         * every checkout. Without one, steps take turns. */
        bool wait = has_setup(call) && !workspace->private->checkout.sandboxed;
        g_autofree char *lock = g_strconcat(workspace->private->home, ".lock", NULL);
        g_autoptr(RfsmError) cause = NULL;
        if ((workspace->private->lock = rfsm_lock_take(lock, wait, &cause)))
            return g_steal_pointer(&workspace);
        if (cause->code != RFSM_ERROR_CONFLICT)
            return RFSM_NULL(rfsm_error_pass(err, &cause));
    }
}

/* Where what set-up makes for `tree` belongs. */
static char *locate_pack(RfsmCall *call, RfsmStore *store, const char *tree, RfsmError **err)
{
    g_autofree char *base = rfsm_store_tree(store, base_of(call), err);
    g_autofree char *id = base ? rfsm_store_tree(store, tree, err) : NULL;
    return id ? g_strdup_printf("%s/work/made-%s", rfsm_call_folder(call),
                                g_str_equal(id, base) ? "base" : id)
              : NULL;
}

static const State *read_state(RfsmPool *pool, const RfsmWorkspace *workspace)
{
    g_autofree char *path = rfsm_workspace_file(workspace, "state");
    const cJSON *json = rfsm_pool_json(pool, rfsm_json_read(path, MAX_STATE_BYTES, NULL));
    return json ? RFSM_READ(pool, State, json, NULL) : NULL;
}

static bool drop_state(const RfsmWorkspace *workspace, RfsmError **err)
{
    g_autofree char *path = rfsm_workspace_file(workspace, "state");
    return rfsm_file_remove(path, err);
}

static const char *pack_name(const char *pack)
{
    return pack ? strrchr(pack, '/') + 1 : "";
}

static bool write_state(const RfsmWorkspace *workspace, const char *pack, bool intact,
                        RfsmError **err)
{
    const State state = {workspace->tree, pack_name(pack), intact};
    g_autoptr(cJSON) json = RFSM_WRITE(State, &state);
    g_autofree char *text = rfsm_json_canonical(json);
    g_autofree char *path = rfsm_workspace_file(workspace, "state");
    return rfsm_file_write(path, text, -1, 0600, err);
}

/* Says what the checkout is about to hold, and gives its HEAD. */
static char *aim(RfsmCall *call, RfsmWorkspace *workspace, const char *tree, RfsmError **err)
{
    RfsmStore *store = workspace->private->checkout.store;
    g_autofree char *base_tree = rfsm_store_tree(store, base_of(call), err);
    g_free(workspace->tree);
    if (!(workspace->tree = base_tree ? rfsm_store_tree(store, tree, err) : NULL))
        return NULL;
    workspace->on_base = g_str_equal(base_tree, workspace->tree);
    return workspace->on_base
               ? g_strdup(base_of(call))
               : rfsm_store_commit(store, workspace->tree, base_of(call), "The candidate\n", err);
}

/* Makes the checkout hold exactly `tree` and `pack` (or NULL). */
static bool put_back(RfsmCall *call, RfsmWorkspace *workspace, const char *tree, const char *pack,
                     RfsmUse use, RfsmError **err)
{
    const RfsmCheckout *checkout = &workspace->private->checkout;
    g_autofree char *head = aim(call, workspace, tree, err);
    const State *state = read_state(rfsm_call_pool(call), workspace);
    /* Another pack may hold output that is newer than these sources, yet built from others. */
    const char *held = state && g_str_equal(state->pack, pack_name(pack)) ? state->tree : NULL;
    bool intact = state && state->intact;
    if (!head || !(held ? drop_state(workspace, err) : rfsm_file_remove(checkout->home, err)))
        return false;

    if (g_strcmp0(held, workspace->tree) != 0 || !intact) {
        g_autofree char *stamps = rfsm_workspace_file(workspace, "stamps");
        g_autoptr(RfsmSetupOutput) output = pack ? rfsm_setup_output_open(pack, stamps, err) : NULL;
        const RfsmReset reset = {workspace->tree,
                                 head,
                                 held,
                                 output ? rfsm_setup_output_claim : NULL,
                                 output,
                                 .untouched = intact && !pack};
        if ((pack && !output) || !rfsm_checkout_reset(checkout, &reset, err) ||
            (output && !rfsm_setup_output_restore(output, workspace->path, err)))
            return false;
    }
    return write_state(workspace, pack, use == RFSM_USE_READ && checkout->sandboxed, err) &&
           rfsm_workspace_load_mounts(workspace, err);
}

bool rfsm_workspace_lay_out(RfsmCall *call, RfsmWorkspace *workspace, const char *tree, bool keep,
                            RfsmError **err)
{
    /* As in a clone, every file is written anew: tools trust their caches by a file's time. */
    const RfsmCheckout *checkout = &workspace->private->checkout;
    if (!keep)
        return rfsm_home_forget(workspace->pack, err) && rfsm_file_remove(checkout->home, err) &&
               put_back(call, workspace, tree, NULL, RFSM_USE_WRITE, err) &&
               drop_state(workspace, err);
    g_autofree char *head = aim(call, workspace, tree, err);
    g_autofree char *index = rfsm_workspace_file(workspace, "index");
    const RfsmReset move = {workspace->tree, head, .keep = rfsm_workspace_keep_all};
    return head && rfsm_checkout_reset(checkout, &move, err) && rfsm_file_remove(index, err) &&
           rfsm_checkout_reset(checkout, &move, err) && rfsm_workspace_load_mounts(workspace, err);
}

/* Runs set-up for `tree` and packs what it makes, unless another step has. Sets workspace->pack. */
static bool ensure_pack(RfsmCall *call, RfsmWorkspace *workspace, const char *tree, bool *ok,
                        RfsmError **err)
{
    g_free(workspace->pack);
    const char *pack = workspace->pack =
        locate_pack(call, workspace->private->checkout.store, tree, err);
    g_autofree char *lock_path = g_strconcat(pack, ".lock", NULL);
    g_autoptr(RfsmLock) lock = pack ? rfsm_lock_take(lock_path, true, err) : NULL;
    if (!lock)
        return false;
    *ok = g_file_test(pack, G_FILE_TEST_EXISTS);
    if (*ok)
        return true;
    g_auto(RfsmSetupResult) outcome = {0};
    if (!rfsm_workspace_lay_out(call, workspace, tree, false, err) ||
        !(workspace->on_base ? rfsm_workspace_set_up_base(call, workspace, &outcome, err)
                             : rfsm_provision(call, workspace, &outcome, err)))
        return false;
    *ok = !outcome.failure;
    g_autofree char *stamps = rfsm_workspace_file(workspace, "stamps");
    return !*ok || (rfsm_setup_output_pack(pack, workspace->path, outcome.added, stamps, err) &&
                    write_state(workspace, pack, false, err));
}

bool rfsm_workspace_set_up(RfsmCall *call, const char *tree, bool *ok, RfsmError **err)
{
    *ok = true;
    if (!has_setup(call))
        return true;
    g_autoptr(RfsmWorkspace) workspace = take(call, err);
    /* The base's comes first, even after `rfsm clean`: it fills the caches, with credentials. */
    if (!workspace || !ensure_pack(call, workspace, base_of(call), ok, err))
        return false;
    if (g_str_equal(tree, base_of(call)))
        return true;
    return *ok ? ensure_pack(call, workspace, tree, ok, err) : rfsm_workspace_fail_setup(err);
}

/* The tree's own pack if set-up has run for it, and otherwise the base's. */
static bool choose_pack(RfsmCall *call, RfsmWorkspace *workspace, const char *tree, RfsmError **err)
{
    bool ok = false;
    workspace->pack = locate_pack(call, workspace->private->checkout.store, tree, err);
    if (!workspace->pack || g_file_test(workspace->pack, G_FILE_TEST_EXISTS))
        return workspace->pack != NULL;
    return ensure_pack(call, workspace, base_of(call), &ok, err) &&
           (ok || rfsm_workspace_fail_setup(err));
}

RfsmWorkspace *rfsm_workspace_clean(RfsmCall *call, const char *tree, RfsmUse use, RfsmError **err)
{
    g_autofree char *wanted = tree ? g_strdup(tree) : rfsm_workspace_candidate(call, err);
    g_autoptr(RfsmWorkspace) workspace = wanted ? take(call, err) : NULL;
    if (!workspace || (has_setup(call) && !choose_pack(call, workspace, wanted, err)) ||
        !put_back(call, workspace, wanted, workspace->pack, use, err))
        return NULL;
    return g_steal_pointer(&workspace);
}

bool rfsm_workspace_prune(RfsmCall *call, const char *tree, RfsmError **err)
{
    g_autofree char *work = g_build_filename(rfsm_call_folder(call), "work", NULL);
    g_autoptr(GPtrArray) names = rfsm_file_list(work);
    /* In this order, a pack goes before the files that belong to it. */
    for (unsigned i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = g_build_filename(work, name, NULL);
        if (g_str_has_prefix(name, "made-") && !g_str_has_prefix(name, "made-base") &&
            !strstr(name, tree) && !rfsm_file_remove(path, err))
            return false;
    }
    return true;
}
