/* Finding a tree's environment, or having it made. */

#include "states/workspace/environment.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#include "engine/base/interrupt.h"
#include "states/warm/conditions.h"
#include "states/warm/shelf.h"

/* Registries move on, and so does a machine in ways that rfsm does not see. */
enum { MAX_AGE_SECONDS = 7 * 24 * 60 * 60, MAX_RECORD_BYTES = 1024 };

static const RfsmField RFSM_TABLE(RfsmEnvironment)[] = {
    RFSM_KEY(RfsmEnvironment, commit, TEXT, NULL),
    RFSM_OPTIONAL(RfsmEnvironment, conditions, TEXT, NULL),
    RFSM_KEY(RfsmEnvironment, born, INT, NULL),
    RFSM_KEY(RfsmEnvironment, follows, BOOL, NULL),
    RFSM_KEY(RfsmEnvironment, anonymous, BOOL, NULL),
    {0},
};

static bool exists(const char *path)
{
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static const char *place(RfsmPool *pool, const RfsmCall *call, const char *name)
{
    return rfsm_pool_printf(pool, "%s/work/env-%s", rfsm_call_folder(call), name);
}

const char *rfsm_environment_stage(RfsmPool *pool, const char *path, int count)
{
    return count ? rfsm_pool_printf(pool, "%s/%d", path, count) : NULL;
}

const char *rfsm_environment_part(RfsmPool *pool, const char *folder, const char *name)
{
    return folder ? rfsm_pool_printf(pool, "%s/%s", folder, name) : NULL;
}

static const RfsmEnvironment *load(RfsmPool *pool, const RfsmPlan *plan, const char *path)
{
    RfsmEnvironment *found = RFSM_LOAD(
        pool, RfsmEnvironment, rfsm_pool_printf(pool, "%s/record", path), MAX_RECORD_BYTES, NULL);
    if (!found)
        return NULL;
    const char *tests = rfsm_conditions_of_tests(pool, plan);
    found->path = path;
    found->stage = rfsm_environment_stage(pool, path, (int)RFSM_COUNT(plan->setup));
    found->pack = found->stage ? strrchr(path, '/') + 1 : NULL;
    found->built = rfsm_pool_printf(pool, "%s/built-%s", path, tests);
    found->earlier = rfsm_pool_printf(pool, "%s/earlier-%s", path, tests);
    /* What tests leave may hold a `copy:` file, and is then for tests alone. */
    bool open = exists(found->built) && !RFSM_COUNT(plan->copy);
    found->caches = rfsm_pool_printf(pool, "%s/caches", open ? found->built : path);
    return found;
}

void rfsm_environment_keep(const RfsmPlan *plan, const RfsmEnvironment *environment)
{
    if (!environment->conditions || !rfsm_plan_trusts_base(plan))
        return;
    g_autofree char *name =
        g_strconcat("env-", environment->conditions, "-", environment->commit, NULL);
    rfsm_shelf_lend(plan, name, environment->path);
}

void rfsm_workspace_distrust(RfsmCall *call)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmPlan *plan = rfsm_call_plan(call);
    const RfsmEnvironment *base = load(pool, plan, place(pool, call, "base"));
    if (base && base->conditions)
        rfsm_shelf_drop(plan, rfsm_pool_printf(pool, "env-%s", base->conditions));
}

/* A file that holds a credential may be needed all the same, or hold one only by chance. With the
 * caches filled, set-up can mostly make it again without. */
static bool fill_gaps(RfsmPool *pool, RfsmDerivation *how, RfsmError **err)
{
    const RfsmEnvironment first = {how->tree, .path = how->path};
    RfsmDerivation again = {how->call,
                            how->workspace,
                            rfsm_file_scratch(pool, g_strconcat(how->path, ".again", NULL)),
                            how->tree,
                            &first,
                            rfsm_pool_printf(pool, "%s/caches", how->path),
                            .anonymous = true};
    if (!rfsm_file_remove(again.path, err) || !rfsm_environment_derive(&again, err))
        return false;
    how->path = again.ok ? again.path : how->path;
    how->anonymous = again.ok;
    return true;
}

/* Makes the environment at how.path, under another name until it is whole. */
static bool make(RfsmPool *pool, RfsmDerivation how, const char *conditions, bool *ok,
                 RfsmError **err)
{
    const RfsmPlan *plan = rfsm_call_plan(how.call);
    const char *path = how.path;
    const char *build = how.parent ? rfsm_environment_build(how.parent) : NULL;
    g_autoptr(RfsmWorkspace) workspace =
        rfsm_workspace_take(how.call, build ? "plain" : "clean", RFSM_USE_WRITE, err);
    if (!workspace)
        return false;
    workspace->pack = strrchr(path, '/') + 1;
    how.workspace = workspace;
    how.path = rfsm_file_scratch(pool, g_strconcat(path, ".new", NULL));
    if (!rfsm_file_remove(how.path, err) || !rfsm_environment_derive(&how, err) ||
        (how.ok && how.withheld && !fill_gaps(pool, &how, err)))
        return false;
    *ok = how.ok;
    if (!how.ok)
        return true;
    if (build && conditions && how.follows &&
        !rfsm_folder_link(
            build, rfsm_pool_printf(pool, "%s%s", how.path, strrchr(how.parent->earlier, '/')),
            err))
        return false;
    const RfsmEnvironment record = {plan->base.commit, conditions,
                                    how.parent ? how.parent->born : time(NULL), how.follows,
                                    how.anonymous};
    return RFSM_SAVE(rfsm_pool_printf(pool, "%s/record", how.path), RfsmEnvironment, &record,
                     err) &&
           (rename(how.path, path) == 0 || rfsm_fail_errno(err, "cannot make %s", path));
}

/* Takes this base's from an earlier run, or starts from the nearest that one has left. */
static bool make_base(RfsmPool *pool, RfsmCall *call, const char *path, bool *ok, RfsmError **err)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    RfsmDerivation how = {call, .path = path, .tree = plan->base.commit};
    if (!rfsm_conditions_are_known(plan) || !(RFSM_COUNT(plan->setup) || RFSM_COUNT(plan->tests)))
        return make(pool, how, NULL, ok, err);
    const char *conditions = rfsm_conditions_of_setup(pool, plan, err);
    const char *seed = rfsm_file_scratch(pool, g_strconcat(path, ".seed", NULL));
    if (!conditions || !rfsm_file_remove(seed, err))
        return false;
    /* Runs that start together wait for the first, and take what it has made. */
    g_autofree char *caches = rfsm_cache_folder(plan);
    const char *lock = rfsm_pool_printf(pool, "%s/%s.lock", caches, conditions);
    if (!rfsm_call_is_aside(call)) {
        if (RFSM_COUNT(plan->setup) && rfsm_lock_is_held(lock))
            rfsm_call_progress(call, "waiting for another run's set-up");
        RFSM_KEEP(pool, rfsm_lock_take(lock, true, NULL), rfsm_lock_free);
    }
    if (!rfsm_interrupt_check(err))
        return false;
    const char *alike = rfsm_pool_printf(pool, "env-%s-", conditions);
    RFSM_EACH (prefix, RFSM_STRINGS(rfsm_pool_printf(pool, "%s%s", alike, how.tree), alike, "env-"))
        if (rfsm_shelf_borrow(plan, prefix, seed))
            break;
    const RfsmEnvironment *nearest = load(pool, plan, seed);
    how.caches = nearest ? nearest->caches : NULL;
    if (nearest && rfsm_same(nearest->conditions, conditions) &&
        ABS(time(NULL) - nearest->born) < MAX_AGE_SECONDS)
        how.parent = nearest;
    if (how.parent && g_str_equal(nearest->commit, how.tree))
        return rename(seed, path) == 0 || rfsm_fail_errno(err, "cannot make %s", path);
    if (how.parent && nearest->anonymous && rfsm_plan_trusts_base(plan))
        how.parent = NULL;
    if (!make(pool, how, conditions, ok, err))
        return false;
    if (*ok && RFSM_COUNT(plan->setup) && !rfsm_call_is_aside(call))
        rfsm_environment_keep(plan, load(pool, plan, path));
    return true;
}

/* Sets *made, unless set-up fails. With no `base`, it is the base's own that is wanted. */
static bool ensure(RfsmPool *pool, RfsmCall *call, const RfsmEnvironment *base, const char *tree,
                   const RfsmEnvironment **made, RfsmError **err)
{
    const char *path = place(pool, call, base ? tree : "base");
    g_autoptr(RfsmLock) lock = rfsm_lock_take(rfsm_pool_printf(pool, "%s.lock", path), true, err);
    g_autoptr(RfsmPool) own = rfsm_pool_new();
    bool ok = true;
    if (!lock || !(exists(path) ||
                   (base ? make(own, (RfsmDerivation){call, NULL, path, tree, base, base->caches},
                                NULL, &ok, err)
                         : make_base(own, call, path, &ok, err))))
        return false;
    *made = ok ? load(pool, rfsm_call_plan(call), path) : NULL;
    return !ok || *made ||
           rfsm_fail(err, RFSM_ERROR_STORAGE, "run `rfsm clean`, then resume", "cannot read %s",
                     path);
}

static const RfsmEnvironment *of_base(RfsmPool *pool, RfsmCall *call, RfsmError **err)
{
    const RfsmEnvironment *base = NULL;
    if (ensure(pool, call, NULL, NULL, &base, err) && !base)
        rfsm_workspace_fail_setup(err);
    return base;
}

/* A base's tree, by whatever id, has the base's environment. */
static bool is_base(RfsmCall *call, const char *tree)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    if (g_str_equal(tree, plan->base.commit))
        return true;
    g_autoptr(RfsmStore) store = rfsm_store_of_plan(plan, NULL);
    g_autofree char *base = store ? rfsm_store_tree(store, plan->base.commit, NULL) : NULL;
    return rfsm_same(base, tree);
}

const RfsmEnvironment *rfsm_environment_of(RfsmPool *pool, RfsmCall *call, const char *tree,
                                           RfsmError **err)
{
    const RfsmEnvironment *own = load(pool, rfsm_call_plan(call), place(pool, call, tree));
    return own ? own : of_base(pool, call, err);
}

bool rfsm_workspace_set_up(RfsmCall *call, const char *tree, bool *ok, RfsmError **err)
{
    *ok = true;
    if (!RFSM_COUNT(rfsm_call_plan(call)->setup))
        return true;
    const RfsmGates *gates = &rfsm_call_record(call)->gates;
    bool gated = RFSM_OR(gates->complete, false) && RFSM_OR(gates->secrets, -1) == 0 &&
                 RFSM_OR(gates->out_of_scope, -1) == 0;
    bool on_base = is_base(call, tree);
    if (!gated && !on_base)
        return true;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    /* The base's comes first, even after `rfsm clean`: it fills the caches, with credentials. */
    const RfsmEnvironment *base = on_base ? NULL : of_base(pool, call, err), *made = NULL;
    if ((!on_base && !base) || !ensure(pool, call, base, tree, &made, err))
        return false;
    *ok = made != NULL;
    return true;
}

void rfsm_environment_adopt(RfsmCall *call, const char *folder, const char *name)
{
    g_autofree char *from = g_strconcat(folder, "/work/env-", name, NULL);
    const char *to = place(rfsm_call_pool(call), call, name);
    /* Without a sandbox, what set-up has made names that run's own checkout. */
    const RfsmPlan *plan = rfsm_call_plan(call);
    if (plan->sandbox.enabled && !plan->target && !rfsm_folder_link(from, to, NULL))
        rfsm_file_remove(to, NULL);
}

bool rfsm_workspace_prune(RfsmCall *call, const char *tree, RfsmError **err)
{
    g_autofree char *work = g_build_filename(rfsm_call_folder(call), "work", NULL);
    g_autofree char *doomed = g_build_filename(work, "pruned", NULL);
    RFSM_EACH (name, rfsm_file_list(rfsm_call_pool(call), work)) {
        g_autofree char *path = g_build_filename(work, name, NULL);
        if (g_str_has_prefix(name, "env-") && !g_str_has_prefix(name, "env-base") &&
            !strstr(name, tree) && (!rfsm_file_remove(doomed, err) || rename(path, doomed) != 0))
            return rfsm_fail_errno(err, "cannot remove %s", path);
    }
    return rfsm_file_remove(doomed, err);
}
