#pragma once
/* Validation runs: a writer that works here asks for a command to be run on the SSH target.
 *
 * Its sandbox has no key for the target, and gets none. An MCP server inside passes each request
 * over a socket to the process that drives the run, which checks it against the allowlist. */

#include "adapters/sandbox/sandbox.h"
#include "engine/run/call.h"

/* Serves requests until `pool` is freed, which ends any run that is under way. It does nothing
 * unless the plan has a target that hosts only the tests, and an allowlist for it. */
bool rfsm_validation_start(RfsmPool *pool, RfsmCall *call, RfsmError **err);

/* If the run of `folder` is serving: adds the server to `servers` (as under "mcpServers"; or NULL),
 * and names the program that starts it in $RFSM_VALIDATION_SERVER. */
void rfsm_validation_offer(const char *folder, RfsmSandbox *sandbox, cJSON *servers);

/* The other end. `place` is the socket's folder. For {"argv": [...]} it gives {"ok", "exit",
 * "timed_out", "output"}; for {}, {"allow": [...]}. */
cJSON *rfsm_validation_ask(const char *place, const cJSON *request, RfsmError **err);
