#include "tools/ops/queue.h"

#include <string.h>

#include "adapters/git/base.h"
#include "adapters/git/diff.h"
#include "adapters/git/git.h"
#include "adapters/process/process.h"
#include "engine/base/interrupt.h"
#include "states/record/traits.h"
#include "tools/ops/drive.h"
#include "tools/ops/runs.h"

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
    if (orders->len > RFSM_QUEUE_MAX_ORDERS) {
        rfsm_fail(err, RFSM_ERROR_LIMIT, "split them over several folders",
                  "%u orders are more than the %d of one queue", orders->len,
                  RFSM_QUEUE_MAX_ORDERS);
        return NULL;
    }
    g_ptr_array_sort(orders, compare_names);
    g_ptr_array_add(orders, NULL);
    return (GStrv)g_ptr_array_free(g_steal_pointer(&orders), false);
}

bool rfsm_queue_is_in_place(const cJSON *plan)
{
    return rfsm_json_is(plan, "base.mode", "in_place");
}

static bool agree(const cJSON *one, const cJSON *other, const char *key)
{
    return g_strcmp0(rfsm_json_text(one, key), rfsm_json_text(other, key)) == 0;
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
static bool is_in_folder(const RfsmHistory *run, const cJSON *plan, const char *tree)
{
    const char *then = rfsm_json_text(run->plan, "base.commit");
    g_autoptr(RfsmStore) store =
        agree(run->plan, plan, "project.root") ? rfsm_store_of_plan(plan, NULL) : NULL;
    g_autoptr(GPtrArray) own = store ? rfsm_diff_changes(store, then, tree, NULL) : NULL;
    g_autoptr(GPtrArray) since =
        own ? rfsm_diff_changes(store, then, rfsm_json_text(plan, "base.commit"), NULL) : NULL;
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; since && i < since->len; i++) {
        RfsmChange *change = since->pdata[i];
        g_hash_table_insert(ids, change->path, change->new_id);
    }
    int64_t lead = 0;
    for (guint i = 0; since && i < own->len; i++) {
        const RfsmChange *change = own->pdata[i];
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
static bool has_delivered(const RfsmHistory *run, const cJSON *plan)
{
    const cJSON *delivery = rfsm_history_latest(run, "delivery");
    if (g_strcmp0(run->outcome, "success") != 0 || !delivery ||
        !agree(run->plan, plan, "order.text") || !agree(run->plan, plan, "base.mode") ||
        !agree(run->plan, plan, "project.folder") ||
        (!rfsm_json_get(run->plan, "revision") && !agree(run->plan, plan, "start")))
        return false;
    if (rfsm_queue_is_in_place(plan))
        return is_in_folder(run, plan, rfsm_json_text(delivery, "tree"));
    if (agree(run->plan, plan, "base.commit") ||
        (rfsm_json_text(plan, "base.ref") && agree(run->plan, plan, "base.ref")))
        return true;
    return rfsm_git_run(&(RfsmGit){.folder = rfsm_json_text(plan, "project.root")},
                        RFSM_STRINGS("merge-base", "--is-ancestor",
                                     rfsm_json_text_or(delivery, "commit", ""),
                                     rfsm_json_text(plan, "base.commit")),
                        NULL);
}

/* Whether the run was cut off as it wrote into the folder, which then differs from its base. */
static bool is_landing(const RfsmHistory *run, const cJSON *plan)
{
    return !run->outcome && !run->pending && rfsm_history_count(run, RFSM_TRAIT_DELIVERS) &&
           rfsm_queue_is_in_place(run->plan) && rfsm_queue_is_in_place(plan) &&
           agree(run->plan, plan, "project.root") && agree(run->plan, plan, "order.text");
}

bool rfsm_queue_find_earlier(const cJSON *plan, char **run, bool *delivered, RfsmError **err)
{
    g_autofree char *digest = rfsm_json_digest(plan);
    RfsmQuery query = {.no_child = true};
    g_autofree char *among = rfsm_runs_of_order(plan, &query);
    RfsmJournal *journal = rfsm_runs_journal(err);
    g_auto(GStrv) ids = journal ? rfsm_journal_find(journal, &query, err) : NULL;
    const char *found = NULL;
    *delivered = false;
    for (char **id = ids; ids && *id && !*delivered; id++) {
        g_autoptr(RfsmHistory) history = rfsm_runs_load(*id, err);
        if (!history)
            return false;
        *delivered = has_delivered(history, plan);
        g_autofree char *located = history->outcome ? NULL : rfsm_json_digest(history->plan);
        if (*delivered ||
            (!found && (g_strcmp0(located, digest) == 0 || is_landing(history, plan))))
            found = *id;
    }
    *run = g_strdup(found);
    return ids != NULL;
}

typedef struct Queue {
    RfsmQueueDone *done;
    void *user;
    GMutex telling;
} Queue;

typedef struct Turn {
    const char *run;
    RfsmLock *queued; /* so that the run does not look abandoned while it waits */
} Turn;

static void take_turn(void *item, void *shared)
{
    Turn *turn = item;
    Queue *queue = shared;
    g_autofree char *self = rfsm_process_self();
    g_auto(GStrv) env = g_get_environ();
    RfsmExec exec = {.argv = RFSM_STRINGS(self, "resume", "--json", turn->run),
                     .env = (const char *const *)env};
    g_autoptr(RfsmError) error = NULL;
    g_auto(RfsmResult) result = {0};
    bool ran = rfsm_interrupt_check(&error) && rfsm_process_run(&exec, &result, &error);
    g_clear_pointer(&turn->queued, rfsm_lock_free);
    if (!rfsm_interrupt_check(NULL))
        return;
    g_autoptr(cJSON) reply = ran ? rfsm_json_parse(result.out->str, result.out->len, NULL) : NULL;
    const char *problem =
        rfsm_json_get(reply, "run") ? NULL : rfsm_json_text(reply, "error.message");
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->telling);
    queue->done(turn->run, ran ? problem : error->message, queue->user);
}

bool rfsm_queue_drive(char *const *runs, int jobs, RfsmQueueDone *done, void *user, RfsmError **err)
{
    guint count = g_strv_length((char **)runs);
    g_autofree Turn *turns = g_new(Turn, count);
    for (guint i = 0; i < count; i++) {
        g_autofree char *path = rfsm_runs_file(runs[i], "queued");
        turns[i] = (Turn){runs[i], rfsm_lock_take(path, false, NULL)};
    }
    Queue queue = {done, user};
    GThreadPool *pool = g_thread_pool_new(take_turn, &queue, CLAMP(jobs, 1, 256), true, NULL);
    for (guint i = 0; i < count; i++)
        g_thread_pool_push(pool, &turns[i], NULL);
    g_thread_pool_free(pool, false, true);
    return rfsm_interrupt_check(err);
}

char *rfsm_queue_start(const cJSON *plan, const char *earlier, const char *channel, RfsmError **err)
{
    g_autofree char *run = earlier ? g_strdup(earlier) : rfsm_drive_seal(plan, NULL, err);
    g_autoptr(RfsmHistory) history = run ? rfsm_runs_replay(run, err) : NULL;
    if (!history || (channel && rfsm_json_is(history->pending, "digest", history->digest) &&
                     !rfsm_drive_answer(run, history->digest, true, channel, err)))
        return NULL;
    return g_steal_pointer(&run);
}

/* A copy of an in-place plan whose base is the folder as it is now. Its rules stay as approved. */
static cJSON *rebase(const cJSON *plan, RfsmError **err)
{
    g_autoptr(RfsmStore) store = rfsm_store_of_plan(plan, err);
    g_auto(GStrv) uncommitted = NULL;
    g_autofree char *commit = store ? rfsm_base_snapshot(store, &uncommitted, err) : NULL;
    if (!commit)
        return NULL;
    cJSON *moved = rfsm_json_copy(plan);
    rfsm_json_put_text(rfsm_json_get(moved, "base"), "commit", commit);
    rfsm_json_put(rfsm_json_get(moved, "base"), "uncommitted",
                  rfsm_json_from_strv((const char *const *)uncommitted));
    return moved;
}

bool rfsm_queue_chain(const cJSON *plans, const char *channel, GStrvBuilder *runs,
                      RfsmQueueDone *done, void *user, RfsmError **err)
{
    RFSM_JSON_EACH (approved, plans) {
        g_autoptr(cJSON) plan = rebase(approved, err);
        g_autofree char *earlier = NULL;
        bool delivered = false;
        g_autofree char *run = plan && rfsm_queue_find_earlier(plan, &earlier, &delivered, err)
                                   ? rfsm_queue_start(plan, earlier, channel, err)
                                   : NULL;
        if (!run)
            return false;
        g_strv_builder_add(runs, run);
        g_autoptr(RfsmHistory) history = rfsm_queue_drive((char *[]){run, NULL}, 1, done, user, err)
                                             ? rfsm_runs_replay(run, err)
                                             : NULL;
        if (!history || !history->outcome)
            return history != NULL;
    }
    return true;
}
