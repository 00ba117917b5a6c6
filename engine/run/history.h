#pragma once
/* A run, as its events tell it. Adding an event checks the chain, reads its data, and checks it
 * against the machine. So to load a run is to replay it, and the runner cannot write what would not
 * replay. */

#include "engine/run/event.h"
#include "engine/workflow/machine.h"

typedef struct RfsmHistory RfsmHistory;

/* The engine carries these two for the layers above, and never looks inside. */
typedef struct RfsmPlan RfsmPlan;
typedef struct RfsmRecord RfsmRecord;

/* What those layers put into a log. */
typedef struct RfsmVocabulary {
    RfsmCatalog actions;
    const RfsmField *plan;
    const RfsmField *const *notes; /* the kinds. A note of another is kept, and passed over */
    const RfsmRecord *(*fold)(RfsmPool *pool, const RfsmHistory *history);
} RfsmVocabulary;

/* The parts of a plan that the engine itself obeys. */
typedef struct RfsmTerms {
    struct RfsmLimits {
        int64_t rounds;
        RfsmMaybeInt tokens, run_timeout;
        RfsmMaybeNumber cost;
    } budget;
    RfsmMaybeInt round_limit;
    const cJSON *workflow;
    const char *until;
} RfsmTerms;

struct RfsmHistory {
    const RfsmVocabulary *vocabulary;
    RfsmPool *pool; /* owns all below */
    const RfsmEvent *const *events;
    int64_t count;
    const RfsmEvent *last; /* this and the next seven are NULL until the first event */
    const char *run;
    const RfsmPlan *sealed_plan;
    const RfsmPlan *plan; /* the same, until its owner puts one here that names other places */
    const char *digest;   /* of the sealed plan */
    const RfsmTerms *terms;
    RfsmWorkflow *workflow;
    RfsmMachine *machine;
    RfsmTexts path;               /* the states entered */
    const char *reason;           /* of the last move, or NULL */
    const RfsmPaused *pending;    /* the pause that waits, or NULL */
    const RfsmStoredError *error; /* of the step that failed, or NULL */
    const char *outcome;          /* once the run has ended */
    int64_t tokens, worked_ms, idle_ms;
    double cost;
    int64_t exhausted_at;        /* the number of the event that used up the budget, or 0 */
    GHashTable *begun, *answers; /* private: by step */
};

/* One visit of a step, as far as its report. */
struct RfsmTrail {
    const RfsmHistory *history;
    const RfsmStep *step;
    const RfsmNote *const *notes; /* its own */
    int64_t before;               /* how many events come before the report */
};

/* Has the action of `step`, whose key is `key`, derive its facts from the first `before` events. */
void rfsm_history_derive(const RfsmHistory *history, const RfsmStep *step, const char *key,
                         int64_t before, cJSON *facts);

RfsmHistory *rfsm_history_new(const RfsmVocabulary *vocabulary);

/* Takes `json`, an event. Fails, saying what was due, if it does not follow from those before. */
bool rfsm_history_add(RfsmHistory *history, cJSON *json, RfsmError **err);

/* A machine at the start of `workflow`, under the run's terms. */
RfsmMachine *rfsm_history_start(const RfsmHistory *history, const RfsmWorkflow *workflow);

/* The last event of a type, or NULL. */
const RfsmEvent *rfsm_history_last(const RfsmHistory *history, RfsmEventType type);

/* Whether the run waits for the approval of its plan. */
bool rfsm_history_waits_on_card(const RfsmHistory *history);

/* When the plan's approval is too old to go on with, in milliseconds since 1970. 0 if it has none,
 * and for a child, whose lasts as its parent's does. */
int64_t rfsm_history_expiry(const RfsmHistory *history);

/* Whether the run is paused on a decision, so that resuming it does nothing until that is made. */
bool rfsm_history_is_undecided(const RfsmHistory *history);

bool rfsm_history_has_begun(const RfsmHistory *history, const char *step);

/* The last answer to a step, or NULL. */
const RfsmAnswered *rfsm_history_answer(const RfsmHistory *history, const char *step);

/* The key of a step that is due, such as "writing.2.1": state, visit, place. g_free it. */
char *rfsm_history_key(const RfsmHistory *history, const RfsmStep *step);

void rfsm_history_free(RfsmHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsmHistory, rfsm_history_free)
