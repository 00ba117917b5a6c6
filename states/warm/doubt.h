#pragma once
/* Whether what a command made for one tree can serve another. Each function gives a path that
 * leaves that in doubt, or NULL if none does. */

#include "adapters/git/diff.h"
#include "states/record/plan.h"
#include "states/warm/reads.h"

typedef struct RfsmDrift {
    RfsmPool *pool;
    RfsmStore *store;
    const RfsmPlan *plan;
    const char *from, *to; /* trees */
    RfsmDiff changes;
} RfsmDrift;

/* Fills in `drift`, with a store of its own. */
bool rfsm_drift_find(RfsmDrift *drift, RfsmPool *pool, const RfsmPlan *plan, const char *from,
                     const char *to, RfsmError **err);

/* `reads` are the command's on `from`, or NULL if it was not watched. Without `guess`, a new or
 * deleted file counts only if the command was seen to come across it. */
const char *rfsm_doubt_setup(const RfsmDrift *drift, const RfsmPlanCommand *command,
                             RfsmReads *reads, bool guess);

/* Whether the plan's tests need no watching: each declares its inputs, and none can build a `copy:`
 * file into its output. */
bool rfsm_doubt_is_declared(const RfsmPlan *plan);

/* Before a warm build. `reads` are those of the tests on `from`, and NULL if all are declared. */
const char *rfsm_doubt_build(const RfsmDrift *drift, RfsmReads *reads);

/* After it, in the checkout `folder`. `again` are its own reads. */
const char *rfsm_doubt_rebuild(const RfsmDrift *drift, RfsmReads *reads, RfsmReads *again,
                               const char *folder);
