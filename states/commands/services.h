#pragma once
/* A plan's services, around one test command. */

#include "adapters/secrets/secrets.h"
#include "states/sandbox/role.h"

/* What to put in the sandbox's `services` for a command that may take `timeout_ms`. Where they
 * would meet those of another run, this waits for its turn, and keeps that as long as `pool`. */
RfsmServices *rfsm_services_of_plan(RfsmPool *pool, const RfsmPlan *plan,
                                    const RfsmSandbox *sandbox, int64_t timeout_ms,
                                    RfsmError **err);

/* Makes the command's note tell of the services' `failure`, with the log. */
void rfsm_services_blame(RfsmPool *pool, RfsmCommandNote *note, const RfsmPlan *plan,
                         const RfsmServices *services, RfsmSecretValues *copied);
