#pragma once
/* rfsm's MCP servers. Each serves one client on standard input and output. */

#include "engine/base/pool.h"
#include "tools/web/http.h"

/* An assistant plans, starts and follows runs. With `ready`, it serves HTTP on `port` instead. */
bool rfsm_mcp_serve_control(bool read_only, int port, RfsmHttpReady ready, RfsmError **err);

/* An assistant reads the forges of the user's policy. */
bool rfsm_mcp_serve_forge(RfsmPool *pool, RfsmError **err);

/* Agents look around the project at `root`. It answers at once, and indexes in the background. */
bool rfsm_mcp_serve_graph(const char *root, RfsmError **err);

/* An agent asks for a run where the tests run. `place` holds the socket of
 * states/agents/validation.h. */
bool rfsm_mcp_serve_validation(RfsmPool *pool, const char *place, RfsmError **err);
