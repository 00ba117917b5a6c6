#pragma once
/* A new run that goes on from an earlier one: `revise` and `recheck`. */

#include "states/record/record.h"

/* What the user asked for. NULL, 0 and false mean that they did not say. */
typedef struct RfsmRevise {
    bool recheck; /* no writer is called */
    const char *text;
    bool from_ci, from_comments;
    RfsmTexts accept;
    const char *writer;
    int rounds;
    const char *base;   /* a revision or a run, to move the change onto */
    const char *change; /* a revision that stands for the run's branch */
} RfsmRevise;

/* Its plan, under today's policy. It starts from the branch of `earlier` if the user has committed
 * there, and otherwise from its newest files. The writer gets what that run left open, and all that
 * the person has said. If it was published, the new commit goes on top, and so updates the same
 * merge request. A recheck of what has a conflict gives RFSM_ERROR_CONFLICT. */
RfsmPlan *rfsm_revise(RfsmPool *pool, const RfsmRecord *earlier, const RfsmRevise *revise,
                      RfsmError **err);

/* A part of that: sets the plan's `base` and `start`, and what its `revision` says of them. */
bool rfsm_revise_start(RfsmPool *pool, RfsmPlan *plan, RfsmRevision *revision,
                       const RfsmRecord *earlier, const RfsmRevise *revise, RfsmError **err);
