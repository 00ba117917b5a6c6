#pragma once
/* Why an agent cannot be used now, and until when. */

#include "states/record/plan.h"

/* As a pause would say it. */
typedef struct RfsmSetback {
    const char *kind, *message, *hint;
    bool passing;
    int64_t resets_at;
} RfsmSetback;

/* When the limit that a call has met ends, or 0. Its `resets_at` is what its program gave. */
int64_t rfsm_setback_reset(const RfsmPlan *plan, const RfsmCallNote *call);

/* For a call that `agent` could not make. `hidden` is what it has missed of the user's files, with
 * the cure; or NULL. */
RfsmSetback rfsm_setback_of(RfsmPool *pool, const RfsmAgent *agent, const RfsmCallNote *call,
                            const char *hidden);
