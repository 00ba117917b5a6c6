#pragma once
/* The prover: every path of a workflow, over every value that its facts can take and every number
 * of rounds. It never passes a workflow that can break a rule or run for ever. */

#include "engine/base/table.h"
#include "engine/workflow/workflow.h"

typedef struct RfsmTracedFact {
    int64_t step;
    const char *fact;
    const cJSON *value;
} RfsmTracedFact;

typedef struct RfsmTracedVisit {
    const char *state;
    const RfsmTracedFact *const *facts;
} RfsmTracedVisit;

typedef struct RfsmFault {
    const char *code, *message, *hint, *file, *rule;
    RfsmMaybeInt line;
    RfsmTexts path;
    int64_t rounds;
    const RfsmTracedVisit *const *trace;
} RfsmFault;
typedef const RfsmFault *const *RfsmFaults;
extern const RfsmField RFSM_TABLE(RfsmFault)[];

/* Of the workflow and of all that it starts. Never NULL. An unsealed workflow has no file of its
 * own, so its dead rows are no fault. */
RfsmFaults rfsm_check(RfsmPool *pool, const RfsmWorkflow *workflow);

/* Fails with the first fault, as RFSM_ERROR_INVALID. */
bool rfsm_check_require(const RfsmWorkflow *workflow, RfsmError **err);
