#pragma once
/* A run, as its events tell it. Adding an event checks the chain and checks the event against the
 * machine, so to load a run is to replay it, and the runner cannot write what would not replay. */

#include "engine/workflow/machine.h"

typedef struct RfsmHistory {
    RfsmCatalog catalog;
    GPtrArray *events; /* of cJSON */
    const char *run;   /* this and the next four are NULL until the first event */
    const cJSON *plan;
    const char *digest; /* of the plan as it was sealed */
    RfsmWorkflow *workflow;
    RfsmMachine *machine;
    GPtrArray *path;      /* the names of the states entered */
    const char *reason;   /* of the last move, or NULL */
    const cJSON *pending; /* the data of the `paused` event that waits, or NULL */
    const cJSON *error;   /* of the step that failed, or NULL */
    const char *outcome;  /* once the run has ended */
    int64_t tokens, worked_ms;
    double cost;
    guint exhausted_at;          /* the number of the event that used up the budget, or 0 */
    cJSON *moved;                /* private: see rfsm_history_replace_plan() */
    GHashTable *begun, *answers; /* private: by step, its `started` and its last `answered` data */
} RfsmHistory;

RfsmHistory *rfsm_history_new(RfsmCatalog catalog);

/* Takes `event`. Fails, saying what was due, if it does not follow from those before it. */
bool rfsm_history_add(RfsmHistory *history, cJSON *event, RfsmError **err);

/* Takes `plan`, a copy of the sealed one that names other places, and makes it the history's. */
void rfsm_history_replace_plan(RfsmHistory *history, cJSON *plan);

/* The last event of a type (of any, for NULL), or NULL. */
const cJSON *rfsm_history_last(const RfsmHistory *history, const char *type);

/* The data of the notes of one kind (of any, for NULL), oldest first, by one step or (NULL) by
 * all. Unref the array; its items are borrowed. */
GPtrArray *rfsm_history_notes(const RfsmHistory *history, const char *kind, const char *step);
const cJSON *rfsm_history_latest(const RfsmHistory *history, const char *kind);

/* The same, of those that follow the last note of the kind `mark`. */
GPtrArray *rfsm_history_notes_since(const RfsmHistory *history, const char *kind, const char *mark);

/* Whether the run is paused on a decision, so that resuming it does nothing until that is made. */
bool rfsm_history_is_undecided(const RfsmHistory *history);

bool rfsm_history_has_begun(const RfsmHistory *history, const char *step);

/* The data of the last `answered` event of a step, or NULL. */
const cJSON *rfsm_history_answer(const RfsmHistory *history, const char *step);

/* How many steps with any of `traits` have begun; a resumed one counts once. */
int rfsm_history_count(const RfsmHistory *history, unsigned traits);

/* The key of a step that is due, such as "writing.2.1": state, visit, place. g_free it. */
char *rfsm_history_key(const RfsmHistory *history, const RfsmStep *step);

void rfsm_history_free(RfsmHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsmHistory, rfsm_history_free)
