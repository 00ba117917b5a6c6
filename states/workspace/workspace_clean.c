/* Taking a checkout, and putting it back to a tree and its layers. */

#include <string.h>

#include "states/warm/shelf.h"
#include "states/workspace/environment.h"

enum { MAX_STATE_BYTES = 16 << 10 };

/* The file `state` is written once a checkout has been put back to `tree`. It stays in a clean one
 * only while the index holds that. With `intact`, so do the files, for that run's `layer`. */
typedef struct State {
    const char *tree, *run, *layer;
    bool intact;
} State;

static const RfsmField RFSM_TABLE(State)[] = {
    RFSM_KEY(State, tree, TEXT, NULL),
    RFSM_KEY(State, run, TEXT, NULL),
    RFSM_OPTIONAL(State, layer, TEXT, NULL),
    RFSM_KEY(State, intact, BOOL, NULL),
    {0},
};

/* What set-up makes often names its own path, which only a sandbox makes the same for every
 * checkout. Without one, commands take turns in the first. Readers keep out of that one, as they
 * may wait for a command, and so they do without what set-up made. */
static bool takes_turns(const RfsmPlan *plan)
{
    return RFSM_COUNT(plan->setup) && !plan->sandbox.enabled;
}

RfsmWorkspace *rfsm_workspace_take(RfsmCall *call, const char *kind, RfsmUse use, RfsmError **err)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    bool wait = takes_turns(plan) && use != RFSM_USE_READ;
    for (int n = takes_turns(plan) && !wait ? 2 : 1;; n++) {
        g_autofree char *name = g_strdup_printf("%s.%d", takes_turns(plan) ? "clean" : kind, n);
        g_autoptr(RfsmWorkspace) workspace =
            rfsm_workspace_at(plan, rfsm_call_folder(call), name, err);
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

/* Sets *known to what the checkout holds, or removes it if it is of no use for `tree`. */
static bool recall(RfsmCall *call, const RfsmWorkspace *workspace, const char *tree,
                   const State **known, RfsmError **err)
{
    const RfsmCheckout *checkout = &workspace->checkout;
    const char *path = rfsm_workspace_file(workspace, "state");
    g_autofree char *work = g_path_get_dirname(checkout->home);
    if (!rfsm_call_is_aside(call) && !g_file_test(checkout->home, G_FILE_TEST_EXISTS) &&
        rfsm_file_make_folder(work, NULL))
        rfsm_shelf_take(rfsm_call_plan(call), strrchr(checkout->home, '/') + 1, checkout->home);
    *known = RFSM_LOAD(workspace->pool, State, path, MAX_STATE_BYTES, NULL);
    if (*known && !rfsm_checkout_is_reusable(checkout, (*known)->tree, tree))
        *known = NULL;
    return rfsm_file_remove(*known ? path : checkout->home, err);
}

static bool tell_absent(RfsmCall *call, GPtrArray *absent, RfsmError **err)
{
    static const char text[] = "These submodules stay empty, as they are for you until you run "
                               "`git submodule update --init --recursive`";
    g_ptr_array_add(absent, NULL);
    return rfsm_record_has_told(rfsm_call_record(call), text) ||
           rfsm_workspace_tell_paths(call, text, (RfsmTexts)absent->pdata, err);
}

static bool put_files(RfsmCall *call, RfsmWorkspace *workspace, const State *wanted,
                      const RfsmLayers *layers, bool own, RfsmError **err)
{
    const RfsmCheckout *checkout = &workspace->checkout;
    const char *base = rfsm_call_plan(call)->base.commit;
    const State *state = NULL;
    if (!recall(call, workspace, wanted->tree, &state, err))
        return false;
    bool intact = state && state->intact && g_str_equal(state->run, wanted->run) &&
                  rfsm_same(state->layer, wanted->layer);
    if (intact && wanted->intact && g_str_equal(state->tree, wanted->tree))
        return true;
    RfsmPool *pool = workspace->pool;
    g_autofree char *head = workspace->on_base ? g_strdup(base)
                                               : rfsm_store_commit(checkout->store, wanted->tree,
                                                                   base, "The candidate\n", err);
    RfsmLayer *files = rfsm_layer_open(pool, wanted->layer, workspace->path, err);
    g_autoptr(GPtrArray) absent = g_ptr_array_new_with_free_func(g_free);
    /* The writer's index goes on to hold each of its candidates. */
    const RfsmReset reset = {
        wanted->tree,
        head,
        state && !own ? state->tree : NULL,
        rfsm_layer_claim,
        files,
        .absent = workspace->on_base ? absent : NULL,
        .untouched = intact && !wanted->layer,
        .times = layers->renew
                     ? NULL
                     : rfsm_environment_part(pool, rfsm_or(layers->build, layers->stage), "times"),
        .renew = layers->renew && state,
        .base = workspace->on_base ? NULL : base};
    return head && (workspace->held.files = files) && rfsm_checkout_reset(checkout, &reset, err) &&
           rfsm_layer_restore(files, err) && tell_absent(call, absent, err);
}

static bool put_home(RfsmWorkspace *workspace, const RfsmLayers *layers, RfsmError **err)
{
    RfsmPool *pool = workspace->pool;
    return (workspace->held.home = rfsm_layer_open(
                pool, rfsm_environment_part(pool, layers->stage, "home"), workspace->home, err)) &&
           (workspace->held.caches =
                rfsm_layer_open(pool, layers->caches, workspace->caches, err)) &&
           rfsm_layer_impose(workspace->held.home, err) &&
           rfsm_layer_impose(workspace->held.caches, err);
}

bool rfsm_workspace_put_back(RfsmCall *call, RfsmWorkspace *workspace, const char *tree,
                             const RfsmLayers *layers, RfsmUse use, RfsmError **err)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    RfsmPool *pool = workspace->pool;
    RfsmStore *store = workspace->checkout.store;
    g_autofree char *base = rfsm_store_tree(store, plan->base.commit, err);
    const State wanted = {
        rfsm_pool_text(pool, base ? rfsm_store_tree(store, tree, err) : NULL), rfsm_call_run(call),
        rfsm_environment_part(pool, rfsm_or(layers->build, layers->stage), "files"),
        use == RFSM_USE_READ && workspace->checkout.sandboxed};
    if (!wanted.tree)
        return false;
    bool own = use == RFSM_USE_OWN;
    workspace->tree = own ? NULL : wanted.tree;
    workspace->on_base = rfsm_same(wanted.tree, base);
    return put_files(call, workspace, &wanted, layers, own, err) &&
           (use == RFSM_USE_READ || put_home(workspace, layers, err)) &&
           RFSM_SAVE(rfsm_workspace_file(workspace, "state"), State, &wanted, err) &&
           rfsm_workspace_load_mounts(workspace, err);
}

RfsmWorkspace *rfsm_workspace_clean(RfsmCall *call, const char *tree, RfsmUse use, RfsmError **err)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    g_autofree char *wanted = tree ? g_strdup(tree) : rfsm_workspace_candidate(call, err);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmEnvironment *environment =
        wanted ? rfsm_environment_of(pool, call, wanted, err) : NULL;
    const RfsmEnvironment *base = environment ? rfsm_environment_of(pool, call, "base", err) : NULL;
    g_autoptr(RfsmWorkspace) workspace =
        base ? rfsm_workspace_take(call, rfsm_environment_build(base) ? "plain" : "clean", use, err)
             : NULL;
    if (!workspace)
        return NULL;
    RFSM_KEEP(workspace->pool, g_steal_pointer(&pool), rfsm_pool_free);
    workspace->pack = environment->pack;
    const RfsmLayers layers = {use == RFSM_USE_READ && takes_turns(plan) ? NULL
                                                                         : environment->stage,
                               .caches = environment->caches};
    return rfsm_workspace_put_back(call, workspace, wanted, &layers, use, err)
               ? g_steal_pointer(&workspace)
               : NULL;
}
