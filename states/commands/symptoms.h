#pragma once
/* What the output of a failed command says about the environment, as opposed to the code. */

#include "adapters/process/sandbox.h"

/* Adds to the record of a failed command a `hint`, if one applies; `unstarted`: whether it never
 * came to judge the code; and `offline`: whether it wanted a network that it was not given. None
 * decides whether the command passed. */
void rfsm_symptoms_read(cJSON *record, const char *output, const RfsmSandbox *sandbox);
