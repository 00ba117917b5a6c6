#pragma once
/* What the tests say of the base, and of a candidate. */

#include "engine/run/call.h"
#include "states/record/plan.h"

/* Learns the base's results, if the workflow has tests, before any agent is paid. *ok is false if
 * they cannot start. */
bool rfsm_judge_base(RfsmCall *call, bool *ok, RfsmError **err);

/* Runs the candidate's tests; and if they do not fail, the base's and the held-out ones on its
 * code. Leaves the note, unless this step has. The plan must have tests. */
const RfsmTestedNote *rfsm_judge_candidate(RfsmCall *call, RfsmError **err);
