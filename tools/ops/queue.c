#include "tools/ops/queue.h"

#include <string.h>

#include "adapters/process/process.h"
#include "engine/base/interrupt.h"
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

bool rfsm_queue_find_earlier(const cJSON *plan, char **run, bool *delivered, RfsmError **err)
{
    g_autoptr(cJSON) labels = rfsm_runs_labels(plan);
    g_autofree char *digest = rfsm_json_digest(plan);
    RfsmQuery query = {.project = rfsm_json_text(labels, "project"),
                       .order = rfsm_json_text(labels, "order"),
                       .no_child = true};
    RfsmJournal *journal = rfsm_runs_journal(err);
    g_auto(GStrv) ids = journal ? rfsm_journal_find(journal, &query, err) : NULL;
    const char *found = NULL;
    *delivered = false;
    for (char **id = ids; ids && *id && !*delivered; id++) {
        g_autoptr(RfsmHistory) history = rfsm_runs_load(*id, err);
        if (!history)
            return false;
        *delivered = g_strcmp0(history->outcome, "success") == 0 &&
                     rfsm_history_latest(history, "delivery") &&
                     rfsm_json_is(history->plan, "order.text", rfsm_json_text(plan, "order.text"));
        if (*delivered || (!found && !history->outcome && g_str_equal(history->digest, digest)))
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
