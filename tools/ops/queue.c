#include "tools/ops/queue.h"

#include <stdlib.h>
#include <string.h>

#include "engine/base/interrupt.h"
#include "tools/ops/family.h"
#include "tools/ops/orders.h"

static const RfsmField RFSM_TABLE(RfsmQueued)[] = {
    RFSM_KEY(RfsmQueued, key, TEXT, "What tells it from the others."),
    RFSM_NULLABLE(RfsmQueued, name, TEXT, "Its file, as it was named."),
    RFSM_NULLABLE(RfsmQueued, plan, OBJECT(RfsmPlan),
                  "As on the card; needless once it has a run."),
    RFSM_NULLABLE(RfsmQueued, run, TEXT, "Its run, if it has one yet."),
    RFSM_KEY(RfsmQueued, delivered, BOOL, "That run has delivered it."),
    RFSM_KEY(RfsmQueued, later, BOOL, "Its base is not known yet."),
    RFSM_OPTIONAL(RfsmQueued, after, TEXTS, "The keys of those that it builds on."),
    {0},
};

const RfsmField RFSM_TABLE(RfsmQueue)[] = {
    RFSM_KEY(RfsmQueue, orders, LIST(RfsmQueued), "In the order in which they start."),
    RFSM_NULLABLE(RfsmQueue, channel, TEXT, "How their card was approved, if it was."),
    RFSM_KEY(RfsmQueue, jobs, INT, "How many run at a time."),
    RFSM_OPTIONAL(RfsmQueue, patience, DURATION, "Each run's `wait_for_limits`."),
    {0},
};

static int compare_names(const void *a, const void *b)
{
    g_autofree char *first = g_filename_display_name(*(char *const *)a);
    g_autofree char *second = g_filename_display_name(*(char *const *)b);
    g_autofree char *first_key = g_utf8_collate_key_for_filename(first, -1);
    g_autofree char *second_key = g_utf8_collate_key_for_filename(second, -1);
    return strcmp(first_key, second_key);
}

static bool is_order(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return *name != '.' && g_str_has_suffix(lower, ".md") && !g_str_equal(lower, "readme.md");
}

static bool add_folder(GPtrArray *orders, const char *path, RfsmError **err)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) folder = g_dir_open(path, 0, &cause);
    if (!folder)
        return rfsm_fail(err, RFSM_ERROR_IO, NULL, "%s", cause->message);
    guint first = orders->len;
    for (const char *name = NULL; (name = g_dir_read_name(folder));)
        if (is_order(name))
            g_ptr_array_add(orders, g_build_filename(path, name, NULL));
    if (orders->len == first)
        return rfsm_fail(err, RFSM_ERROR_NOT_FOUND, "an order is a file that ends in .md",
                         "there is no order in %s", path);
    return true;
}

GStrv rfsm_queue_orders(char *const *paths, RfsmError **err)
{
    g_autoptr(GPtrArray) orders = g_ptr_array_new_with_free_func(g_free);
    for (; *paths; paths++) {
        if (!g_file_test(*paths, G_FILE_TEST_IS_DIR))
            g_ptr_array_add(orders, g_strdup(*paths));
        else if (!add_folder(orders, *paths, err))
            return NULL;
    }
    if (orders->len > RFSM_QUEUE_MAX_ORDERS)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_LIMIT, "split them over several folders",
                                   "%u orders are more than the %d of one queue", orders->len,
                                   RFSM_QUEUE_MAX_ORDERS));
    g_ptr_array_sort(orders, compare_names);
    g_ptr_array_add(orders, NULL);
    return (GStrv)g_ptr_array_free(g_steal_pointer(&orders), false);
}

RfsmTexts rfsm_queue_runs(RfsmPool *pool, const RfsmQueue *queue, RfsmTexts keys)
{
    RfsmTexts runs = NULL;
    RFSM_EACH (key, keys)
        RFSM_APPEND(pool, runs, RFSM_LOOKUP(queue->orders, key)->run);
    return runs;
}

/* An order's key is the real path of its file. */
typedef struct Sealer {
    RfsmPool *pool;
    const RfsmRequest *request;
    RfsmQueue *queue;
    GHashTable *names;    /* of the queue's own orders, by key */
    GHashTable *previous; /* in a stack: the key before each */
    GHashTable *begun;
} Sealer;

static const char *key_of(RfsmPool *pool, const char *path)
{
    return rfsm_or(rfsm_pool_keep(pool, realpath(path, NULL), free), path);
}

static const RfsmQueued *enter(const Sealer *sealer, const char *key, const char *dependant,
                               RfsmError **err);

/* Enters those that the order builds on, and sets its `after` and `later`. */
static bool enter_below(const Sealer *sealer, RfsmQueued *queued, RfsmPlan *plan, RfsmError **err)
{
    RfsmPool *pool = sealer->pool;
    const char *previous = g_hash_table_lookup(sealer->previous, queued->key);
    RfsmTexts keys = NULL;
    RFSM_EACH (path, plan->order.after)
        RFSM_APPEND(pool, keys,
                    rfsm_pool_text(pool, g_canonicalize_filename(path, plan->project.root)));
    if (previous)
        RFSM_APPEND(pool, keys, previous);
    plan->order.after = NULL;
    RFSM_EACH (key, rfsm_config_merge(pool, NULL, keys)) {
        const RfsmQueued *below = enter(sealer, key, queued->name, err);
        if (!below)
            return false;
        RFSM_APPEND(pool, queued->after, key);
        RFSM_APPEND(pool, plan->order.after, below->plan->order.path);
        queued->later |= !below->delivered;
    }
    return true;
}

static const RfsmQueued *enter(const Sealer *sealer, const char *key, const char *dependant,
                               RfsmError **err)
{
    RfsmPool *pool = sealer->pool;
    const RfsmQueued *known = RFSM_LOOKUP(sealer->queue->orders, key);
    const char *name = g_hash_table_lookup(sealer->names, key);
    if (known)
        return known;
    if (!g_hash_table_add(sealer->begun, (char *)key))
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_INVALID, "take one of them out of an `after`",
                                   "%s and %s each come after the other", dependant,
                                   rfsm_or(name, key)));
    if (g_hash_table_size(sealer->begun) > 2 * RFSM_QUEUE_MAX_ORDERS)
        return RFSM_NULL(
            rfsm_fail(err, RFSM_ERROR_LIMIT, "take those that have landed out of `after`",
                      "the queue builds on more than %d orders", RFSM_QUEUE_MAX_ORDERS));
    RfsmRequest request =
        name ? *sealer->request
             : (RfsmRequest){sealer->request->folder, .base = sealer->request->base,
                             .network = sealer->request->network,
                             .with_uncommitted = sealer->request->with_uncommitted,
                             .in_place = sealer->request->in_place};
    request.order_path = rfsm_or(name, key);
    request.queued = true;
    RfsmPlan *plan = rfsm_interrupt_check(err) ? rfsm_orders_seal(pool, &request, err) : NULL;
    RfsmQueued *queued = RFSM_NEW(pool, RfsmQueued, key, request.order_path, plan);
    if (!plan || !enter_below(sealer, queued, plan, err))
        return NULL;
    g_autoptr(RfsmError) cause = NULL;
    if (!queued->later &&
        !rfsm_queue_find(pool, queued, rfsm_queue_runs(pool, sealer->queue, queued->after),
                         &cause) &&
        !(queued->later = queued->after && cause->code == RFSM_ERROR_CONFLICT))
        return RFSM_NULL(rfsm_error_pass(err, &cause));
    if (!name && !queued->delivered)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_CONFLICT, "run that first, or name both",
                                   "%s comes after %s, which has not been delivered", dependant,
                                   key));
    /* It serves only as a base. */
    queued->name = name;
    RFSM_APPEND(pool, sealer->queue->orders, queued);
    return queued;
}

static Sealer new_sealer(RfsmPool *pool, const RfsmRequest *request)
{
    return (Sealer){pool,
                    request,
                    RFSM_NEW(pool, RfsmQueue, .jobs = 1),
                    rfsm_pool_index(pool),
                    rfsm_pool_index(pool),
                    rfsm_pool_index(pool)};
}

RfsmQueue *rfsm_queue_seal(RfsmPool *pool, const RfsmRequest *request, RfsmTexts paths, bool stack,
                           RfsmError **err)
{
    const Sealer sealer = new_sealer(pool, request);
    RfsmTexts keys = NULL;
    const char *last = NULL;
    RFSM_EACH (path, paths) {
        const char *key = key_of(pool, path);
        if (g_hash_table_contains(sealer.names, key)) /* named twice */
            continue;
        g_hash_table_insert(sealer.names, (char *)key, (char *)path);
        g_hash_table_insert(sealer.previous, (char *)key, stack ? (char *)last : NULL);
        RFSM_APPEND(pool, keys, last = key);
    }
    RFSM_EACH (key, keys)
        if (!enter(&sealer, key, NULL, err))
            return NULL;
    return sealer.queue;
}

const RfsmPlan *rfsm_queue_seal_one(RfsmPool *pool, const RfsmRequest *request, RfsmError **err)
{
    RfsmRequest asked = *request;
    asked.queued = true;
    RfsmPlan *plan = rfsm_orders_seal(pool, &asked, err);
    if (!plan || !plan->order.after)
        return plan;
    const Sealer sealer = new_sealer(pool, request);
    const char *name = rfsm_or(request->order_path, "the order");
    RfsmQueued queued = {key_of(pool, name), name};
    g_hash_table_add(sealer.begun, (char *)queued.key);
    if (!enter_below(&sealer, &queued, plan, err))
        return NULL;
    return request->in_place
               ? plan
               : rfsm_family_stack(pool, plan, rfsm_queue_runs(pool, sealer.queue, queued.after),
                                   err);
}
