#pragma once
/* The commits that a remote does not have yet, and the secrets in them. */

#include "states/publishing/outgoing.h"

/* Adds `commits`, `secrets` and `incomplete` to outgoing->preview, which has `commit` and `target`.
 */
bool rfsm_unpushed_scan(RfsmOutgoing *outgoing, const cJSON *plan, RfsmError **err);
