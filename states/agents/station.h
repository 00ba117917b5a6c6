#pragma once
/* An agent at its place of work: the jail of its role, and the MCP servers that the role gets. */

#include "adapters/agents/talk.h"
#include "states/sandbox/jail.h"

typedef struct RfsmStation {
    RfsmSandbox *sandbox;
    cJSON *servers;
    RfsmTalk *talk;
} RfsmStation;

/* `folder` is the agent's settings folder: see RfsmPost. With no checkout here, it gets no
 * servers. */
bool rfsm_station_init(RfsmStation *station, const RfsmJail *jail, const cJSON *agent,
                       const char *folder, RfsmError **err);
void rfsm_station_clear(RfsmStation *station);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsmStation, rfsm_station_clear)

/* The servers of the base's .mcp.json for a writer, those that `mcp_allow` names, and the graph.
 * Fails if a list that is needed cannot be read. Without a sandbox it only checks that. */
cJSON *rfsm_station_servers(const cJSON *plan, const cJSON *agent, bool writes,
                            RfsmSandbox *sandbox, RfsmError **err);

/* The text of a file in the plan's base; "" if there is none. g_free it. */
char *rfsm_station_base_file(const cJSON *plan, const char *path, size_t limit, RfsmError **err);
