#pragma once
/* Whether what a command made for one tree can serve another. Each function gives a path that
 * leaves that in doubt, or NULL if none does. */

#include "states/warm/drift.h"

/* `reads` are the command's on `from`, or NULL if it was not watched. Without `guess`, a new or
 * deleted file counts only if the command was seen to come across it. */
const char *rfsm_doubt_setup(const RfsmDrift *drift, const RfsmPlanCommand *command,
                             RfsmReads *reads, bool guess);

/* Whether the plan's tests need no watching: each declares its inputs, and none can build a `copy:`
 * file into its output. */
bool rfsm_doubt_is_declared(const RfsmPlan *plan);

/* Before a warm build. `reads` are those of the tests on `from`, and NULL if all are declared. */
const char *rfsm_doubt_build(const RfsmDrift *drift, RfsmReads *reads);

/* After it, in the checkout `folder`. `again` are its own reads. Tests that are `green` have run to
 * their end, and so have had the chance to read everything again. */
const char *rfsm_doubt_rebuild(const RfsmDrift *drift, RfsmReads *reads, RfsmReads *again,
                               const char *folder, bool green);
