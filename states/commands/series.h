#pragma once
/* A list of commands, run in order in one checkout, and the notes that they leave. */

#include "engine/run/call.h"
#include "states/record/record.h"
#include "states/sandbox/role.h"

/* These last as long as the call. NULL is a failure, and not the empty list. */
typedef const RfsmCommandNote *const *RfsmCommandNotes;

/* Which of the plan's `setup` commands to run, and how. */
typedef struct RfsmSetup {
    int from, to;     /* indexes; `to` is one past the last */
    bool credentials; /* they see registry credentials, so the checkout must hold the base */
    bool fresh;       /* a target forgets what earlier set-up made for this pack */
    bool detour;      /* they run on the base once more, to get by without credentials */
} RfsmSetup;

typedef struct RfsmSeries {
    RfsmCall *call;
    RfsmPurpose purpose;
    const RfsmPlanCommand *const *commands;
    const char *tree;  /* NULL in the writer's checkout */
    RfsmSetup setup;   /* for that purpose alone */
    int first;         /* is added to the index of each note */
    const int *stop;   /* see RfsmExecutorUse */
    bool warm;         /* they start from the base's build */
    const char *cold;  /* or they do not, because of this path */
    const char *input; /* see RfsmExecutorUse, as for the next */
    GString *printed;
    bool unnoted; /* their notes are not stored before rfsm_series_note() */
} RfsmSeries;

/* Set-up ends at its first failure. Tests all run, so that one round can mend them all. */
RfsmCommandNotes rfsm_series_run(const RfsmSeries *series, const RfsmSandboxSpec *spec,
                                 RfsmError **err);

/* Stores the notes of a series that was `unnoted`. */
RfsmCommandNotes rfsm_series_note(const RfsmSeries *series, RfsmCommandNotes notes,
                                  RfsmError **err);

/* The note of set-up whose commands passed, but which has spoiled `tree` (NULL for the writer's)
 * as `words` say. It counts as one more command, which has failed. */
const RfsmCommandNote *rfsm_series_spoiled(RfsmCall *call, const char *tree, const char *words,
                                           RfsmError **err);

/* The notes of a series that has run to its end, or NULL. Half a series counts for nothing: the
 * checkout is put back on resume, and a later command may need what an earlier one built. Those
 * of a baseline may be any step's. */
RfsmCommandNotes rfsm_series_recall(const RfsmSeries *series);

/* Whether there is a note, and its `results` are at hand. A backup has only the journal. */
bool rfsm_series_is_whole(const RfsmCommandNote *note);

/* The first note of a required command that failed, or NULL. */
const RfsmCommandNote *rfsm_series_failure(RfsmCommandNotes notes);

/* A notice about a failed command, given once in a run. `hint` serves if the note has none.
 * `more` ends it, unless NULL. */
bool rfsm_series_tell(RfsmCall *call, const char *lead, const RfsmCommandNote *note,
                      const char *hint, const char *more, RfsmError **err);
