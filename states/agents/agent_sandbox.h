#pragma once
/* An agent at its place of work: the sandbox of its role, and the MCP servers that the role gets.
 */

#include "adapters/agents/talk.h"
#include "states/sandbox/role.h"

typedef struct RfsmAgentSandbox {
    RfsmSandbox *sandbox;
    cJSON *servers;
    RfsmTalk *talk;
} RfsmAgentSandbox;

/* `folder` is the agent's settings folder: see RfsmPost. With no checkout here, it gets no
 * servers. */
bool rfsm_agent_sandbox_init(RfsmAgentSandbox *sandboxed, const RfsmSandboxSpec *spec,
                             const RfsmAgent *agent, const char *folder, RfsmError **err);
void rfsm_agent_sandbox_clear(RfsmAgentSandbox *sandboxed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsmAgentSandbox, rfsm_agent_sandbox_clear)

/* The servers of the base's .mcp.json for a writer, those that `mcp_allow` names, and the graph.
 * Fails if a list that is needed cannot be read. Without a sandbox it only checks that. */
cJSON *rfsm_agent_mcp_servers(const RfsmPlan *plan, const RfsmAgent *agent, bool writes,
                              RfsmSandbox *sandbox, RfsmError **err);

/* The text of a file in the plan's base; "" if there is none. g_free it. */
char *rfsm_base_file(const RfsmPlan *plan, const char *path, size_t limit, RfsmError **err);
