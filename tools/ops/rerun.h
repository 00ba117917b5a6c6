#pragma once
/* Testing a tree as a run would, under data/rerun.yaml. The run has a journal of its own, and
 * nothing of it stays. */

#include "states/record/plan.h"

typedef struct RfsmRerun {
    RfsmTestStatus status;
    int64_t weakened;
    const char *details; /* what failed, or was weakened; or NULL */
    RfsmTexts bent;      /* a line for each that is weakened */
} RfsmRerun;

/* The tree is the plan's `start`. It fails if this machine cannot tell. `progress` may be NULL. */
const RfsmRerun *rfsm_rerun(RfsmPool *pool, const RfsmPlan *plan,
                            void (*progress)(const char *line, void *user), RfsmError **err);
