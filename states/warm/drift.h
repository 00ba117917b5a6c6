#pragma once
/* The change between the tree that a command ran on and another, as its reads bear on it. */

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

static inline bool rfsm_change_comes_or_goes(const RfsmChange *change)
{
    return !change->old_mode || !change->new_mode;
}

/* Each of these three gives a changed path or name, or NULL: one of a kind that no watch can see;
 * one that matches; a new or deleted one that a command names, or a file that was read early. */
const char *rfsm_drift_unseen(const RfsmDrift *drift);
const char *rfsm_drift_matching(const RfsmDrift *drift, RfsmTexts patterns);
const char *rfsm_drift_named(const RfsmDrift *drift, const RfsmPlanCommand *const *commands,
                             RfsmReads *reads);

/* The listings that a new or deleted file alters, named as in RfsmReads: of its folder, and of
 * those above as far as one that both trees have. */
RfsmTexts rfsm_drift_folders(const RfsmDrift *drift, const RfsmChange *change);
