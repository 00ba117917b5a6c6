#pragma once
/* The inside of a loaded workflow, for the engine alone. */

#include "engine/workflow/guard.h"
#include "engine/workflow/machine.h"
#include "engine/workflow/source.h"

/* A guard, and where it was written. */
typedef struct RfsmRule {
    RfsmGuard *guard; /* NULL holds always */
    RfsmOrigin origin;
} RfsmRule;

/* Where one reported value goes. */
typedef struct RfsmOutput {
    const char *key;
    const RfsmFact *fact;
    const RfsmFact *pool; /* or NULL; keeps the highest value. It may be `fact` itself */
} RfsmOutput;

typedef struct RfsmTask {
    RfsmStep step;
    RfsmOrigin origin;
    bool erases; /* all evidence */
    bool alone;  /* nothing may run beside it */
    bool round;
    RfsmRule when;       /* it is skipped if this is false */
    const RfsmFact *due; /* with `when`: see rfsm_facts_switch() */
    const RfsmOutput *const *outputs;
    const RfsmGuard *const *floor;
} RfsmTask;

typedef struct RfsmState RfsmState;

typedef struct RfsmRow {
    char *id;   /* "writing.2" */
    int number; /* among all rows of the workflow */
    const RfsmState *to;
    RfsmRule when;
    const char *reason;
    bool winds_up; /* asks about budget.exhausted and ends the run: open when the budget is spent */
} RfsmRow;

struct RfsmState {
    const char *name;
    int number;
    RfsmOrigin origin;
    const RfsmFact *visits;
    RfsmRule condition;     /* its `requires` */
    RfsmTask *const *tasks; /* never NULL, nor is `rows` */
    const RfsmRow *const *rows;
    const char *outcome; /* NULL unless it is an end state */
    const char *result;  /* its template, or NULL */
};

struct RfsmWorkflow {
    RfsmPool *pool; /* owns the workflow */
    RfsmSource *source;
    RfsmFactTable facts;
    const RfsmFact *rounds, *exhausted;
    RfsmState *const *states;
    RfsmTask *const *tasks; /* of all states */
    const RfsmRow *const *always;
    int state_count, always_count, row_count;
    GHashTable *by_name; /* the states */
    GHashTable *floor;   /* from an action's name to its list of guards */
    const RfsmState *initial, *on_error, *on_stop;
    const RfsmWorkflow *const *children; /* those that its steps start, each once */
};

/* The rows that are tried in `state`: the `always` rows, then its own; then NULL. */
static inline const RfsmRow *rfsm_model_row(const RfsmWorkflow *workflow, const RfsmState *state,
                                            int i)
{
    if (state->outcome)
        return NULL;
    return i < workflow->always_count ? workflow->always[i]
                                      : state->rows[i - workflow->always_count];
}

struct RfsmMachine {
    const RfsmWorkflow *workflow;
    const RfsmState *state;
    RfsmValue *values; /* by the facts' ids, as is `bodies` */
    cJSON **bodies;    /* of the facts that are text or lists */
    int next_task;     /* the first that has not been due */
    int64_t rounds_left;
    GPtrArray *steps; /* those that are due, then NULL */
    RfsmDue due;
    const RfsmState *target; /* of the move that is due */
    const RfsmGuard *guard;  /* that decided on it */
    bool by_rows;            /* it came from trying the rows */
};

/* A workflow in the making. */
typedef struct RfsmBuilder {
    RfsmWorkflow *workflow;
    const RfsmSource *source;
    RfsmCatalog catalog;
    bool strict; /* under this build's naming rules: no step may take a built-in name */
    RfsmError **err;
} RfsmBuilder;

/* Builds the steps of `state` from its `do` list, and declares their facts. */
bool rfsm_model_add_tasks(const RfsmBuilder *builder, RfsmState *state, const cJSON *list);

/* Refuses a placeholder, or a fact to show, that nothing would fill. Needs all facts declared. */
bool rfsm_model_check_names(const RfsmWorkflow *workflow, RfsmError **err);

/* How a workflow is to be made, and its children with it. */
typedef struct RfsmMaking {
    RfsmCatalog catalog;
    bool strict; /* the floor is this build's and `floor`; otherwise the source's */
    const cJSON *floor;
    const RfsmFinder *finder;
    RfsmTexts above; /* the files of the workflows that start this one; "" where there is none */
    int *count;      /* of the children so far, at any depth */
} RfsmMaking;

/* Takes `pool`, which has `source`. */
RfsmWorkflow *rfsm_model_build(RfsmPool *pool, RfsmSource *source, const RfsmMaking *making,
                               RfsmError **err);

/* Makes the workflows that its steps start, and puts them into its sealed form. */
bool rfsm_model_add_children(RfsmWorkflow *workflow, const RfsmMaking *making, RfsmError **err);
