/* Starting and driving the queue of tools/ops/queue.h. */

#include "adapters/git/base.h"
#include "adapters/process/process.h"
#include "engine/base/interrupt.h"
#include "engine/base/text.h"
#include "states/workspace/gates.h"
#include "tools/ops/drive.h"
#include "tools/ops/patience.h"
#include "tools/ops/queue.h"
#include "tools/ops/runs.h"

enum { MAX_JOBS = 256, GLANCE_US = 500 * 1000 };

static bool is_in_place(const RfsmQueued *queued)
{
    return queued->plan && queued->plan->base.mode == RFSM_BASE_IN_PLACE;
}

/* Makes its base the folder as it is now. Its rules stay as approved. */
static bool take_folder(RfsmPool *pool, RfsmQueued *queued, RfsmError **err)
{
    g_autoptr(RfsmStore) store = rfsm_store_of_plan(queued->plan, err);
    GStrv uncommitted = NULL;
    char *commit = store ? rfsm_base_snapshot(store, &uncommitted, err) : NULL;
    RfsmPlan *moved = RFSM_COPY(pool, RfsmPlan, queued->plan);
    moved->base.commit = rfsm_pool_text(pool, commit);
    moved->base.uncommitted = rfsm_pool_texts(pool, uncommitted);
    queued->plan = moved;
    return commit && rfsm_gates_admit_base(moved, err);
}

static bool start(RfsmPool *pool, const RfsmQueue *queue, RfsmQueued *queued, RfsmError **err)
{
    if (queued->later &&
        ((is_in_place(queued) && !take_folder(pool, queued, err)) ||
         !rfsm_queue_find(pool, queued, rfsm_queue_runs(pool, queue, queued->after), err)))
        return false;
    queued->later = false;
    if (!queued->run)
        queued->run = rfsm_pool_text(pool, rfsm_drive_seal(queued->plan, NULL, err));
    g_autoptr(RfsmHistory) history = queued->run ? rfsm_runs_replay(queued->run, err) : NULL;
    return history && rfsm_patience_set(queued->run, queue->patience, err) &&
           (!queue->channel || !rfsm_history_waits_on_card(history) ||
            rfsm_drive_answer(queued->run, history->digest, true, NULL, queue->channel, err));
}

bool rfsm_queue_start(RfsmPool *pool, const RfsmQueue *queue, RfsmError **err)
{
    bool first = true;
    RFSM_EACH (order, queue->orders) {
        RfsmQueued *queued = (RfsmQueued *)order;
        if (queued->delivered)
            continue;
        if (is_in_place(queued) && !first) {
            queued->later = true;
            queued->run = NULL;
        }
        first = false;
        if (!queued->later && !start(pool, queue, queued, err))
            return false;
    }
    return true;
}

typedef struct Turn {
    RfsmQueued *queued;
    RfsmLock *lock; /* see rfsm_runs_is_queued() */
    enum { WAITING, RUNNING, OVER } state;
    char *problem;
    RfsmHistory *history; /* while it runs */
    int64_t before;       /* the events that it had until then */
} Turn;

typedef struct Driver {
    RfsmPool *pool;
    const RfsmQueue *queue;
    GHashTable *turns; /* by key */
    GThreadPool *workers;
    int running;
    RfsmQueueNews *tell;
    const char *halt;   /* why no more runs start, or NULL */
    int64_t in_vain_ms; /* slept by runs that have given up, since one last came to an end */
} Driver;

static void take_turn(void *item, void *finished)
{
    Turn *turn = item;
    g_autofree char *self = rfsm_process_self();
    g_auto(GStrv) env = g_get_environ();
    RfsmExec exec = {.argv = RFSM_STRINGS(self, "resume", "--json", turn->queued->run),
                     .env = (RfsmTexts)env};
    g_autoptr(RfsmError) error = NULL;
    g_auto(RfsmResult) result = {0};
    bool ran = rfsm_interrupt_check(&error) && rfsm_process_run(&exec, &result, &error);
    g_autoptr(cJSON) reply = ran ? rfsm_json_parse(result.out->str, result.out->len, NULL) : NULL;
    if (!rfsm_json_get(reply, "run"))
        turn->problem = g_strdup(ran ? rfsm_json_text(reply, "error.message") : error->message);
    g_async_queue_push(finished, turn);
}

static void reserve(Turn *turn)
{
    g_autofree char *path = rfsm_runs_file(turn->queued->run, "queued");
    turn->lock = rfsm_lock_take(path, false, NULL);
}

/* Whether it can start now. Sets its `held` if it never can. */
static bool is_due(const Driver *driver, RfsmQueued *queued)
{
    if (driver->halt)
        queued->held = driver->halt;
    bool ready = true;
    RFSM_EACH (key, queued->after) {
        const Turn *below = g_hash_table_lookup(driver->turns, key);
        ready &= below->queued->delivered;
        if (below->state == OVER && !below->queued->delivered)
            queued->held = rfsm_pool_printf(driver->pool, "it builds on %s, which is not delivered",
                                            below->queued->name);
    }
    return ready && !queued->held &&
           driver->running < (is_in_place(queued) ? 1 : MIN(driver->queue->jobs, MAX_JOBS));
}

static bool dispatch(Driver *driver, Turn *turn, RfsmError **err)
{
    RfsmQueued *queued = turn->queued;
    g_autoptr(RfsmError) cause = NULL;
    bool due = is_due(driver, queued);
    if (due && queued->later && !start(driver->pool, driver->queue, queued, &cause)) {
        if (cause->code != RFSM_ERROR_CONFLICT)
            return rfsm_error_pass(err, &cause);
        queued->held =
            rfsm_pool_printf(driver->pool, "%s; %s", cause->message, rfsm_or(cause->hint, ""));
    }
    if (queued->held || queued->delivered) {
        turn->state = OVER;
    } else if (due) {
        if (!turn->lock)
            reserve(turn);
        turn->history = rfsm_runs_replay(queued->run, NULL);
        turn->before = turn->history ? turn->history->count : 0;
        turn->state = RUNNING;
        driver->running++;
        g_thread_pool_push(driver->workers, turn, NULL);
    }
    return true;
}

static void glance(const Driver *driver, const Turn *turn)
{
    RfsmHistory *history = turn->history;
    int64_t seen = history->count;
    if (rfsm_runs_refresh(history, NULL) && history->count > seen && history->pending &&
        history->pending->wakes_at)
        driver->tell(history->run, NULL);
}

/* Or each of a hundred orders would sleep through the same outage in its turn. */
static void count_in_vain(Driver *driver, const Turn *turn, const RfsmHistory *history)
{
    if (history->outcome)
        driver->in_vain_ms = 0;
    if (!history->pending || !history->pending->passing)
        return;
    for (int64_t i = turn->before; i + 1 < history->count; i++)
        if (history->events[i]->paused && history->events[i]->paused->wakes_at)
            driver->in_vain_ms += history->events[i + 1]->at - history->events[i]->at;
    int64_t patience = rfsm_patience_of(history->run);
    g_autofree char *time = rfsm_duration_format(patience);
    /* A run's last sleep ends a moment short. */
    if (patience > 0 && driver->in_vain_ms >= patience - patience / 10)
        driver->halt = rfsm_pool_printf(driver->pool, "the queue has slept for %s in vain", time);
}

static void finish(Driver *driver, Turn *turn)
{
    RfsmQueued *queued = turn->queued;
    g_autofree char *problem = g_steal_pointer(&turn->problem);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmRecord *record = rfsm_runs_open(pool, queued->run, NULL);
    const char *outcome = record ? record->history->outcome : NULL;
    turn->state = OVER;
    driver->running--;
    queued->delivered = record && record->delivery && rfsm_same(outcome, "success");
    if (!outcome)
        g_clear_pointer(&turn->lock, rfsm_lock_free);
    g_clear_pointer(&turn->history, rfsm_history_free);
    if (record)
        count_in_vain(driver, turn, record->history);
    if (!outcome && is_in_place(queued))
        driver->halt = rfsm_pool_printf(
            driver->pool, "it would start from the folder as run %s leaves it", queued->run);
    if (rfsm_interrupt_check(NULL))
        driver->tell(queued->run, problem);
}

bool rfsm_queue_drive(RfsmPool *pool, const RfsmQueue *queue, RfsmQueueNews *tell, RfsmError **err)
{
    size_t count = RFSM_COUNT(queue->orders);
    Turn *turns = RFSM_ZEROS(pool, Turn, count + 1);
    g_autoptr(GAsyncQueue) finished = g_async_queue_new();
    Driver driver = {
        pool, queue, rfsm_pool_index(pool),
        g_thread_pool_new(take_turn, finished, CLAMP(queue->jobs, 1, MAX_JOBS), true, NULL),
        .tell = tell};
    for (size_t i = 0; i < count; i++) {
        turns[i].queued = (RfsmQueued *)queue->orders[i];
        g_hash_table_insert(driver.turns, (char *)turns[i].queued->key, &turns[i]);
        if (turns[i].queued->run && !turns[i].queued->delivered)
            reserve(&turns[i]);
    }
    bool ok = true;
    for (;;) {
        for (size_t i = 0; ok && i < count; i++)
            if (turns[i].state == WAITING)
                ok = rfsm_interrupt_check(err) && dispatch(&driver, &turns[i], err);
        if (!driver.running)
            break;
        Turn *over = NULL;
        while (!(over = g_async_queue_timeout_pop(finished, GLANCE_US)))
            for (size_t i = 0; i < count; i++)
                if (turns[i].history)
                    glance(&driver, &turns[i]);
        finish(&driver, over);
    }
    g_thread_pool_free(driver.workers, false, true);
    for (size_t i = 0; i < count; i++)
        rfsm_lock_free(turns[i].lock);
    return ok && rfsm_interrupt_check(err);
}

bool rfsm_queue_detach(RfsmPool *pool, const RfsmQueue *queue, RfsmError **err)
{
    RfsmQueue saved = {NULL, queue->channel, queue->jobs, queue->patience};
    const char *run = NULL;
    RFSM_EACH (order, queue->orders) {
        RfsmQueued *queued = RFSM_COPY(pool, RfsmQueued, order);
        run = queued->run && !queued->delivered ? queued->run : run;
        if (queued->run && !is_in_place(queued))
            queued->plan = NULL;
        RFSM_APPEND(pool, saved.orders, queued);
    }
    g_autofree char *path = rfsm_runs_file(run, "queue.json");
    return RFSM_SAVE(path, RfsmQueue, &saved, err) &&
           rfsm_drive_detach_with(run, RFSM_STRINGS("queue", path), err);
}
