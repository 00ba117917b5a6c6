#pragma once
/* All that a running action may know and do. Steps in parallel run on threads of their own, and
 * these functions are safe there. What they return is borrowed for the length of the call. */

#include "engine/run/history.h"

const char *rfsm_call_run(const RfsmCall *call);    /* the run's id */
const char *rfsm_call_folder(const RfsmCall *call); /* the run's own folder, which exists */
const char *rfsm_call_name(const RfsmCall *call);   /* the step's `as`, else its action's name */
const char *rfsm_call_key(const RfsmCall *call);    /* unique to this step and visit; a file name */
const cJSON *rfsm_call_plan(const RfsmCall *call);
const cJSON *rfsm_call_params(const RfsmCall *call);
int64_t rfsm_call_sealed_ms(const RfsmCall *call); /* when the run was sealed */
const cJSON *
rfsm_call_parent(const RfsmCall *call); /* {run, hash} of the run it continues, or NULL */

/* The whole run so far. Only for a step that cannot have others beside it. */
const RfsmHistory *rfsm_call_history(const RfsmCall *call);

/* The facts as they stood when the step began, as {"tests": {"status": "passed"}, ...}. */
const cJSON *rfsm_call_facts(const RfsmCall *call);

/* How many steps with any of `traits` have begun, this one included; a resumed one counts once. */
int rfsm_call_count(const RfsmCall *call, unsigned traits);

/* Notes are evidence: journaled at once, with their free text masked. Keep them bounded. Takes
 * `note`, an object, and adds to it `kind`, `step` (the call's key) and `name`. */
bool rfsm_call_note(RfsmCall *call, const char *kind, cJSON *note, RfsmError **err);

/* A note of kind `notice`: something that the person should read, now and in the result. */
bool rfsm_call_notice(RfsmCall *call, RfsmError **err, const char *format, ...) G_GNUC_PRINTF(3, 4);

typedef enum RfsmSpan {
    RFSM_SPAN_STEP, /* this step in this visit: what it did before a pause or a crash */
    RFSM_SPAN_RUN,
} RfsmSpan;

/* Notes of one kind (of any, for NULL), oldest first. Unref the array; its items are borrowed. */
GPtrArray *rfsm_call_notes(const RfsmCall *call, const char *kind, RfsmSpan span);

/* The latest of them, or NULL. */
const cJSON *rfsm_call_latest(const RfsmCall *call, const char *kind, RfsmSpan span);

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

/* Asks a person to decide on `digest`. Gives RFSM_REPORTED and sets *granted if this step has had
 * its answer, and otherwise pauses. `request` has a one-line `message`, `items` (lines of text to
 * show under it) and whatever else describes the matter. A fact named `granted` must be the answer.
 */
RfsmEnding rfsm_call_decide(RfsmCall *call, const char *kind, const char *digest,
                            const cJSON *request, bool *granted);

/* The same for an action that cannot pause: blocks for the answer. Silence is a denial. All of
 * `request` counts as free text. */
bool rfsm_call_await(RfsmCall *call, const char *kind, const cJSON *request, int64_t timeout_ms,
                     bool *granted, RfsmError **err);

/* Journals what `rfsm steer` has sent since the last time, as notes of kind `steer` with `text`. */
bool rfsm_call_collect(RfsmCall *call, RfsmError **err);

/* The same, and nothing more can be sent until the step has ended, or opens the inbox again. So
 * the sender sees either a step that will take their text, or one that is over. */
bool rfsm_call_close_inbox(RfsmCall *call, RfsmError **err);
void rfsm_call_open_inbox(RfsmCall *call);

/* One line on what is going on, for whoever watches. Not journaled. */
void rfsm_call_progress(RfsmCall *call, const char *format, ...) G_GNUC_PRINTF(2, 3);
