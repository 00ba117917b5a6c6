#pragma once
/* An agent's end of validation runs. `place` holds their socket. */

#include "states/agents/validation.h"

/* NULL on failure. */
const RfsmValidationTerms *rfsm_validation_terms(RfsmPool *pool, const char *place,
                                                 RfsmError **err);

/* Has the command run or, with none, the tests, and gives the reply for the agent to read. */
cJSON *rfsm_validation_run(const char *place, RfsmTexts argv, RfsmError **err);
