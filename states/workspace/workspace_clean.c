/* The clean checkouts, in which tests and reviewers judge a tree. */

#include <string.h>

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

/* What set-up makes often names its own path, which only a sandbox makes the same for every
 * checkout. Without one, commands take turns in the first. Readers keep out of that one, as they
 * may wait for a command, and so they do without what set-up made. */
static bool takes_turns(const RfsmCall *call)
{
    return has_setup(call) && !rfsm_call_plan(call)->sandbox.enabled;
}

/* The first checkout that no other step holds. */
static RfsmWorkspace *take(RfsmCall *call, bool aside, RfsmError **err)
{
    bool wait = takes_turns(call) && !aside;
    for (int n = aside ? 2 : 1;; n++) {
        g_autofree char *name = g_strdup_printf("clean.%d", n);
        g_autoptr(RfsmWorkspace) workspace =
            rfsm_workspace_at(rfsm_call_plan(call), rfsm_call_folder(call), name, err);
        if (!workspace)
            return NULL;
        g_autofree char *lock = g_strconcat(workspace->checkout.home, ".lock", NULL);
        g_autoptr(RfsmError) cause = NULL;
        if (RFSM_KEEP(workspace->pool, rfsm_lock_take(lock, wait, &cause), rfsm_lock_free))
            return g_steal_pointer(&workspace);
        if (cause->code != RFSM_ERROR_CONFLICT)
            return RFSM_NULL(rfsm_error_pass(err, &cause));
    }
}

/* The id of `tree` itself. *is_base says whether the base has the same. */
static const char *identify(RfsmCall *call, const RfsmWorkspace *workspace, const char *tree,
                            bool *is_base, RfsmError **err)
{
    g_autofree char *base = rfsm_store_tree(workspace->checkout.store, base_of(call), err);
    char *id = base ? rfsm_store_tree(workspace->checkout.store, tree, err) : NULL;
    *is_base = rfsm_same(id, base);
    return rfsm_pool_text(workspace->pool, id);
}

/* Sets workspace->pack to where what set-up makes for `tree` belongs. */
static bool locate_pack(RfsmCall *call, RfsmWorkspace *workspace, const char *tree, RfsmError **err)
{
    bool is_base = false;
    const char *id = identify(call, workspace, tree, &is_base, err);
    return id &&
           (workspace->pack = rfsm_pool_printf(workspace->pool, "%s/work/made-%s",
                                               rfsm_call_folder(call), is_base ? "base" : id));
}

static const char *pack_name(const char *pack)
{
    return pack ? strrchr(pack, '/') + 1 : "";
}

static bool write_state(const RfsmWorkspace *workspace, const char *pack, bool intact,
                        RfsmError **err)
{
    const State state = {workspace->tree, pack_name(pack), intact};
    return RFSM_SAVE(rfsm_workspace_file(workspace, "state"), State, &state, err);
}

/* Says what the checkout is about to hold, and gives its HEAD. */
static char *aim(RfsmCall *call, RfsmWorkspace *workspace, const char *tree, RfsmError **err)
{
    if (!(workspace->tree = identify(call, workspace, tree, &workspace->on_base, err)))
        return NULL;
    return workspace->on_base ? g_strdup(base_of(call))
                              : rfsm_store_commit(workspace->checkout.store, workspace->tree,
                                                  base_of(call), "The candidate\n", err);
}

/* Makes the checkout hold exactly `tree` and `pack` (or NULL). */
static bool put_back(RfsmCall *call, RfsmWorkspace *workspace, const char *tree, const char *pack,
                     RfsmUse use, RfsmError **err)
{
    const RfsmCheckout *checkout = &workspace->checkout;
    g_autofree char *head = aim(call, workspace, tree, err);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const char *state_file = rfsm_workspace_file(workspace, "state");
    const State *state = RFSM_LOAD(pool, State, state_file, MAX_STATE_BYTES, NULL);
    /* Another pack may hold output that is newer than these sources, yet built from others. */
    const char *held = state && g_str_equal(state->pack, pack_name(pack)) ? state->tree : NULL;
    bool intact = state && state->intact;
    if (!head || !rfsm_file_remove(held ? state_file : checkout->home, err))
        return false;

    if (!rfsm_same(held, workspace->tree) || !intact) {
        const char *stamps = rfsm_workspace_file(workspace, "stamps");
        RfsmSetupOutput *output = pack ? rfsm_setup_output_open(pool, pack, stamps, err) : NULL;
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
    const RfsmCheckout *checkout = &workspace->checkout;
    if (!keep)
        return rfsm_home_forget(workspace->pack, err) && rfsm_file_remove(checkout->home, err) &&
               put_back(call, workspace, tree, NULL, RFSM_USE_WRITE, err) &&
               rfsm_file_remove(rfsm_workspace_file(workspace, "state"), err);
    g_autofree char *head = aim(call, workspace, tree, err);
    const char *index = rfsm_workspace_file(workspace, "index");
    const RfsmReset move = {workspace->tree, head, .keep = rfsm_workspace_keep_all};
    return head && rfsm_checkout_reset(checkout, &move, err) && rfsm_file_remove(index, err) &&
           rfsm_checkout_reset(checkout, &move, err) && rfsm_workspace_load_mounts(workspace, err);
}

/* Runs set-up for `tree` and packs what it makes, unless another step has. Sets workspace->pack. */
static bool ensure_pack(RfsmCall *call, RfsmWorkspace *workspace, const char *tree, bool *ok,
                        RfsmError **err)
{
    if (!locate_pack(call, workspace, tree, err))
        return false;
    const char *pack = workspace->pack;
    g_autofree char *lock_path = g_strconcat(pack, ".lock", NULL);
    g_autoptr(RfsmLock) lock = rfsm_lock_take(lock_path, true, err);
    if (!lock)
        return false;
    *ok = g_file_test(pack, G_FILE_TEST_EXISTS);
    if (*ok)
        return true;
    RfsmSetupResult outcome = {0};
    if (!rfsm_workspace_lay_out(call, workspace, tree, false, err) ||
        !(workspace->on_base ? rfsm_workspace_set_up_base(call, workspace, &outcome, err)
                             : rfsm_workspace_set_up_candidate(call, workspace, &outcome, err)))
        return false;
    *ok = !outcome.failure;
    const char *stamps = rfsm_workspace_file(workspace, "stamps");
    return !*ok || (rfsm_setup_output_pack(pack, workspace->path, outcome.added, stamps, err) &&
                    write_state(workspace, pack, false, err));
}

bool rfsm_workspace_set_up(RfsmCall *call, const char *tree, bool *ok, RfsmError **err)
{
    *ok = true;
    const RfsmGates *gates = &rfsm_call_record(call)->gates;
    bool gated = RFSM_OR(gates->complete, false) && RFSM_OR(gates->secrets, -1) == 0 &&
                 RFSM_OR(gates->out_of_scope, -1) == 0;
    if (!has_setup(call) || (!gated && !g_str_equal(tree, base_of(call))))
        return true;
    g_autoptr(RfsmWorkspace) workspace = take(call, false, err);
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
    if (!locate_pack(call, workspace, tree, err))
        return false;
    return g_file_test(workspace->pack, G_FILE_TEST_EXISTS) ||
           (ensure_pack(call, workspace, base_of(call), &ok, err) &&
            (ok || rfsm_workspace_fail_setup(err)));
}

RfsmWorkspace *rfsm_workspace_clean(RfsmCall *call, const char *tree, RfsmUse use, RfsmError **err)
{
    g_autofree char *wanted = tree ? g_strdup(tree) : rfsm_workspace_candidate(call, err);
    bool aside = use == RFSM_USE_READ && takes_turns(call);
    g_autoptr(RfsmWorkspace) workspace = wanted ? take(call, aside, err) : NULL;
    if (!workspace || (has_setup(call) && !aside && !choose_pack(call, workspace, wanted, err)) ||
        !put_back(call, workspace, wanted, workspace->pack, use, err))
        return NULL;
    return g_steal_pointer(&workspace);
}

bool rfsm_workspace_prune(RfsmCall *call, const char *tree, RfsmError **err)
{
    g_autofree char *work = g_build_filename(rfsm_call_folder(call), "work", NULL);
    /* In this order, a pack goes before the files that belong to it. */
    RFSM_EACH (name, rfsm_file_list(rfsm_call_pool(call), work)) {
        g_autofree char *path = g_build_filename(work, name, NULL);
        if (g_str_has_prefix(name, "made-") && !g_str_has_prefix(name, "made-base") &&
            !strstr(name, tree) && !rfsm_file_remove(path, err))
            return false;
    }
    return true;
}
