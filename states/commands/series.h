#pragma once
/* A list of commands, run in order in one checkout, and the notes that they leave. Arrays of notes
 * are the caller's to unref; their items are borrowed. */

#include "engine/run/call.h"
#include "states/sandbox/role.h"

typedef struct RfsmSeries {
    RfsmCall *call;
    const char *purpose;
    const cJSON *commands;
    const char *tree; /* NULL in the writer's checkout */
    bool setup, copies, credentials, validation, fresh;
    bool detour;     /* set-up on the base, done for the sake of a candidate */
    int first;       /* the index of its first note */
    const int *stop; /* see RfsmExecutorUse */
} RfsmSeries;

/* Set-up ends at its first failure. Tests all run, so that one round can mend them all. */
GPtrArray *rfsm_series_run(const RfsmSeries *series, const RfsmSandboxSpec *spec, RfsmError **err);

/* The note of set-up whose commands passed, but which has spoiled `tree` (NULL for the writer's)
 * as `words` say. It counts as one more command, which has failed. */
const cJSON *rfsm_series_spoiled(RfsmCall *call, const char *tree, const char *words,
                                 RfsmError **err);

/* The notes of a series that has run to its end, or NULL. Half a series counts for nothing: the
 * checkout is put back on resume, and a later command may need what an earlier one built. */
GPtrArray *rfsm_series_recall(const RfsmSeries *series, RfsmSpan span);

/* Whether a note is that of a required command that failed; the first such, or NULL. */
bool rfsm_series_is_failure(const cJSON *note);
const cJSON *rfsm_series_failure(const GPtrArray *notes);

/* Whether the note at this index is of set-up after which its step went on with the same tree: so
 * if it failed, it was optional, or was tried again in another way. */
bool rfsm_series_is_detour(const GPtrArray *notes, unsigned at);

/* Whether the run has a notice that begins with these words. */
bool rfsm_series_has_told(const RfsmCall *call, const char *start);

/* A notice about a failed command, given once in a run. `hint` serves if the note has none. */
bool rfsm_series_tell(RfsmCall *call, const char *lead, const cJSON *note, const char *hint,
                      RfsmError **err);
