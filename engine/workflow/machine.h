#pragma once
/* One run's place in a workflow. Pure: no I/O, clock or randomness. Running, resuming, replaying
 * and testing a workflow are all loops around rfsm_machine_due(). */

#include "engine/workflow/workflow.h"

typedef struct RfsmMachine RfsmMachine;

typedef struct RfsmMove {
    const char *to;
    const char *reason; /* or NULL */
    const char *row;    /* "writing.2" or "always.1"; NULL at the start and for an error */
    const char *guard;  /* the text of the rule that decided, or NULL */
} RfsmMove;

typedef enum RfsmDueKind { RFSM_DUE_MOVE, RFSM_DUE_STEPS, RFSM_DUE_END } RfsmDueKind;

/* What must happen next. It borrows from the machine until that changes. */
typedef struct RfsmDue {
    RfsmDueKind kind;
    RfsmMove move;
    const RfsmStep *const *steps; /* those not yet reported, NULL-terminated; their floor holds */
    const char *outcome;          /* "success", "rejected", "blocked" or "cancelled" */
} RfsmDue;

/* The first thing due is the move into the initial state. `workflow` must outlive the machine. */
RfsmMachine *rfsm_machine_new(const RfsmWorkflow *workflow, int64_t rounds);

/* Before the first move: lets at most so many steps begin that are a round. In place of one more,
 * the move to `on_error` is due, with the reason `rounds_exhausted`. */
void rfsm_machine_limit(RfsmMachine *machine, int64_t rounds);

RfsmDue rfsm_machine_due(RfsmMachine *machine);

/* Takes the move that is due. */
void rfsm_machine_move(RfsmMachine *machine);

/* Records the facts of a step that is due. Refuses, changing nothing, unless they are exactly
 * the declared ones with the declared types. */
bool rfsm_machine_report(RfsmMachine *machine, const RfsmStep *step, const cJSON *facts,
                         RfsmError **err);

/* The same for facts that were recorded under another workflow. An action may have gained facts
 * since, and those are absent. */
bool rfsm_machine_recall(RfsmMachine *machine, const RfsmStep *step, const cJSON *facts);

/* A step failed: the move to `on_error` is due. `name` is borrowed: see rfsm_failure_reason(). */
void rfsm_machine_fail(RfsmMachine *machine, const char *name);

/* A person stopped the run: the move to `on_stop` is due, with the reason `stopped`. */
void rfsm_machine_stop(RfsmMachine *machine);

/* Makes budget.exhausted true. */
void rfsm_machine_exhaust(RfsmMachine *machine);

/* Whether a step with any of `traits` is under way, or lies on every path to a success. */
bool rfsm_machine_is_bound_for(const RfsmMachine *machine, unsigned traits);

const char *rfsm_machine_state(const RfsmMachine *machine); /* NULL before the first move */
int rfsm_machine_visit(const RfsmMachine *machine);         /* of that state, from 1 */

/* All facts now present, as {"tests": {"status": "passed"}, ...}. The caller owns it. */
cJSON *rfsm_machine_facts(const RfsmMachine *machine);

/* The `result` of the state, filled with those; or NULL. g_free it. */
char *rfsm_machine_result(const RfsmMachine *machine);

/* What the guard of the move that is due read, as {"tests.status": "passed"}; null marks a fact
 * that was absent. The caller owns it. */
cJSON *rfsm_machine_explain(RfsmMachine *machine);

void rfsm_machine_free(RfsmMachine *machine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsmMachine, rfsm_machine_free)
