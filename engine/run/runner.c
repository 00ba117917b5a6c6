#include "engine/run/runner.h"

#include <signal.h>

#include "engine/base/interrupt.h"
#include "engine/run/call_private.h"
#include "engine/run/event.h"
#include "engine/workflow/defaults.h"

enum { TICK_MS = 150 };

static int64_t now_ms(void)
{
    return g_get_real_time() / 1000;
}

bool rfsm_runner_record(RfsmRunner *runner, const char *type, cJSON *data, RfsmError **err)
{
    /* The other types hold only the plan, facts, and what follows from them. */
    if (data && g_strv_contains(RFSM_STRINGS("noted", "failed", "paused"), type))
        runner->mask(data, false);

    g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&runner->mutex);
    RfsmHistory *history = runner->history;
    cJSON *event =
        rfsm_event_new(runner->run, rfsm_history_last(history, NULL), now_ms(), type, data);
    if (runner->broken) {
        cJSON_Delete(event);
        return rfsm_fail(err, RFSM_ERROR_STORAGE, "`rfsm resume` goes on from the last event",
                         "the journal could not be written");
    }
    if (!rfsm_history_add(history, event, err))
        return false;
    /* Nothing acts on these until a `started`, `paused` or `ended` takes them to the disk. */
    bool passing = g_strv_contains(RFSM_STRINGS("sealed", "entered", "reported", "resumed"), type);
    runner->broken =
        !(passing ? rfsm_journal_jot : rfsm_journal_append)(runner->journal, event, err);
    if (!runner->broken && runner->watcher.event)
        runner->watcher.event(history, event, runner->watcher.user);
    return !runner->broken;
}

static cJSON *person_data(const cJSON *who)
{
    cJSON *data = cJSON_CreateObject();
    rfsm_json_put_text(data, "by", rfsm_json_text(who, "by"));
    rfsm_json_put_text(data, "channel", rfsm_json_text(who, "channel"));
    return data;
}

bool rfsm_runner_answer(RfsmRunner *runner, bool granted, const cJSON *who, RfsmError **err)
{
    g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&runner->mutex);
    cJSON *data = person_data(who);
    rfsm_json_put_text(data, "step", rfsm_json_text(runner->history->pending, "step"));
    rfsm_json_put_text(data, "digest", rfsm_json_text(runner->history->pending, "digest"));
    rfsm_json_put_bool(data, "granted", granted);
    return rfsm_runner_record(runner, "answered", data, err);
}

static bool enter(RfsmRunner *runner, const RfsmMove *move, RfsmError **err)
{
    RfsmMachine *machine = runner->history->machine;
    cJSON *data = cJSON_CreateObject();
    rfsm_json_put_text(data, "state", move->to);
    rfsm_json_put_text(data, "from", rfsm_machine_state(machine));
    rfsm_json_put_text(data, "row", move->row);
    rfsm_json_put_text(data, "reason", move->reason);
    rfsm_json_put_text(data, "guard", move->guard);
    rfsm_json_put(data, "because", rfsm_machine_explain(machine));
    return rfsm_runner_record(runner, "entered", data, err);
}

static cJSON *step_data(const RfsmCall *call)
{
    cJSON *data = cJSON_CreateObject();
    rfsm_json_put_text(data, "step", call->key);
    rfsm_json_put_text(data, "action", call->step->action->name);
    rfsm_json_put_text(data, "name", call->step->name);
    return data;
}

static void *perform(void *argument)
{
    RfsmCall *call = argument;
    g_autoptr(cJSON) facts = cJSON_CreateObject();
    call->ending = call->step->action->run(call, facts, &call->error);
    if (call->ending == RFSM_REPORTED) {
        cJSON *data = step_data(call);
        rfsm_json_put(data, "facts", g_steal_pointer(&facts));
        g_clear_pointer(&call->error, rfsm_error_free);
        if (!rfsm_runner_record(call->runner, "reported", data, &call->error))
            call->ending = RFSM_FAILED;
    }
    if (call->ending == RFSM_FAILED && !call->error)
        rfsm_fail(&call->error, RFSM_ERROR_INTERNAL, NULL, "'%s' failed", call->step->name);
    /* Programs have many ways to fail on a full disk, and most do not name it. */
    RfsmError *full = NULL;
    if (call->ending == RFSM_FAILED && call->error->code != RFSM_ERROR_INTERRUPTED &&
        call->error->code != RFSM_ERROR_STORAGE &&
        !rfsm_file_check_room(call->runner->folder, call->error->message, &full)) {
        rfsm_error_free(call->error);
        call->error = full;
    }
    if (call->ending == RFSM_FAILED && call->error->code == RFSM_ERROR_UNAVAILABLE)
        call->ending =
            rfsm_call_pause(call, "unavailable", call->error->message, call->error->hint);
    return NULL;
}

/* Journals the worst ending among steps that ran side by side. What went wrong around a step,
 * and not in it, is no failure of the step: that is repeated on resume. */
static bool settle(RfsmRunner *runner, const GPtrArray *calls, RfsmError **err)
{
    RfsmCall *failed = NULL, *paused = NULL;
    for (guint i = calls->len; i-- > 0;) {
        RfsmCall *call = calls->pdata[i];
        if (call->ending == RFSM_PAUSED)
            paused = call;
        if (call->ending != RFSM_FAILED)
            continue;
        if (!rfsm_interrupt_check(err) || call->error->code == RFSM_ERROR_STORAGE)
            return rfsm_error_pass(err, &call->error);
        failed = call;
    }
    if (failed) {
        cJSON *data = step_data(failed);
        rfsm_json_put(data, "error", rfsm_error_json(failed->error));
        rfsm_json_put_text(data, "reason", failed->reason);
        return rfsm_runner_record(runner, "failed", data, err);
    }
    return !paused || rfsm_runner_record(runner, "paused", g_steal_pointer(&paused->pause), err);
}

static bool run_steps(RfsmRunner *runner, const RfsmStep *const *steps, RfsmError **err)
{
    g_autoptr(GPtrArray) calls = g_ptr_array_new_with_free_func((GDestroyNotify)rfsm_call_free);
    for (; *steps; steps++)
        g_ptr_array_add(calls, rfsm_call_new(runner, *steps));
    for (guint i = 0; i < calls->len; i++) {
        const RfsmCall *call = calls->pdata[i];
        if (!rfsm_history_has_begun(runner->history, call->key) &&
            !rfsm_runner_record(runner, "started", step_data(call), err))
            return false;
    }
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    for (guint i = 1; i < calls->len; i++)
        g_ptr_array_add(threads, g_thread_new("step", perform, calls->pdata[i]));
    perform(calls->pdata[0]);
    for (guint i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
    return settle(runner, calls, err);
}

/* The last event of a type whose data has this text under `key`. */
static const cJSON *last_with(const RfsmHistory *history, const char *type, const char *key,
                              const char *text)
{
    for (guint i = history->events->len; i-- > 0;) {
        const cJSON *event = history->events->pdata[i];
        if (rfsm_json_is(event, "type", type) &&
            rfsm_json_is(rfsm_json_get(event, "data"), key, text))
            return event;
    }
    return NULL;
}

/* The pause that the plan's `until` asks for, if this is its moment. */
static cJSON *breakpoint(const RfsmHistory *history)
{
    const char *until = rfsm_json_text(history->plan, "until");
    if (!until || g_strcmp0(until, rfsm_machine_state(history->machine)) != 0 ||
        last_with(history, "paused", "kind", "until"))
        return NULL;
    g_autofree char *message = g_strdup_printf("Paused in '%s', as --until asked.", until);
    return rfsm_pause_new(NULL, "until", NULL, rfsm_request_new(message, NULL));
}

/* The pause that asks for the plan's approval again, if that is too old to go on with. */
static cJSON *lapse(const RfsmHistory *history)
{
    const cJSON *approval = last_with(history, "answered", "digest", history->digest);
    const cJSON *last = rfsm_history_last(history, NULL);
    bool declining =
        rfsm_json_is(last, "type", "answered") && !rfsm_json_true(last, "data.granted");
    const cJSON *sealed = rfsm_workflow_sealed(history->workflow);
    if (!approval || declining ||
        now_ms() - rfsm_json_int(approval, "at", 0) < rfsm_approval_ms(sealed))
        return NULL;
    g_autofree char *age = rfsm_approval_text(sealed);
    g_autofree char *message =
        g_strdup_printf("The approval is more than %s old. The work so far is kept.", age);
    return rfsm_pause_new(NULL, "approval", history->digest, rfsm_request_new(message, NULL));
}

/* A second thread looks at the inbox and the clock while the first is inside an action. */
typedef struct Ticker {
    RfsmRunner *runner;
    GAsyncQueue *quit;
    cJSON *stop; /* the message that asked for it */
} Ticker;

static cJSON *find_stop(const RfsmRunner *runner)
{
    g_autoptr(cJSON) stops = rfsm_journal_inbox(runner->journal, runner->run, "stop", NULL);
    return rfsm_json_copy(rfsm_json_first(stops));
}

static void *tick(void *argument)
{
    Ticker *ticker = argument;
    RfsmRunner *runner = ticker->runner;
    while (!g_async_queue_timeout_pop(ticker->quit, 1000UL * TICK_MS)) {
        if (!ticker->stop && (ticker->stop = find_stop(runner)))
            rfsm_interrupt_raise(SIGTERM);
        g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&runner->mutex);
        if (runner->watcher.tick)
            runner->watcher.tick(runner->history, runner->watcher.user);
    }
    return NULL;
}

RfsmLock *rfsm_runner_lock_inbox(const char *folder, RfsmError **err)
{
    g_autofree char *path = g_build_filename(folder, "inbox.lock", NULL);
    return rfsm_lock_take(path, true, err);
}

/* The inbox goes with the run's end, so steering that no step has taken is kept in that event. */
static bool end(RfsmRunner *runner, const char *outcome, RfsmError **err)
{
    g_autoptr(RfsmLock) lock = rfsm_runner_lock_inbox(runner->folder, NULL);
    g_autoptr(cJSON) left = rfsm_journal_inbox(runner->journal, runner->run, "steer", err);
    if (!left)
        return false;
    cJSON *data = cJSON_CreateObject();
    rfsm_json_put_text(data, "outcome", outcome);
    if (left->child)
        rfsm_json_put(data, "unheard", g_steal_pointer(&left));
    return rfsm_runner_record(runner, "ended", data, err);
}

static bool advance(RfsmRunner *runner, RfsmError **err)
{
    const RfsmHistory *history = runner->history;
    while (!history->outcome && !history->pending) {
        RfsmDue due = rfsm_machine_due(history->machine);
        cJSON *data = NULL;
        bool ok = false;
        if (due.kind == RFSM_DUE_END) {
            ok = end(runner, due.outcome, err);
        } else if ((data = breakpoint(history))) {
            ok = rfsm_runner_record(runner, "paused", data, err);
        } else if (due.kind == RFSM_DUE_MOVE) {
            ok = enter(runner, &due.move, err);
        } else {
            ok = rfsm_interrupt_check(err) && run_steps(runner, due.steps, err);
        }
        if (!ok)
            return false;
    }
    return true;
}

static bool take_over(RfsmRunner *runner, RfsmError **err)
{
    const RfsmHistory *history = runner->history;
    if (rfsm_history_is_undecided(history) || history->events->len == 1)
        return true;
    cJSON *again = rfsm_machine_due(history->machine).kind == RFSM_DUE_END ? NULL : lapse(history);
    if (!rfsm_runner_record(runner, "resumed", NULL, err)) {
        cJSON_Delete(again);
        return false;
    }
    return !again || rfsm_runner_record(runner, "paused", again, err);
}

static bool obey_stop(RfsmRunner *runner, const cJSON *who, RfsmError **err)
{
    if (runner->history->outcome)
        return true;
    /* A run that has only its end left to record is past stopping. */
    bool late = rfsm_machine_due(runner->history->machine).kind == RFSM_DUE_END;
    return (late || rfsm_runner_record(runner, "stopped", person_data(who), err)) &&
           advance(runner, err);
}

bool rfsm_runner_drive(RfsmRunner *runner, RfsmError **err)
{
    if (runner->history->outcome)
        return true;
    g_autoptr(GAsyncQueue) quit = g_async_queue_new();
    g_autoptr(RfsmError) cause = NULL;
    Ticker ticker = {runner, quit, find_stop(runner)};
    if (!ticker.stop) {
        GThread *thread = g_thread_new("tick", tick, &ticker);
        if (take_over(runner, &cause))
            advance(runner, &cause);
        g_async_queue_push(quit, &ticker);
        g_thread_join(thread);
        if (ticker.stop)
            rfsm_interrupt_clear();
    }
    g_autoptr(cJSON) stop = ticker.stop;
    if (stop)
        return obey_stop(runner, stop, err);
    if (cause && cause->code == RFSM_ERROR_INTERRUPTED)
        rfsm_runner_record(runner, "interrupted", NULL, NULL);
    return !cause || rfsm_error_pass(err, &cause);
}

void rfsm_runner_clear(RfsmRunner *runner)
{
    /* GLib makes a zeroed mutex on first use, and cannot clear one that has had none. */
    g_rec_mutex_locker_free(g_rec_mutex_locker_new(&runner->mutex));
    g_rec_mutex_clear(&runner->mutex);
}
