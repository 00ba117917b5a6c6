#pragma once
/* A list of commands, run in order in one checkout, and the notes that they leave. Arrays of notes
 * are the caller's to unref; their items are borrowed. */

#include "engine/call.h"
#include "states/workspace/workspace.h"

typedef struct RfsmSeries {
    RfsmCall *call;
    const char *purpose;
    const cJSON *commands;
    const char *tree; /* NULL in the writer's checkout */
    bool setup, copies, credentials, validation;
    int first;       /* the index of its first note */
    const int *stop; /* see RfsmSiteUse */
} RfsmSeries;

/* Set-up ends at its first failure. Tests all run, so that one round can mend them all. */
GPtrArray *rfsm_series_run(const RfsmSeries *series, const RfsmWorkspace *workspace,
                           RfsmError **err);

/* The notes of a series that has run to its end, or NULL. Half a series counts for nothing: the
 * checkout is put back on resume, and a later command may need what an earlier one built. */
GPtrArray *rfsm_series_recall(const RfsmSeries *series, RfsmSpan span);

/* Whether a note is that of a required command that failed; the first such, or NULL. */
bool rfsm_series_is_failure(const cJSON *note);
const cJSON *rfsm_series_failure(const GPtrArray *notes);

/* A notice about a failed command, given once however often its step is resumed. `hint` serves if
 * the note has none. */
bool rfsm_series_tell(RfsmCall *call, const char *lead, const cJSON *note, const char *hint,
                      RfsmError **err);
