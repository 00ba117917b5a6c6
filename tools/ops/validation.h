#pragma once
/* A writer's end of validation runs. `place` holds the socket of states/agents/validation.h. */

#include "engine/base/pool.h"

/* The programs that it may ask for; NULL on failure. */
RfsmTexts rfsm_validation_programs(RfsmPool *pool, const char *place, RfsmError **err);

/* Has the command run, and gives the reply for the writer to read. */
cJSON *rfsm_validation_run(const char *place, RfsmTexts argv, RfsmError **err);
