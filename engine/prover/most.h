#pragma once
/* The most that any run of a workflow can take of something, such as calls to agents. */

#include "engine/base/table.h"
#include "engine/workflow/workflow.h"

typedef struct RfsmPaths RfsmPaths;

/* All paths with this budget.rounds. NULL if they are too many to count, or do not all end. */
const RfsmPaths *rfsm_paths_new(RfsmPool *pool, const RfsmWorkflow *workflow, int64_t rounds);

/* The most steps on one of them that are a round. */
int64_t rfsm_paths_rounds(const RfsmPaths *paths);

/* What one step takes: from 0 to RFSM_MOST. */
typedef int64_t RfsmWeigh(const RfsmStep *step, void *user);
#define RFSM_MOST INT64_C(1000000000000)

/* The greatest sum on one of them, up to RFSM_MOST, under rfsm_machine_limit() of `limit`. It is
 * never too low, and too high only where the prover takes a path for possible that is not. */
int64_t rfsm_paths_most(const RfsmPaths *paths, int64_t limit, RfsmWeigh *weigh, void *user);
