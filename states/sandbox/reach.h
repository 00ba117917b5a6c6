#pragma once
/* What each role may reach of the network. */

#include "states/sandbox/role.h"

/* Each of these sets what the sandbox's next programs reach, and starts a new record of that. */

/* Nothing; or for a test, what its `network` or `hosts` grant. `command` may be NULL. */
void rfsm_reach_test(RfsmSandbox *sandbox, const RfsmPlanCommand *command);

void rfsm_reach_setup(RfsmSandbox *sandbox, const RfsmSandboxSpec *spec,
                      const RfsmPlanCommand *command);

/* What set-up on a candidate may, and the agent's own `hosts`. The caller adds those of its
 * vendor and its servers to the sandbox's `passage`, if there is one. */
void rfsm_reach_agent(RfsmSandbox *sandbox, const RfsmSandboxSpec *spec, const RfsmAgent *agent);

/* After a command of set-up. What it has reached on a base, later candidates and agents may. */
void rfsm_reach_learn(const RfsmSandbox *sandbox, const RfsmSandboxSpec *spec);

/* Names the refused hosts, and the line that would allow them: for the agent called `agent`, or
 * with NULL for set-up or a `test`. NULL if none was refused. */
const char *rfsm_reach_advise(RfsmPool *pool, const RfsmContacts *contacts, const char *agent,
                              bool test);
