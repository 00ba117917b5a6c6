#pragma once
/* Sleeping through limits and outages. How long a run may is no part of its plan: it grants
 * nothing, and can be changed at any time. */

#include "engine/run/runner.h"
#include "tools/view/run.h"

/* Gives the run a `wait_for_limits` of its own, in place of the policy's. Unknown changes nothing.
 */
bool rfsm_patience_set(const char *run, RfsmMaybeInt ms, RfsmError **err);

/* How long the run may sleep in all, each time that a process takes it up. */
int64_t rfsm_patience_of(const char *run);

/* For a process that drives `run`, which it borrows. It lasts as long as the pool. */
RfsmSleeper rfsm_patience_sleeper(RfsmPool *pool, const char *run);

/* Has a run that sleeps try again now. Any other is left alone. */
bool rfsm_patience_wake(const RfsmRun *run, RfsmError **err);
