#pragma once
/* A step's agent and its fallbacks: who is asked first, who takes over, and the pause if none can.
 */

#include "engine/run/call.h"
#include "states/agents/setback.h"

/* One call of `agent`. `in_place_of` names the step's own agent, unless it is that. RFSM_PAUSED
 * means that it has set *setback. */
typedef RfsmEnding RfsmAttempt(const RfsmAgent *agent, const char *in_place_of,
                               RfsmSetback *setback, void *user, RfsmError **err);

/* Attempts each agent once, until one can be used. If none can, pauses for the one that will be
 * back first. */
RfsmEnding rfsm_lineup_call(RfsmCall *call, bool writes, RfsmAttempt *attempt, void *user,
                            RfsmError **err);
