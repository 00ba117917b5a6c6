#pragma once
/* The commits that a remote does not have yet, and the secrets in them. */

#include "states/publishing/outgoing.h"

/* Sets `commits`, `secrets` and `incomplete` of the preview, from its `commit` and `target`. */
bool rfsm_unpushed_scan(RfsmPool *pool, RfsmOutgoing *outgoing, const RfsmPlan *plan,
                        RfsmError **err);
