#include "engine/run/runner.h"

#include <signal.h>

#include "engine/base/interrupt.h"
#include "engine/run/call_private.h"
#include "engine/workflow/defaults.h"

enum { TICK_MS = 150, SUSPENSION_US = 30 * G_USEC_PER_SEC };

/* Of the two clocks, only the wall clock runs on while the machine is suspended. */
static bool was_suspended(RfsmRunner *runner)
{
    int64_t before = runner->skew_us;
    runner->skew_us = g_get_real_time() - g_get_monotonic_time();
    return before && runner->skew_us - before > SUSPENSION_US;
}

const RfsmEvent *rfsm_runner_record(RfsmRunner *runner, RfsmEventType type, const void *data,
                                    RfsmError **err)
{
    const RfsmField *form =
        type == RFSM_EVENT_NOTED ? ((const RfsmNote *)data)->form : &rfsm_event_types[type];
    g_autoptr(cJSON) details = data ? rfsm_table_write(form, data) : cJSON_CreateObject();
    if (type == RFSM_EVENT_SEALED || type == RFSM_EVENT_RESUMED)
        rfsm_json_put_text(details, "rfsm", RFSM_VERSION);
    /* The other types hold only the plan, facts, and what follows from them. */
    if (type == RFSM_EVENT_NOTED || type == RFSM_EVENT_FAILED || type == RFSM_EVENT_PAUSED)
        rfsm_table_mask(form, details, runner->mask);
    g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&runner->mutex);
    RfsmHistory *history = runner->history;
    if (runner->broken)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_STORAGE,
                                   "`rfsm resume` goes on from the last event",
                                   "the journal could not be written"));
    /* The time before a resume is not work, so a night with the lid shut spends no budget. */
    if (was_suspended(runner) && !history->pending &&
        !rfsm_runner_record(runner, RFSM_EVENT_RESUMED, NULL, err))
        return NULL;
    if (!rfsm_history_add(
            history, rfsm_event_new(runner->run, history->last, type, g_steal_pointer(&details)),
            err))
        return NULL;
    /* Nothing acts on these until a `started`, `paused` or `ended` takes them to the disk. */
    const RfsmEvent *event = history->last;
    bool passing = event->sealed || event->entered || event->reported || type == RFSM_EVENT_RESUMED;
    runner->broken =
        !(passing ? rfsm_journal_jot : rfsm_journal_append)(runner->journal, event->json, err);
    if (!runner->broken && runner->watcher.event)
        runner->watcher.event(history, event, runner->watcher.user);
    return runner->broken ? NULL : event;
}

bool rfsm_runner_answer(RfsmRunner *runner, RfsmAnswered answer, RfsmError **err)
{
    g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&runner->mutex);
    const RfsmPaused *pending = runner->history->pending;
    answer.step = pending ? pending->step : NULL;
    answer.digest = pending ? pending->digest : NULL;
    return rfsm_runner_record(runner, RFSM_EVENT_ANSWERED, &answer, err);
}

static bool enter(RfsmRunner *runner, const RfsmMove *move, RfsmError **err)
{
    RfsmMachine *machine = runner->history->machine;
    g_autoptr(cJSON) because = rfsm_machine_explain(machine);
    RfsmEntered entered = {
        move->to, rfsm_machine_state(machine), move->row, move->reason, move->guard, because};
    return rfsm_runner_record(runner, RFSM_EVENT_ENTERED, &entered, err);
}

static bool record_step(const RfsmCall *call, RfsmEventType type, const cJSON *facts,
                        RfsmError **err)
{
    RfsmStepEvent data = {call->key, call->step->action->name, call->step->name, facts,
                          .reason = call->reason};
    if (type == RFSM_EVENT_FAILED)
        data.error = rfsm_stored_error(call->error);
    return rfsm_runner_record(call->runner, type, &data, err);
}

static bool report(const RfsmCall *call, cJSON *facts, RfsmError **err)
{
    g_autoptr(GRecMutexLocker) locker = g_rec_mutex_locker_new(&call->runner->mutex);
    const RfsmHistory *history = call->runner->history;
    rfsm_history_derive(history, call->step, call->key, history->count, facts);
    return record_step(call, RFSM_EVENT_REPORTED, facts, err);
}

static void *perform(void *argument)
{
    RfsmCall *call = argument;
    g_autoptr(cJSON) facts = cJSON_CreateObject();
    call->ending = call->step->action->run(call, facts, &call->error);
    if (call->ending == RFSM_REPORTED) {
        g_clear_pointer(&call->error, rfsm_error_free);
        if (!report(call, facts, &call->error))
            call->ending = RFSM_FAILED;
    }
    if (call->ending == RFSM_FAILED && !call->error)
        rfsm_fail(&call->error, RFSM_ERROR_INTERNAL, NULL, "'%s' failed", call->step->name);
    if (call->ending != RFSM_PAUSED) /* a step beside it may be waiting to close it too */
        rfsm_call_open_inbox(call);
    /* Programs have many ways to fail on a full disk, and most do not name it. */
    RfsmError *full = NULL;
    if (call->ending == RFSM_FAILED && call->error->code != RFSM_ERROR_INTERRUPTED &&
        call->error->code != RFSM_ERROR_STORAGE &&
        !rfsm_file_check_room(call->runner->folder, call->error->message, &full)) {
        rfsm_error_free(call->error);
        call->error = full;
    }
    if (call->ending == RFSM_FAILED && call->error->code == RFSM_ERROR_UNAVAILABLE) {
        call->ending =
            rfsm_call_pause(call, "unavailable", call->error->message, call->error->hint);
        call->pause.passing = call->error->passing;
    }
    return NULL;
}

/* Journals the worst ending among steps that ran side by side. What went wrong around a step,
 * and not in it, is no failure of the step: that is repeated on resume. */
static bool settle(RfsmRunner *runner, RfsmCall *const *calls, RfsmError **err)
{
    RfsmCall *failed = NULL, *paused = NULL;
    for (size_t i = RFSM_COUNT(calls); i-- > 0;) {
        RfsmCall *call = calls[i];
        if (call->ending == RFSM_PAUSED)
            paused = call;
        if (call->ending != RFSM_FAILED)
            continue;
        if (!rfsm_interrupt_check(err) || call->error->code == RFSM_ERROR_STORAGE)
            return rfsm_error_pass(err, &call->error);
        failed = call;
    }
    if (failed)
        return record_step(failed, RFSM_EVENT_FAILED, NULL, err);
    const RfsmSleeper *sleeper = &runner->sleeper;
    if (paused && paused->pause.passing && sleeper->choose)
        paused->pause.wakes_at = sleeper->choose(runner->history, &paused->pause, sleeper->user);
    return !paused || rfsm_runner_record(runner, RFSM_EVENT_PAUSED, &paused->pause, err);
}

static bool run_steps(RfsmRunner *runner, const RfsmStep *const *steps, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmCall *const *calls = RFSM_EMPTY;
    RFSM_EACH (step, steps)
        RFSM_APPEND(pool, calls, RFSM_KEEP(pool, rfsm_call_new(runner, step), rfsm_call_free));
    RFSM_EACH (call, calls)
        if (!rfsm_history_has_begun(runner->history, call->key) &&
            !record_step(call, RFSM_EVENT_STARTED, NULL, err))
            return false;
    RFSM_EACH (call, calls + 1)
        call->thread = g_thread_new("step", perform, call);
    perform(calls[0]);
    RFSM_EACH (call, calls + 1)
        g_thread_join(call->thread);
    return settle(runner, calls, err);
}

/* A pause of the run's own, which no step hears of. */
static bool pause_run(RfsmRunner *runner, const char *kind, const char *digest, const char *message,
                      RfsmError **err)
{
    return rfsm_runner_record(runner, RFSM_EVENT_PAUSED,
                              &(RfsmPaused){NULL, kind, digest, {message, {true}}}, err);
}

/* Whether this is the moment for the pause that the plan's `until` asks for. */
static bool is_at_breakpoint(const RfsmHistory *history)
{
    const char *until = history->terms->until;
    if (!until || g_strcmp0(until, rfsm_machine_state(history->machine)) != 0)
        return false;
    RFSM_EACH (event, history->events)
        if (event->paused && g_str_equal(event->paused->kind, "until"))
            return false;
    return true;
}

static bool has_lapsed(const RfsmHistory *history)
{
    int64_t expiry_ms = rfsm_history_expiry(history);
    return expiry_ms && g_get_real_time() / 1000 >= expiry_ms;
}

static bool ask_anew(RfsmRunner *runner, RfsmError **err)
{
    const RfsmHistory *history = runner->history;
    g_autofree char *age = rfsm_approval_text(history->terms->workflow);
    g_autofree char *message =
        g_strdup_printf("The approval is more than %s old. The work so far is kept.", age);
    return pause_run(runner, "approval", history->digest, message, err);
}

/* A second thread looks at the inbox and the clock while the first is inside an action. */
typedef struct Ticker {
    RfsmRunner *runner;
    GAsyncQueue *quit;
    const RfsmPerson *stop; /* who asked for it */
} Ticker;

static const RfsmPerson *find_stop(const RfsmRunner *runner)
{
    g_autoptr(RfsmPool) look = rfsm_pool_new();
    const RfsmPerson *const *stops =
        RFSM_INBOX(look, runner->journal, runner->run, "stop", RfsmPerson, NULL);
    return stops ? RFSM_CLONE(runner->history->pool, RfsmPerson, *stops) : NULL;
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
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmSteer *const *left =
        RFSM_INBOX(pool, runner->journal, runner->run, "steer", RfsmSteer, err);
    return left && rfsm_runner_record(runner, RFSM_EVENT_ENDED,
                                      &(RfsmEnded){outcome, *left ? left : NULL}, err);
}

/* Once it has `lapsed`, the run may move and end, but begin no step. */
static bool advance(RfsmRunner *runner, bool lapsed, RfsmError **err)
{
    const RfsmHistory *history = runner->history;
    while (!history->outcome && !history->pending) {
        RfsmDue due = rfsm_machine_due(history->machine);
        bool ok = false;
        if (due.kind == RFSM_DUE_END) {
            ok = end(runner, due.outcome, err);
        } else if (is_at_breakpoint(history)) {
            g_autofree char *message =
                g_strdup_printf("Paused in '%s', as --until asked.", history->terms->until);
            ok = pause_run(runner, "until", NULL, message, err);
        } else if (due.kind == RFSM_DUE_MOVE) {
            ok = enter(runner, &due.move, err);
        } else if (lapsed) {
            ok = ask_anew(runner, err);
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
    if (rfsm_history_is_undecided(history) || history->count == 1)
        return advance(runner, false, err);
    RfsmDue due = rfsm_machine_due(history->machine);
    bool lapsed = has_lapsed(history);
    /* A no needs no approval, where the step that hears it does nothing else. */
    bool declined = history->last->answered && !history->last->answered->granted && due.steps &&
                    !due.steps[1] && !due.steps[0]->action->shape.writes;
    return rfsm_runner_record(runner, RFSM_EVENT_RESUMED, NULL, err) &&
           (!lapsed || !declined || run_steps(runner, due.steps, err)) &&
           advance(runner, lapsed, err);
}

/* Each waking is a resume. */
static bool see_through(RfsmRunner *runner, RfsmError **err)
{
    while (take_over(runner, err)) {
        const RfsmPaused *pending = runner->history->pending;
        if (!pending || !pending->wakes_at || !runner->sleeper.sleep)
            return true;
        if (!runner->sleeper.sleep(pending->wakes_at, runner->sleeper.user, err))
            break;
    }
    return false;
}

static bool obey_stop(RfsmRunner *runner, const RfsmPerson *who, RfsmError **err)
{
    if (runner->history->outcome)
        return true;
    /* A run that has only its end left to record is past stopping. */
    bool late = rfsm_machine_due(runner->history->machine).kind == RFSM_DUE_END;
    return (late || rfsm_runner_record(runner, RFSM_EVENT_STOPPED, who, err)) &&
           advance(runner, false, err);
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
        see_through(runner, &cause);
        g_async_queue_push(quit, &ticker);
        g_thread_join(thread);
        if (ticker.stop)
            rfsm_interrupt_clear();
    }
    if (ticker.stop)
        return obey_stop(runner, ticker.stop, err);
    const RfsmPaused *pending = runner->history->pending;
    if (cause && cause->code == RFSM_ERROR_INTERRUPTED && (!pending || pending->live))
        rfsm_runner_record(runner, RFSM_EVENT_INTERRUPTED, NULL, NULL);
    return !cause || rfsm_error_pass(err, &cause);
}

void rfsm_runner_clear(RfsmRunner *runner)
{
    /* GLib makes a zeroed mutex on first use, and cannot clear one that has had none. */
    g_rec_mutex_locker_free(g_rec_mutex_locker_new(&runner->mutex));
    g_rec_mutex_clear(&runner->mutex);
}
