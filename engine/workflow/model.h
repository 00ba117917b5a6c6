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
    int group;   /* its entry in `do`, which the steps of a `parallel` share */
    bool erases; /* all evidence */
    bool alone;  /* nothing may run beside it */
    GArray *outputs;
    const GPtrArray *floor; /* of RfsmGuard */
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
    RfsmRule condition; /* its `requires` */
    RfsmTask *tasks;
    RfsmRow *rows;
    int task_count, row_count;
    const char *outcome; /* NULL unless it is an end state */
};

struct RfsmWorkflow {
    RfsmPool *pool; /* owns the workflow */
    RfsmSource *source;
    RfsmFactTable facts;
    GArray *given; /* of RfsmValue: what is present before the first move, but for the rounds */
    const RfsmFact *rounds, *exhausted;
    RfsmState *states;
    RfsmRow *always;
    int state_count, always_count, row_count;
    GHashTable *by_name; /* the states */
    GHashTable *floor;   /* from an action's name to its rules */
    const RfsmState *initial, *on_error, *on_stop;
};

static inline const RfsmFact *rfsm_model_fact(const RfsmWorkflow *workflow, int id)
{
    return workflow->facts.all->pdata[id];
}

/* The rows that are tried in `state`: the `always` rows, then its own; then NULL. */
static inline const RfsmRow *rfsm_model_row(const RfsmWorkflow *workflow, const RfsmState *state,
                                            int i)
{
    if (state->outcome || i >= workflow->always_count + state->row_count)
        return NULL;
    return i < workflow->always_count ? &workflow->always[i]
                                      : &state->rows[i - workflow->always_count];
}

/* Builds the steps of `state` from its `do` list, and declares their facts. With `strict`, no
 * step may take a built-in name. */
bool rfsm_model_add_tasks(RfsmWorkflow *workflow, RfsmState *state, const cJSON *list,
                          RfsmCatalog catalog, bool strict, RfsmError **err);

/* Refuses a placeholder, or a fact to show, that nothing would fill. Needs all facts declared. */
bool rfsm_model_check_names(const RfsmWorkflow *workflow, RfsmError **err);

/* For trying every continuation of a run: a machine in the same place, and its facts by id. */
RfsmMachine *rfsm_machine_copy(const RfsmMachine *machine);
const RfsmValue *rfsm_machine_values(const RfsmMachine *machine);
