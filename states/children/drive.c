/* rfsm_children_drive() of states/children/children.h. A person deals only with the parent: what a
 * child asks is asked there, and the answer is in both logs. */

#include <string.h>

#include "engine/base/interrupt.h"
#include "states/agents/remarks.h"
#include "states/agents/step_agents.h"
#include "states/children/children.h"

enum { GLANCE_US = 100 * 1000 };

/* A child, while its process runs. */
typedef struct Driver {
    RfsmCall *call;
    RfsmChildRun *child;
    const char *run, *name;
    GAsyncQueue *done;
    GThread *thread;
    RfsmError *error;
    const char *relayed; /* the digest of the last live question that was put to the person */
} Driver;

static bool waits_for(const RfsmHistory *history, const char *kind)
{
    return history->pending && g_str_equal(history->pending->kind, kind);
}

static RfsmQuestion question_of(RfsmCall *call, const RfsmChildRun *child)
{
    RfsmQuestion question = child->history->pending->request;
    question.message = rfsm_pool_printf(rfsm_call_pool(call), "Child run %s (%s): %s",
                                        child->note->run, child->note->title, question.message);
    return question;
}

/* Words are an answer only for the child whose question the person was shown. */
static RfsmSteer relay(RfsmCall *call, const RfsmChildRun *child, const RfsmSteer *steer)
{
    bool own = waits_for(child->history, "question") &&
               rfsm_same(steer->answers, question_of(call, child).message);
    return (RfsmSteer){.text = steer->text,
                       .unasked = {true, !own},
                       .who = steer->who,
                       .answers = own ? child->history->pending->request.message : steer->answers};
}

static bool hand_on_steering(RfsmCall *call, RfsmChildRun *const *children, RfsmError **err)
{
    if (!rfsm_call_collect(call, err))
        return false;
    const RfsmSteer *const *steers = rfsm_call_record(call)->steers;
    int64_t count = (int64_t)RFSM_COUNT(steers);
    RFSM_EACH (child, children) {
        if (child->history->outcome || child->note->heard >= count)
            continue;
        for (int64_t i = child->note->heard; i < count; i++) {
            const RfsmSteer steer = relay(call, child, steers[i]);
            /* Words that came with a decision have gone on with that. */
            if (!steers[i]->question &&
                !rfsm_call_nursery(call)->steer(child->note->run, &steer, err))
                return false;
        }
        if (!rfsm_children_note(call, child, count, err))
            return false;
    }
    return true;
}

static RfsmPerson find_approver(RfsmCall *call)
{
    const RfsmHistory *history = rfsm_call_record(call)->history;
    RfsmPerson who = {.channel = RFSM_CHANNEL_PARENT};
    RFSM_EACH (event, history->events)
        if (event->answered && g_str_equal(event->answered->digest, history->digest))
            who.by = event->answered->who.by;
    return who;
}

/* RFSM_PAUSED if the child waits for a decision that the person has still to make. */
static RfsmEnding hand_on_decision(RfsmCall *call, RfsmChildRun *child, RfsmError **err)
{
    RfsmHistory *history = child->history;
    if (!rfsm_history_is_undecided(history))
        return RFSM_REPORTED;
    RfsmAnswered answer = {.granted = true, .who = find_approver(call)};
    if (!rfsm_history_waits_on_card(history)) {
        const RfsmQuestion question = question_of(call, child);
        RfsmEnding ending = rfsm_call_decide(call, history->pending->kind, history->pending->digest,
                                             &question, &answer, err);
        if (ending != RFSM_REPORTED)
            return ending;
    }
    const RfsmNursery *nursery = rfsm_call_nursery(call);
    return nursery->answer(history, answer, err) && nursery->refresh(history, err) ? RFSM_REPORTED
                                                                                   : RFSM_FAILED;
}

/* A question that an agent puts in mid-call. */
static bool relay_live(Driver *driver, RfsmError **err)
{
    RfsmCall *call = driver->call;
    const RfsmHistory *history = driver->child->history;
    const RfsmPaused *pending = history->pending;
    if (!pending || !pending->live || rfsm_same(driver->relayed, pending->digest))
        return true;
    driver->relayed = pending->digest;
    const RfsmStep *step = rfsm_history_last(history, RFSM_EVENT_PAUSED)->step;
    const RfsmAgent *agent = rfsm_step_agent(rfsm_call_pool(call), history->plan, step->params,
                                             step->action->shape.writes, NULL);
    const RfsmQuestion question = question_of(call, driver->child);
    RfsmAnswered answer = {0};
    int64_t timeout_ms = agent && agent->approval_timeout.known ? agent->approval_timeout.value
                                                                : RFSM_APPROVAL_TIMEOUT_MS;
    return rfsm_call_await(call, pending->kind, &question, timeout_ms, &answer, err) &&
           rfsm_call_nursery(call)->answer(history, answer, err);
}

static void tell(const char *line, void *user)
{
    const Driver *driver = user;
    rfsm_remarks_add(rfsm_call_folder(driver->call), driver->name, line);
    rfsm_call_progress(driver->call, "%s: %s", driver->name, line + strspn(line, " "));
}

static void *drive_one(void *data)
{
    Driver *driver = data;
    rfsm_call_nursery(driver->call)->drive(driver->run, tell, driver, &driver->error);
    g_async_queue_push(driver->done, driver);
    return NULL;
}

static bool look_in(RfsmCall *call, RfsmChildRun *const *children, Driver *const *drivers,
                    RfsmError **err)
{
    RFSM_EACH (driver, drivers)
        if (!rfsm_call_nursery(call)->refresh(driver->child->history, err) ||
            !relay_live(driver, err))
            return false;
    return hand_on_steering(call, children, err);
}

/* Whatever goes wrong, every process is waited for, and what it has spent is noted. */
static bool run_drivers(RfsmCall *call, RfsmChildRun *const *children, Driver *const *drivers,
                        RfsmError **err)
{
    g_autoptr(GAsyncQueue) done = g_async_queue_new();
    g_autoptr(RfsmError) cause = NULL;
    RFSM_EACH (driver, drivers) {
        /* One that was put before a crash has died with its process. */
        const RfsmPaused *pending = driver->child->history->pending;
        driver->relayed = pending ? pending->digest : NULL;
        driver->done = done;
        driver->thread = g_thread_new("child", drive_one, driver);
    }
    for (size_t running = RFSM_COUNT(drivers); running;) {
        Driver *driver = g_async_queue_timeout_pop(done, GLANCE_US);
        if (!driver) {
            if (!cause)
                look_in(call, children, drivers, &cause);
            continue;
        }
        running--;
        g_thread_join(driver->thread);
        RfsmChildRun *child = driver->child;
        RfsmError **first = cause ? NULL : &cause;
        if (rfsm_call_nursery(call)->refresh(child->history, first) &&
            rfsm_children_note(call, child, child->note->heard, first) && driver->error)
            rfsm_error_pass(first, &driver->error);
        rfsm_error_free(driver->error);
    }
    return !cause || rfsm_error_pass(err, &cause);
}

static RfsmEnding wait_with(RfsmCall *call, RfsmChildRun *child, RfsmError **err)
{
    const RfsmPaused *pending = child->history->pending;
    RfsmPool *pool = rfsm_call_pool(call);
    if (!pending || pending->live)
        return rfsm_call_pause(
            call, "child",
            rfsm_pool_printf(pool, "Child run %s was interrupted.", child->note->run),
            "resume to go on");
    if (pending->digest)
        return hand_on_decision(call, child, err);
    const RfsmQuestion question = question_of(call, child);
    const char *hint =
        waits_for(child->history, "question")
            ? rfsm_pool_printf(pool, "answer with: rfsm steer %s TEXT", rfsm_call_run(call))
            : rfsm_pool_printf(pool, "%s. To go on without it, first: rfsm stop %s",
                               rfsm_or(question.hint.value, "resume to go on"), child->note->run);
    return pending->passing ? rfsm_call_pause_awhile(call, pending->kind, question.message, hint,
                                                     pending->resets_at)
                            : rfsm_call_pause(call, pending->kind, question.message, hint);
}

RfsmEnding rfsm_children_drive(RfsmCall *call, RfsmChildRun *const *children, RfsmError **err)
{
    RfsmPool *pool = rfsm_call_pool(call);
    if (!hand_on_steering(call, children, err))
        return RFSM_FAILED;
    Driver *const *drivers = NULL;
    RFSM_EACH (child, children) {
        if (child->history->outcome)
            continue;
        RfsmEnding ending = hand_on_decision(call, child, err);
        if (ending == RFSM_FAILED)
            return ending;
        const char *name =
            rfsm_pool_printf(pool, "%s %d", rfsm_call_name(call), (int)child->note->index + 1);
        if (ending == RFSM_REPORTED)
            RFSM_APPEND(pool, drivers, RFSM_NEW(pool, Driver, call, child, child->note->run, name));
    }
    if (drivers && !(run_drivers(call, children, drivers, err) && rfsm_interrupt_check(err)))
        return RFSM_FAILED;
    RFSM_EACH (child, children) {
        RfsmEnding ending = child->history->outcome ? RFSM_REPORTED : wait_with(call, child, err);
        if (!child->history->outcome)
            return ending == RFSM_REPORTED ? rfsm_children_drive(call, children, err) : ending;
    }
    return RFSM_REPORTED;
}
