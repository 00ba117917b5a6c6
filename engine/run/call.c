#include "engine/run/call_private.h"

#include <math.h>

#include "engine/base/interrupt.h"
#include "engine/base/text.h"
#include "engine/workflow/defaults.h"

#define HOLD(call)                                                                                 \
    g_autoptr(GRecMutexLocker) locker G_GNUC_UNUSED = g_rec_mutex_locker_new(&(call)->runner->mutex)

RfsmCall *rfsm_call_new(RfsmRunner *runner, const RfsmStep *step)
{
    RfsmCall *call = g_new(RfsmCall, 1);
    *call = (RfsmCall){runner, step, rfsm_history_key(runner->history, step),
                       rfsm_machine_facts(runner->history->machine)};
    return call;
}

void rfsm_call_free(RfsmCall *call)
{
    rfsm_lock_free(call->inbox);
    g_free(call->key);
    cJSON_Delete(call->facts);
    cJSON_Delete(call->pause);
    rfsm_error_free(call->error);
    g_free(call);
}

const char *rfsm_call_run(const RfsmCall *call)
{
    return call->runner->run;
}

const char *rfsm_call_folder(const RfsmCall *call)
{
    return call->runner->folder;
}

const char *rfsm_call_name(const RfsmCall *call)
{
    return call->step->name;
}

const char *rfsm_call_key(const RfsmCall *call)
{
    return call->key;
}

const cJSON *rfsm_call_plan(const RfsmCall *call)
{
    return call->runner->local_plan ? call->runner->local_plan : call->runner->history->plan;
}

const cJSON *rfsm_call_params(const RfsmCall *call)
{
    return call->step->params;
}

const cJSON *rfsm_call_facts(const RfsmCall *call)
{
    return call->facts;
}

const RfsmHistory *rfsm_call_history(const RfsmCall *call)
{
    return call->runner->history;
}

static const cJSON *first_event(const RfsmCall *call)
{
    HOLD(call);
    return call->runner->history->events->pdata[0];
}

int64_t rfsm_call_sealed_ms(const RfsmCall *call)
{
    return rfsm_json_int(first_event(call), "at", 0);
}

const cJSON *rfsm_call_parent(const RfsmCall *call)
{
    return rfsm_json_get(first_event(call), "data.parent");
}

int rfsm_call_count(const RfsmCall *call, unsigned traits)
{
    HOLD(call);
    return rfsm_history_count(call->runner->history, traits);
}

bool rfsm_call_note(RfsmCall *call, const char *kind, cJSON *note, RfsmError **err)
{
    rfsm_json_put_text(note, "kind", kind);
    rfsm_json_put_text(note, "step", call->key);
    rfsm_json_put_text(note, "name", call->step->name);
    return rfsm_runner_record(call->runner, "noted", note, err);
}

bool rfsm_call_notice(RfsmCall *call, RfsmError **err, const char *format, ...)
{
    g_autofree char *text = RFSM_VFORMAT(format);
    cJSON *note = cJSON_CreateObject();
    rfsm_json_put_text(note, "text", text);
    return rfsm_call_note(call, "notice", note, err);
}

GPtrArray *rfsm_call_notes(const RfsmCall *call, const char *kind, RfsmSpan span)
{
    HOLD(call);
    return rfsm_history_notes(call->runner->history, kind,
                              span == RFSM_SPAN_STEP ? call->key : NULL);
}

const cJSON *rfsm_call_latest(const RfsmCall *call, const char *kind, RfsmSpan span)
{
    g_autoptr(GPtrArray) notes = rfsm_call_notes(call, kind, span);
    return notes->len ? notes->pdata[notes->len - 1] : NULL;
}

static int64_t left_of(const cJSON *plan, const char *limit, int64_t used)
{
    return rfsm_json_get(plan, limit) ? MAX(rfsm_json_int(plan, limit, 0) - used, 0) : INT64_MAX;
}

RfsmAllowance rfsm_call_allowance(const RfsmCall *call)
{
    HOLD(call);
    const RfsmHistory *history = call->runner->history;
    return (RfsmAllowance){
        .tokens = left_of(history->plan, "budget.tokens", history->tokens),
        .cost = fmax(rfsm_json_number(history->plan, "budget.cost", INFINITY) - history->cost, 0),
        .time_ms = left_of(history->plan, "budget.run_timeout", history->worked_ms),
    };
}

cJSON *rfsm_pause_new(const char *step, const char *kind, const char *digest, cJSON *request)
{
    cJSON *pause = cJSON_CreateObject();
    rfsm_json_put_text(pause, "step", step);
    rfsm_json_put_text(pause, "kind", kind);
    rfsm_json_put_text(pause, "digest", digest);
    rfsm_json_put(pause, "request", request);
    return pause;
}

cJSON *rfsm_request_new(const char *message, const char *hint)
{
    cJSON *request = cJSON_CreateObject();
    rfsm_json_put_text(request, "message", message);
    rfsm_json_put_text(request, "hint", hint);
    return request;
}

RfsmEnding rfsm_call_fail(RfsmCall *call, const char *kind)
{
    call->reason = rfsm_failure_name(kind);
    return RFSM_FAILED;
}

static RfsmEnding pause_with(RfsmCall *call, const char *kind, const char *digest, cJSON *request)
{
    cJSON_Delete(call->pause);
    call->pause = rfsm_pause_new(call->key, kind, digest, request);
    return RFSM_PAUSED;
}

RfsmEnding rfsm_call_pause(RfsmCall *call, const char *kind, const char *message, const char *hint)
{
    return pause_with(call, kind, NULL, rfsm_request_new(message, hint));
}

RfsmEnding rfsm_call_decide(RfsmCall *call, const char *kind, const char *digest,
                            const cJSON *request, bool *granted)
{
    HOLD(call);
    const cJSON *answer = rfsm_history_answer(call->runner->history, call->key);
    if (!rfsm_json_is(answer, "digest", digest))
        return pause_with(call, kind, digest, rfsm_json_copy(request));
    *granted = rfsm_json_true(answer, "granted");
    return RFSM_REPORTED;
}

/* Journals a live question, and gives its digest. The last hash makes that unique, so that an
 * answer cannot serve twice. */
static char *put_question(RfsmCall *call, const char *kind, const cJSON *request, RfsmError **err)
{
    HOLD(call);
    g_autoptr(cJSON) matter = cJSON_CreateObject();
    rfsm_json_put_copy(matter, "request", request);
    rfsm_json_put_text(matter, "after",
                       rfsm_json_text(rfsm_history_last(call->runner->history, NULL), "hash"));
    g_autofree char *digest = rfsm_json_digest(matter);
    cJSON *shown = rfsm_json_copy(request);
    call->runner->mask(shown, true);
    cJSON *pause = rfsm_pause_new(call->key, kind, digest, shown);
    rfsm_json_put_bool(pause, "live", true);
    return rfsm_runner_record(call->runner, "paused", pause, err) ? g_steal_pointer(&digest) : NULL;
}

bool rfsm_call_await(RfsmCall *call, const char *kind, const cJSON *request, int64_t timeout_ms,
                     bool *granted, RfsmError **err)
{
    /* A run has one question at a time, however many steps are running. */
    static GMutex asking;
    g_autoptr(GMutexLocker) turn = g_mutex_locker_new(&asking);
    RfsmRunner *runner = call->runner;
    g_autofree char *digest = put_question(call, kind, request, err);
    if (!digest)
        return false;
    *granted = false;
    for (int64_t end = g_get_monotonic_time() + 1000 * timeout_ms; g_get_monotonic_time() < end;) {
        g_autoptr(cJSON) answers = rfsm_journal_inbox(runner->journal, runner->run, "answer", err);
        RFSM_JSON_EACH (answer, answers) {
            if (rfsm_json_is(answer, "digest", digest)) {
                *granted = rfsm_json_true(answer, "granted");
                return rfsm_runner_answer(runner, *granted, answer, err);
            }
        }
        if (!answers || !rfsm_interrupt_sleep(50, err))
            return false;
    }
    g_autoptr(cJSON) nobody = cJSON_CreateObject();
    rfsm_json_put_text(nobody, "channel", "timeout");
    return rfsm_runner_answer(runner, false, nobody, err);
}

static bool was_collected(const RfsmCall *call, int64_t id)
{
    return rfsm_json_int(rfsm_call_latest(call, "steer", RFSM_SPAN_RUN), "id", 0) >= id;
}

bool rfsm_call_collect(RfsmCall *call, RfsmError **err)
{
    HOLD(call);
    RfsmJournal *journal = call->runner->journal;
    g_autoptr(cJSON) messages = rfsm_journal_inbox(journal, call->runner->run, "steer", err);
    RFSM_JSON_EACH (message, messages) {
        /* Noted before it is discarded: a crash between the two neither loses nor repeats it. */
        int64_t id = rfsm_json_int(message, "id", 0);
        if (!was_collected(call, id) &&
            !rfsm_call_note(call, "steer", rfsm_json_copy(message), err))
            return false;
        if (!rfsm_journal_discard(journal, id, err))
            return false;
    }
    return messages != NULL;
}

bool rfsm_call_close_inbox(RfsmCall *call, RfsmError **err)
{
    return (call->inbox = rfsm_runner_lock_inbox(call->runner->folder, err)) &&
           rfsm_call_collect(call, err);
}

void rfsm_call_open_inbox(RfsmCall *call)
{
    g_clear_pointer(&call->inbox, rfsm_lock_free);
}

void rfsm_call_progress(RfsmCall *call, const char *format, ...)
{
    const RfsmRunner *runner = call->runner;
    if (!runner->watcher.progress)
        return;
    g_autofree char *text = RFSM_VFORMAT(format);
    g_autoptr(cJSON) masked = cJSON_CreateString(text);
    runner->mask(masked, true);
    g_autofree char *line = rfsm_text_line(masked->valuestring, 200);
    HOLD(call);
    runner->watcher.progress(line, runner->watcher.user);
}
