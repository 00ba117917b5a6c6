#include "engine/run/call_private.h"

#include <math.h>
#include <string.h>

#include "engine/base/interrupt.h"
#include "engine/base/text.h"
#include "engine/workflow/defaults.h"

#define HOLD(call)                                                                                 \
    g_autoptr(GRecMutexLocker) locker G_GNUC_UNUSED = g_rec_mutex_locker_new(&(call)->runner->mutex)

static cJSON *gather_facts(const RfsmHistory *history, const RfsmStep *step)
{
    cJSON *facts = rfsm_machine_facts(history->machine);
    const char *as = rfsm_json_text(step->params, "as");
    for (int64_t i = history->count; as && !rfsm_json_get(facts, as) && i-- > 0;) {
        const RfsmStepEvent *reported = history->events[i]->reported;
        if (reported && g_str_equal(reported->name, as))
            rfsm_json_put_copy(facts, as, reported->facts);
    }
    return facts;
}

RfsmCall *rfsm_call_new(RfsmRunner *runner, const RfsmStep *step)
{
    RfsmPool *pool = rfsm_pool_new();
    return RFSM_NEW(pool, RfsmCall, runner, step, pool,
                    rfsm_pool_text(pool, rfsm_history_key(runner->history, step)),
                    rfsm_pool_json(pool, gather_facts(runner->history, step)));
}

void rfsm_call_free(RfsmCall *call)
{
    rfsm_lock_free(call->inbox);
    rfsm_error_free(call->error);
    rfsm_pool_free(call->pool);
}

RfsmCall *rfsm_call_aside(RfsmPool *pool, const RfsmAside *aside)
{
    static const RfsmStep step = {.name = "aside"};
    RfsmRunner *runner = RFSM_NEW(pool, RfsmRunner, aside->history->run, aside->folder,
                                  .history = (RfsmHistory *)aside->history, .mask = aside->mask,
                                  .watcher.progress = aside->progress);
    return RFSM_NEW(pool, RfsmCall, RFSM_KEEP(pool, runner, rfsm_runner_clear), &step, pool,
                    "aside.1.1", .deadline_ms = g_get_monotonic_time() / 1000 + aside->time_ms);
}

bool rfsm_call_is_aside(const RfsmCall *call)
{
    return !call->runner->journal;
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

/* A key is a state, a visit and a place, with dots between them. */
static bool is_of_state(const RfsmCall *call, const RfsmNote *note)
{
    return strncmp(note->step, call->key, strcspn(call->key, ".") + 1) == 0;
}

bool rfsm_call_is_author(const RfsmCall *call, const RfsmNote *note)
{
    return is_of_state(call, note) && g_str_has_suffix(note->step, strrchr(call->key, '.'));
}

bool rfsm_call_is_beside(const RfsmCall *call, const RfsmNote *note)
{
    HOLD(call);
    const RfsmStep *other = call->runner->history->events[note->seq - 1]->step;
    return is_of_state(call, note) && other && other->group == call->step->group;
}

const RfsmPlan *rfsm_call_plan(const RfsmCall *call)
{
    return call->runner->history->plan;
}

const cJSON *rfsm_call_params(const RfsmCall *call)
{
    return call->step->params;
}

const cJSON *rfsm_call_facts(const RfsmCall *call)
{
    return call->facts;
}

const RfsmEvent *rfsm_call_sealed(const RfsmCall *call)
{
    HOLD(call);
    return call->runner->history->events[0];
}

RfsmLink rfsm_call_link(const RfsmCall *call, const RfsmNote *note)
{
    HOLD(call);
    return (RfsmLink){call->runner->run, call->runner->history->events[note->seq - 1]->hash};
}

int64_t rfsm_call_time_of(const RfsmCall *call, const RfsmNote *note)
{
    HOLD(call);
    return call->runner->history->events[note->seq - 1]->at;
}

const RfsmStep *rfsm_call_step(const RfsmCall *call)
{
    return call->step;
}

const RfsmNursery *rfsm_call_nursery(const RfsmCall *call)
{
    return call->runner->nursery;
}

RfsmPool *rfsm_call_pool(const RfsmCall *call)
{
    return call->pool;
}

const RfsmRecord *rfsm_call_record(RfsmCall *call)
{
    HOLD(call);
    const RfsmHistory *history = call->runner->history;
    if (call->folded != history->count)
        call->record = history->vocabulary->fold(call->pool, history);
    call->folded = history->count;
    return call->record;
}

const void *rfsm_call_note(RfsmCall *call, const RfsmField *kind, const void *value,
                           RfsmError **err)
{
    RfsmNote *note = rfsm_pool_keep(call->pool, g_memdup2(value, kind->size), g_free);
    *note = (RfsmNote){kind->name, call->key, call->step->name, kind};
    if (rfsm_call_is_aside(call)) {
        RfsmNote *copy = rfsm_table_clone(call->pool, kind, note);
        *copy = *note;
        RFSM_APPEND(call->pool, call->notes, copy);
        return copy;
    }
    const RfsmEvent *event = rfsm_runner_record(call->runner, RFSM_EVENT_NOTED, note, err);
    return event ? event->note : NULL;
}

bool rfsm_call_notice(RfsmCall *call, RfsmError **err, const char *format, ...)
{
    g_autofree char *text = RFSM_VFORMAT(format);
    return RFSM_CALL_NOTE(call, RfsmNotice, &(RfsmNotice){.text = text}, err);
}

const void *rfsm_call_notes(const RfsmCall *call, const RfsmField *kind)
{
    HOLD(call);
    const RfsmNote *const *notes = NULL;
    RFSM_EACH (event, call->runner->history->events)
        if (rfsm_note_as(event->note, kind) && g_str_equal(event->note->step, call->key))
            RFSM_APPEND(call->pool, notes, event->note);
    RFSM_EACH (note, call->notes)
        if (rfsm_note_as(note, kind))
            RFSM_APPEND(call->pool, notes, note);
    return (const void *)notes;
}

static int64_t left_of(RfsmMaybeInt limit, int64_t used)
{
    return limit.known ? MAX(limit.value - used, 0) : INT64_MAX;
}

RfsmAllowance rfsm_call_allowance(const RfsmCall *call)
{
    HOLD(call);
    const RfsmHistory *history = call->runner->history;
    if (rfsm_call_is_aside(call))
        return (RfsmAllowance){.time_ms =
                                   MAX(call->deadline_ms - g_get_monotonic_time() / 1000, 0)};
    return (RfsmAllowance){
        .tokens = left_of(history->terms->budget.tokens, history->tokens),
        .cost = fmax(RFSM_OR(history->terms->budget.cost, INFINITY) - history->cost, 0),
        .time_ms = left_of(history->terms->budget.run_timeout, history->worked_ms),
    };
}

RfsmEnding rfsm_call_fail(RfsmCall *call, const char *kind)
{
    call->reason = rfsm_failure_name(kind);
    return RFSM_FAILED;
}

static RfsmEnding pause_with(RfsmCall *call, const char *kind, const char *digest,
                             const RfsmQuestion *question)
{
    call->pause = (RfsmPaused){call->key, kind, rfsm_pool_text(call->pool, g_strdup(digest)),
                               *RFSM_CLONE(call->pool, RfsmQuestion, question)};
    return RFSM_PAUSED;
}

RfsmEnding rfsm_call_pause(RfsmCall *call, const char *kind, const char *message, const char *hint)
{
    return pause_with(call, kind, NULL, &(RfsmQuestion){message, {true, hint}});
}

RfsmEnding rfsm_call_pause_awhile(RfsmCall *call, const char *kind, const char *message,
                                  const char *hint, int64_t resets_at)
{
    RfsmEnding ending = rfsm_call_pause(call, kind, message, hint);
    call->pause.passing = true;
    call->pause.resets_at = resets_at;
    return ending;
}

static bool note_words(RfsmCall *call, const RfsmAnswered *answer, const char *question,
                       RfsmError **err)
{
    if (!answer->note)
        return true;
    RFSM_EACH (noted, RFSM_CALL_NOTES(call, RfsmSteer))
        if (noted->question && g_str_equal(noted->text, answer->note))
            return true;
    const RfsmSteer words = {
        .text = answer->note, .who = answer->who, .question = question, .granted = answer->granted};
    return RFSM_CALL_NOTE(call, RfsmSteer, &words, err);
}

RfsmEnding rfsm_call_decide(RfsmCall *call, const char *kind, const char *digest,
                            const RfsmQuestion *question, RfsmAnswered *answer, RfsmError **err)
{
    HOLD(call);
    if (!digest) {
        g_autoptr(cJSON) json = RFSM_WRITE(RfsmQuestion, question);
        digest = rfsm_pool_text(call->pool, rfsm_json_digest(json));
    }
    const RfsmAnswered *given = rfsm_history_answer(call->runner->history, call->key);
    if (!given || !g_str_equal(given->digest, digest))
        return pause_with(call, kind, digest, question);
    *answer = *given;
    return note_words(call, given, question->message, err) ? RFSM_REPORTED : RFSM_FAILED;
}

void rfsm_call_report_answer(const RfsmCall *call, cJSON *facts)
{
    HOLD(call);
    rfsm_answer_report(rfsm_history_answer(call->runner->history, call->key), facts);
}

/* Journals a live question, and gives its digest. The last hash makes that unique, so that an
 * answer cannot serve twice. */
static const char *put_question(RfsmCall *call, const char *kind, const RfsmQuestion *question,
                                RfsmError **err)
{
    HOLD(call);
    g_autoptr(cJSON) matter = cJSON_CreateObject();
    rfsm_json_put(matter, "request", RFSM_WRITE(RfsmQuestion, question));
    rfsm_json_put_text(matter, "after", call->runner->history->last->hash);
    RfsmPaused pause = {call->key, kind, rfsm_pool_text(call->pool, rfsm_json_digest(matter)),
                        *question, .live = true};
    pause.request.items = RFSM_EMPTY;
    RFSM_EACH (item, question->items)
        RFSM_APPEND(call->pool, pause.request.items,
                    rfsm_pool_text(call->pool, call->runner->mask(item, true)));
    return rfsm_runner_record(call->runner, RFSM_EVENT_PAUSED, &pause, err) ? pause.digest : NULL;
}

bool rfsm_call_await(RfsmCall *call, const char *kind, const RfsmQuestion *question,
                     int64_t timeout_ms, RfsmAnswered *answer, RfsmError **err)
{
    /* A run has one question at a time, however many steps are running. */
    static GMutex asking;
    g_autoptr(GMutexLocker) turn = g_mutex_locker_new(&asking);
    RfsmRunner *runner = call->runner;
    const char *digest = put_question(call, kind, question, err);
    if (!digest)
        return false;
    *answer = (RfsmAnswered){.who.channel = "timeout"};
    for (int64_t end = g_get_monotonic_time() + 1000 * timeout_ms; g_get_monotonic_time() < end;) {
        g_autoptr(RfsmPool) pool = rfsm_pool_new();
        const RfsmAnswered *const *answers =
            RFSM_INBOX(pool, runner->journal, runner->run, "answer", RfsmAnswered, err);
        RFSM_EACH (given, answers) {
            if (g_str_equal(given->digest, digest)) {
                *answer = *RFSM_CLONE(call->pool, RfsmAnswered, given);
                return rfsm_runner_answer(runner, *answer, err) &&
                       note_words(call, answer, question->message, err);
            }
        }
        if (!answers || !rfsm_interrupt_sleep(50, err))
            return false;
    }
    return rfsm_runner_answer(runner, *answer, err);
}

static bool was_collected(const RfsmHistory *history, int64_t id)
{
    for (int64_t i = history->count; i-- > 0;) {
        const RfsmSteer *steer = RFSM_NOTE_AS(RfsmSteer, history->events[i]->note);
        if (steer && !steer->question)
            return steer->id >= id;
    }
    return false;
}

bool rfsm_call_collect(RfsmCall *call, RfsmError **err)
{
    HOLD(call);
    RfsmRunner *runner = call->runner;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmSteer *const *messages =
        RFSM_INBOX(pool, runner->journal, runner->run, "steer", RfsmSteer, err);
    /* Noted before it is discarded: a crash between the two neither loses nor repeats it. */
    RFSM_EACH (message, messages)
        if (!(was_collected(runner->history, message->id) ||
              RFSM_CALL_NOTE(call, RfsmSteer, message, err)) ||
            !rfsm_journal_discard(runner->journal, message->id, err))
            return false;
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
    g_autofree char *masked = runner->mask(text, true);
    g_autofree char *line = rfsm_text_line(masked, 200);
    HOLD(call);
    runner->watcher.progress(line, runner->watcher.user);
}
