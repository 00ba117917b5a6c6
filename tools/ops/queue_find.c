/* rfsm_queue_find() of tools/ops/queue.h. */

#include "adapters/git/kin.h"
#include "tools/ops/family.h"
#include "tools/ops/queue.h"
#include "tools/ops/runs.h"

static int64_t distance(RfsmStore *store, const char *one, const char *other)
{
    RfsmLineCount count = {0};
    if (g_str_equal(one, other))
        return 0;
    rfsm_diff_count_blobs(store, one, other, &count, NULL);
    return 1 + count.added + count.removed;
}

/* Whether the folder, as `plan` has found it, has the change that the run delivered. Later orders
 * may have edited the same files, so it is enough that they are nearer to it than to its base. */
static bool is_in_folder(const RfsmRecord *run, const RfsmPlan *plan)
{
    const char *then = run->plan->base.commit;
    g_autoptr(RfsmStore) store = rfsm_same(run->plan->project.root, plan->project.root)
                                     ? rfsm_store_of_plan(plan, NULL)
                                     : NULL;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmDiff own = store ? rfsm_diff_changes(pool, store, then, run->delivery->tree, NULL) : NULL;
    RfsmDiff since = own ? rfsm_diff_changes(pool, store, then, plan->base.commit, NULL) : NULL;
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    RFSM_EACH (change, since)
        g_hash_table_insert(ids, (char *)change->path, (char *)change->new_id);
    int64_t lead = 0;
    RFSM_EACH (change, since ? own : NULL) {
        const char *now = g_hash_table_lookup(ids, change->path);
        if (!now)
            return false;
        lead += g_str_equal(now, change->new_id)
                    ? 1 + distance(store, change->old_id, now)
                    : distance(store, change->old_id, now) - distance(store, change->new_id, now);
    }
    return lead > 0;
}

/* The first runs of the orders of `runs`. */
static RfsmTexts roots_of(RfsmPool *pool, RfsmTexts runs)
{
    RfsmTexts roots = NULL;
    RFSM_EACH (run, runs) {
        const RfsmRecord *record = rfsm_runs_open(pool, run, NULL);
        RFSM_APPEND(pool, roots, record ? rfsm_family_root(pool, record)->run : run);
    }
    return roots;
}

/* Whether `first` was built on the runs `below`, or on what they revise. */
static bool is_built_on(RfsmPool *pool, const RfsmPlan *first, const RfsmPlan *plan,
                        RfsmTexts below)
{
    RfsmTexts roots = roots_of(pool, below);
    RFSM_EACH (root, roots_of(pool, first->base.runs))
        if (!rfsm_texts_have(roots, root))
            return false;
    RFSM_EACH (order, plan->order.after)
        if (!rfsm_texts_have(first->order.after, order))
            return false;
    return true;
}

/* Whether the run has delivered what `plan` asks for, where it asks for it. */
static bool has_delivered(RfsmPool *pool, const RfsmRecord *run, const RfsmPlan *plan,
                          RfsmTexts below)
{
    if (!rfsm_same(run->history->outcome, "success") || !run->delivery)
        return false;
    const RfsmPlan *own = run->plan, *first = rfsm_family_root(pool, run)->plan;
    bool stacked = below && first->base.runs;
    if (!rfsm_same(first->order.text, plan->order.text) ||
        (!stacked && own->base.mode != plan->base.mode) ||
        !rfsm_same(own->project.folder, plan->project.folder) ||
        (!own->revision && !rfsm_same(own->start, plan->start)))
        return false;
    if (plan->base.mode == RFSM_BASE_IN_PLACE)
        return own->base.mode == RFSM_BASE_IN_PLACE && is_in_folder(run, plan);
    if ((stacked || rfsm_same(own->base.commit, plan->base.commit) ||
         (plan->base.ref && rfsm_same(own->base.ref, plan->base.ref))) &&
        (!below || is_built_on(pool, first, plan, below)))
        return true;
    g_autoptr(RfsmStore) store = rfsm_store_of_plan(plan, NULL);
    return store && run->delivery->commit &&
           rfsm_kin_contains(store, plan->base.commit, run->delivery->commit);
}

/* Whether the run was cut off as it wrote into the folder, which then differs from its base. */
static bool is_landing(const RfsmRecord *run, const RfsmPlan *plan)
{
    return !run->history->outcome && !run->pending && run->deliveries &&
           run->plan->base.mode == RFSM_BASE_IN_PLACE && plan->base.mode == RFSM_BASE_IN_PLACE &&
           rfsm_same(run->plan->project.root, plan->project.root) &&
           rfsm_same(run->plan->order.text, plan->order.text);
}

bool rfsm_queue_find(RfsmPool *pool, RfsmQueued *queued, RfsmTexts below, RfsmError **err)
{
    const RfsmPlan *plan = queued->plan;
    RfsmQuery query = {.no_child = true};
    g_autofree char *among = rfsm_runs_of_order(plan, &query);
    RfsmTexts ids = rfsm_runs_find(pool, &query, err);
    GHashTable *unfinished = rfsm_pool_index(pool); /* the newest, by the digest of its plan */
    queued->run = NULL;
    RFSM_EACH (id, ids) {
        g_autoptr(RfsmPool) scratch = rfsm_pool_new();
        const RfsmRecord *run = rfsm_runs_open(scratch, id, err);
        if (!run)
            return false;
        queued->delivered = has_delivered(scratch, run, plan, below);
        if (queued->delivered || (!queued->run && is_landing(run, plan)))
            queued->run = id;
        if (queued->delivered)
            return true;
        char *digest =
            run->history->outcome ? NULL : rfsm_pool_text(pool, rfsm_plan_digest(run->plan));
        if (digest && !g_hash_table_contains(unfinished, digest))
            g_hash_table_insert(unfinished, digest, (char *)id);
    }
    if (ids && below && plan->base.mode != RFSM_BASE_IN_PLACE)
        plan = rfsm_family_stack(pool, plan, below, err);
    if (!ids || !plan)
        return false;
    g_autofree char *digest = rfsm_plan_digest(plan);
    queued->plan = plan;
    queued->run = rfsm_or(queued->run, g_hash_table_lookup(unfinished, digest));
    return true;
}
