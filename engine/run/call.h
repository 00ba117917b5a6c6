#pragma once
/* All that a running action may know and do. Steps in parallel run on threads of their own, and
 * these functions are safe there. What they return is borrowed for the length of the call. */

#include "engine/run/runner.h"

/* A call beside a run, for what does a step's work without being one. It has a `folder` and a time
 * of its own, and its notes are its alone. `progress` may be NULL. It lasts as long as the pool. */
typedef struct RfsmAside {
    const RfsmHistory *history;
    const char *folder;
    RfsmMask mask;
    int64_t time_ms;
    void (*progress)(const char *line, void *user);
} RfsmAside;
RfsmCall *rfsm_call_aside(RfsmPool *pool, const RfsmAside *aside);
bool rfsm_call_is_aside(const RfsmCall *call);

const char *rfsm_call_run(const RfsmCall *call);    /* the run's id */
const char *rfsm_call_folder(const RfsmCall *call); /* the run's own folder, which exists */
const char *rfsm_call_name(const RfsmCall *call);   /* the step's `as`, else its action's name */
const char *rfsm_call_key(const RfsmCall *call);    /* unique to this step and visit; a file name */
const RfsmPlan *rfsm_call_plan(const RfsmCall *call);
const cJSON *rfsm_call_params(const RfsmCall *call);
const RfsmEvent *rfsm_call_sealed(const RfsmCall *call); /* the run's first event */
const RfsmStep *rfsm_call_step(const RfsmCall *call);
const RfsmNursery *rfsm_call_nursery(const RfsmCall *call);
RfsmPool *rfsm_call_pool(const RfsmCall *call); /* lasts as long as the call */

/* The run as of now. Its `history` goes on changing if the step can have others beside it. */
const RfsmRecord *rfsm_call_record(RfsmCall *call);

/* The facts as they stood when the step began, as {"tests": {"status": "passed"}, ...}. A step with
 * `as` finds there what it last reported, even if that has been erased. */
const cJSON *rfsm_call_facts(const RfsmCall *call);

/* The run, as far as one of its notes. */
RfsmLink rfsm_call_link(const RfsmCall *call, const RfsmNote *note);

/* When a note was left, in milliseconds since 1970. */
int64_t rfsm_call_time_of(const RfsmCall *call, const RfsmNote *note);

/* Notes are evidence: journaled at once, with their free text masked. Keep them bounded. Gives the
 * note as it was stored. */
#define RFSM_CALL_NOTE(call, T, value, err)                                                        \
    ((const T *)rfsm_call_note(call, &RFSM_KIND(T), RFSM_TYPED(T, value), err))
const void *rfsm_call_note(RfsmCall *call, const RfsmField *kind, const void *value,
                           RfsmError **err);

/* The notes of one kind that this step has left in this visit, before a pause or a crash too. */
#define RFSM_CALL_NOTES(call, T) ((const T *const *)rfsm_call_notes(call, &RFSM_KIND(T)))
const void *rfsm_call_notes(const RfsmCall *call, const RfsmField *kind);

/* Whether this step has left the note, in this visit or an earlier one. */
bool rfsm_call_is_author(const RfsmCall *call, const RfsmNote *note);

/* The same, for this step or another of its `parallel`. */
bool rfsm_call_is_beside(const RfsmCall *call, const RfsmNote *note);

/* A note of kind `notice`: something that the person should read, now and in the result. */
bool rfsm_call_notice(RfsmCall *call, RfsmError **err, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* What is left of the budget; INT64_MAX or infinity where there is no limit. A note that has
 * `spent: {tokens, cost}` draws on it. */
typedef struct RfsmAllowance {
    int64_t tokens;
    double cost;
    int64_t time_ms;
} RfsmAllowance;
RfsmAllowance rfsm_call_allowance(const RfsmCall *call);

/* Fails, with a kind of failure from engine/workflow/defaults.h. Set the error too. */
RfsmEnding rfsm_call_fail(RfsmCall *call, const char *kind);

/* Pauses until the run is resumed: `return rfsm_call_pause(...)`. An action that fails with
 * RFSM_ERROR_UNAVAILABLE pauses too. With the kind `question`, `rfsm steer` resumes it. */
RfsmEnding rfsm_call_pause(RfsmCall *call, const char *kind, const char *message, const char *hint);

/* The same for a limit or an outage, which the run may sleep through. `resets_at` is when that is
 * said to end, or 0. */
RfsmEnding rfsm_call_pause_awhile(RfsmCall *call, const char *kind, const char *message,
                                  const char *hint, int64_t resets_at);

/* Asks a person to decide on `digest` or, for NULL, on that of the question. Gives RFSM_REPORTED
 * and sets *answer if this step has had one, and otherwise pauses. Their words become a note of
 * kind `steer`. */
RfsmEnding rfsm_call_decide(RfsmCall *call, const char *kind, const char *digest,
                            const RfsmQuestion *question, RfsmAnswered *answer, RfsmError **err);

/* Puts RFSM_ANSWER_FACTS, by this step's last answer. With none, it is a no. */
void rfsm_call_report_answer(const RfsmCall *call, cJSON *facts);

/* rfsm_call_decide() for an action that cannot pause: blocks for the answer. Silence is a denial.
 * Its items count as free text too. */
bool rfsm_call_await(RfsmCall *call, const char *kind, const RfsmQuestion *question,
                     int64_t timeout_ms, RfsmAnswered *answer, RfsmError **err);

/* Journals what `rfsm steer` has sent since the last time, as notes of kind `steer`. */
bool rfsm_call_collect(RfsmCall *call, RfsmError **err);

/* The same, and nothing more can be sent until the step has ended, or opens the inbox again. So
 * the sender sees either a step that will take their text, or one that is over. */
bool rfsm_call_close_inbox(RfsmCall *call, RfsmError **err);
void rfsm_call_open_inbox(RfsmCall *call);

/* One line on what is going on, for whoever watches. Not journaled. */
void rfsm_call_progress(RfsmCall *call, const char *format, ...) G_GNUC_PRINTF(2, 3);
