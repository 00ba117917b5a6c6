#pragma once
/* Many orders at once. Each run still has a process of its own. */

#include "states/record/plan.h"

enum { RFSM_QUEUE_MAX_ORDERS = 900 }; /* each holds a file open while it waits */

/* The order files among `paths`; a folder stands for its Markdown files, in the order of their
 * names, with 2 before 10. */
GStrv rfsm_queue_orders(char *const *paths, RfsmError **err);

typedef struct RfsmQueued {
    const RfsmPlan *plan;
    const char *digest;
    /* The run that makes a new one needless: one that `delivered` this text of the order on this
     * base, on its branch or into its folder; or else an unfinished one of this very plan. */
    const char *run;
    bool delivered;
} RfsmQueued;

/* Looks for such a run. */
RfsmQueued *rfsm_queue_find(RfsmPool *pool, const RfsmPlan *plan, RfsmError **err);

/* Gives the plan's run, sealed now if it has none, and approves its card if that has been done by
 * `channel` (or NULL). */
const char *rfsm_queue_start(RfsmPool *pool, const RfsmQueued *queued, const char *channel,
                             RfsmError **err);

/* Resumes the runs in order, `jobs` at a time, going on past failures. `done` is called for each,
 * one call at a time, with what its process said if that could not drive it. */
typedef void RfsmQueueDone(const char *run, const char *problem);
bool rfsm_queue_drive(RfsmTexts runs, int jobs, RfsmQueueDone *done, RfsmError **err);

/* A queue of in-place plans. */
typedef struct RfsmChain {
    const RfsmPlan *const *plans;
    const char *channel;
    RfsmTexts delivered;
} RfsmChain;
extern const RfsmField RFSM_TABLE(RfsmChain)[];

/* Runs its plans one by one, each from the folder as those before it have left it, so that what is
 * tested is what the folder gets. It stops at a run that waits. Appends each to *runs. */
bool rfsm_queue_chain(RfsmPool *pool, const RfsmChain *chain, RfsmQueueDone *done, RfsmTexts *runs,
                      RfsmError **err);
