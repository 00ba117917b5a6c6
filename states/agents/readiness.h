#pragma once
/* Whether agents can work on this machine, found out before a run starts and with no model call. */

#include "engine/workflow/workflow.h"

/* Fails, with the cause and the remedy, if one of the plan's agents is missing or logged out. */
bool rfsm_readiness_check(const cJSON *plan, const RfsmAction *const *catalog, RfsmError **err);

/* The same for one resolved agent, from inside the sandbox that `plan` (of which only `project` and
 * `sandbox` are read) would give it. Gives {"program", "version", "login", "passed"}: `login` says
 * how it signs in, and `passed` names the proxy and gateway variables that were seen inside. */
cJSON *rfsm_readiness_examine(const cJSON *plan, const cJSON *agent, RfsmError **err);
