#pragma once
/* An agent at its place of work: the sandbox of its role, and the MCP servers that it gets. */

#include "adapters/agents/provider.h"
#include "states/sandbox/role.h"

/* A talk with the agent in a new sandbox; both end with the pool. `folder` is its settings folder:
 * see RfsmTalkPlace. With no checkout here, it gets no servers. `validation` is the place of the
 * validation runs' server, or NULL. */
RfsmTalk *rfsm_agent_sandbox_open(RfsmPool *pool, const RfsmSandboxSpec *spec,
                                  const RfsmAgent *agent, const char *folder,
                                  const char *validation, RfsmError **err);

/* The servers of the base's .mcp.json for a writer, those that `mcp_allow` names, and the graph.
 * Fails if a list that is needed cannot be read. Without a sandbox it only checks that. */
cJSON *rfsm_agent_mcp_servers(const RfsmPlan *plan, const RfsmAgent *agent, bool writes,
                              RfsmSandbox *sandbox, RfsmError **err);

/* The text of a file in the plan's base; "" if there is none. g_free it. */
char *rfsm_base_file(const RfsmPlan *plan, RfsmStore *store, const char *path, size_t limit,
                     RfsmError **err);
