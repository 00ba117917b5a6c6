#pragma once
/* How every front end tells a program of a failure. */

#include "engine/base/json.h"

/* {"error": ...}. A message may quote a file, so mask one that goes to a model's provider. */
cJSON *rfsm_failure_json(const RfsmError *error, bool masked);
