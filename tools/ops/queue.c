#include "tools/ops/queue.h"

#include <string.h>

#include "adapters/git/base.h"
#include "adapters/git/diff.h"
#include "adapters/git/git.h"
#include "adapters/process/process.h"
#include "engine/base/interrupt.h"
#include "states/workspace/gates.h"
#include "tools/ops/drive.h"
#include "tools/ops/runs.h"

const RfsmField RFSM_TABLE(RfsmChain)[] = {
    RFSM_KEY(RfsmChain, plans, LIST(RfsmPlan), "Those that are not delivered yet."),
    RFSM_NULLABLE(RfsmChain, channel, TEXT, "How their card was approved, if it was."),
    RFSM_KEY(RfsmChain, delivered, TEXTS, "The runs that delivered the others."),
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

/* Whether the run has delivered what `plan` asks for, where it asks for it. */
static bool has_delivered(const RfsmRecord *run, const RfsmPlan *plan)
{
    const RfsmPlan *own = run->plan;
    if (!rfsm_same(run->history->outcome, "success") || !run->delivery ||
        !rfsm_same(own->order.text, plan->order.text) || own->base.mode != plan->base.mode ||
        !rfsm_same(own->project.folder, plan->project.folder) ||
        (!own->revision && !rfsm_same(own->start, plan->start)))
        return false;
    if (plan->base.mode == RFSM_BASE_IN_PLACE)
        return is_in_folder(run, plan);
    if (rfsm_same(own->base.commit, plan->base.commit) ||
        (plan->base.ref && rfsm_same(own->base.ref, plan->base.ref)))
        return true;
    const char *commit = rfsm_or(run->delivery->commit, "");
    return rfsm_git_run(&(RfsmGit){.folder = plan->project.root},
                        RFSM_STRINGS("merge-base", "--is-ancestor", commit, plan->base.commit),
                        NULL);
}

/* Whether the run was cut off as it wrote into the folder, which then differs from its base. */
static bool is_landing(const RfsmRecord *run, const RfsmPlan *plan)
{
    return !run->history->outcome && !run->pending && run->deliveries &&
           run->plan->base.mode == RFSM_BASE_IN_PLACE && plan->base.mode == RFSM_BASE_IN_PLACE &&
           rfsm_same(run->plan->project.root, plan->project.root) &&
           rfsm_same(run->plan->order.text, plan->order.text);
}

RfsmQueued *rfsm_queue_find(RfsmPool *pool, const RfsmPlan *plan, RfsmError **err)
{
    RfsmQueued *queued =
        RFSM_NEW(pool, RfsmQueued, plan, rfsm_pool_text(pool, rfsm_plan_digest(plan)));
    RfsmQuery query = {.no_child = true};
    g_autofree char *among = rfsm_runs_of_order(plan, &query);
    RfsmTexts ids = rfsm_runs_find(pool, &query, err);
    for (RfsmTexts id = ids; ids && *id && !queued->delivered; id++) {
        g_autoptr(RfsmPool) scratch = rfsm_pool_new();
        const RfsmRecord *run = rfsm_runs_open(scratch, *id, err);
        if (!run)
            return NULL;
        queued->delivered = has_delivered(run, plan);
        g_autofree char *located = run->history->outcome ? NULL : rfsm_plan_digest(run->plan);
        if (queued->delivered ||
            (!queued->run && (rfsm_same(located, queued->digest) || is_landing(run, plan))))
            queued->run = *id;
    }
    return ids ? queued : NULL;
}

typedef struct Turn {
    const char *run;
    RfsmQueueDone *done;
    RfsmLock *queued; /* so that the run does not look abandoned while it waits */
} Turn;

static void take_turn(void *item, void *telling)
{
    Turn *turn = item;
    g_autofree char *self = rfsm_process_self();
    g_auto(GStrv) env = g_get_environ();
    RfsmExec exec = {.argv = RFSM_STRINGS(self, "resume", "--json", turn->run),
                     .env = (RfsmTexts)env};
    g_autoptr(RfsmError) error = NULL;
    g_auto(RfsmResult) result = {0};
    bool ran = rfsm_interrupt_check(&error) && rfsm_process_run(&exec, &result, &error);
    g_clear_pointer(&turn->queued, rfsm_lock_free);
    if (!rfsm_interrupt_check(NULL))
        return;
    g_autoptr(cJSON) reply = ran ? rfsm_json_parse(result.out->str, result.out->len, NULL) : NULL;
    const char *problem =
        rfsm_json_get(reply, "run") ? NULL : rfsm_json_text(reply, "error.message");
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(telling);
    turn->done(turn->run, ran ? problem : error->message);
}

bool rfsm_queue_drive(RfsmTexts runs, int jobs, RfsmQueueDone *done, RfsmError **err)
{
    size_t count = RFSM_COUNT(runs);
    g_autofree Turn *turns = g_new(Turn, count);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *path = rfsm_runs_file(runs[i], "queued");
        turns[i] = (Turn){runs[i], done, rfsm_lock_take(path, false, NULL)};
    }
    static GMutex telling;
    GThreadPool *pool = g_thread_pool_new(take_turn, &telling, CLAMP(jobs, 1, 256), true, NULL);
    for (size_t i = 0; i < count; i++)
        g_thread_pool_push(pool, &turns[i], NULL);
    g_thread_pool_free(pool, false, true);
    return rfsm_interrupt_check(err);
}

const char *rfsm_queue_start(RfsmPool *pool, const RfsmQueued *queued, const char *channel,
                             RfsmError **err)
{
    const char *run =
        queued->run ? queued->run : rfsm_pool_text(pool, rfsm_drive_seal(queued->plan, NULL, err));
    g_autoptr(RfsmHistory) history = run ? rfsm_runs_replay(run, err) : NULL;
    if (!history || (channel && rfsm_drive_waits_on_card(history) &&
                     !rfsm_drive_answer(run, history->digest, true, channel, err)))
        return NULL;
    return run;
}

/* A copy of an in-place plan whose base is the folder as it is now. Its rules stay as approved. */
static RfsmPlan *rebase(RfsmPool *pool, const RfsmPlan *plan, RfsmError **err)
{
    g_autoptr(RfsmStore) store = rfsm_store_of_plan(plan, err);
    GStrv uncommitted = NULL;
    char *commit = store ? rfsm_base_snapshot(store, &uncommitted, err) : NULL;
    RfsmPlan *moved = RFSM_COPY(pool, RfsmPlan, plan);
    moved->base.commit = rfsm_pool_text(pool, commit);
    moved->base.uncommitted = rfsm_pool_texts(pool, uncommitted);
    return commit && rfsm_gates_admit_base(moved, err) ? moved : NULL;
}

bool rfsm_queue_chain(RfsmPool *pool, const RfsmChain *chain, RfsmQueueDone *done, RfsmTexts *runs,
                      RfsmError **err)
{
    RFSM_EACH (approved, chain->plans) {
        g_autoptr(RfsmPool) scratch = rfsm_pool_new();
        const RfsmPlan *plan = rebase(scratch, approved, err);
        const RfsmQueued *queued = plan ? rfsm_queue_find(scratch, plan, err) : NULL;
        const char *run = queued ? rfsm_queue_start(scratch, queued, chain->channel, err) : NULL;
        if (!run || !rfsm_queue_drive(RFSM_STRINGS(run), 1, done, err))
            return false;
        RFSM_APPEND(pool, *runs, rfsm_pool_text(pool, g_strdup(run)));
        g_autoptr(RfsmHistory) history = rfsm_runs_replay(run, err);
        if (!history || !history->outcome)
            return history != NULL;
    }
    return true;
}
