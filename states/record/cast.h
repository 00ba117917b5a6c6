#pragma once
/* Whom a workflow and its children call, and how often at most. */

#include "states/record/plan.h"
#include "states/record/traits.h"

enum { RFSM_CAST_READER_TRIES = 2 }; /* a reply that will not do is asked for once more */

/* The steps with any of `traits`, of the workflow and of all that it starts. */
const RfsmStep *const *rfsm_cast_steps(RfsmPool *pool, const RfsmWorkflow *workflow,
                                       unsigned traits);

typedef struct RfsmCasting {
    const RfsmStep *step;
    const char *agent; /* NULL for the role's usual one */
} RfsmCasting;

/* The same for one role, with each agent that a step can get. */
const RfsmCasting *const *rfsm_cast_role(RfsmPool *pool, const RfsmWorkflow *workflow, bool writes);

/* The agent, and then its fallbacks. */
const RfsmAgent *const *rfsm_cast_lineup(RfsmPool *pool, const RfsmPlan *plan,
                                         const RfsmAgent *agent);

/* The most children that one use of a step starts. */
int64_t rfsm_cast_children(const RfsmStep *step);

/* The writer that a step gives its child of that index, or NULL for the usual one. */
const char *rfsm_cast_writer(const RfsmStep *step, int64_t index);

/* Those that are refused, and those that a person causes by steering or resuming, come on top. */
typedef struct RfsmMostCalls {
    int64_t all, writer;
} RfsmMostCalls;
extern const RfsmField RFSM_TABLE(RfsmMostCalls)[];

/* NULL if the plan's workflow has too many paths to count. */
const RfsmMostCalls *rfsm_cast_calls(RfsmPool *pool, const RfsmPlan *plan,
                                     const RfsmWorkflow *workflow);

/* Whether the workflow, or one that it starts, can have more than `limit` rounds where
 * budget.rounds is `rounds`. */
bool rfsm_cast_outruns(const RfsmWorkflow *workflow, int64_t rounds, int64_t limit);
