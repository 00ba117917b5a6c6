#pragma once
/* The read-only MCP server for the forges of the user's policy. */

#include "engine/base/error.h"

/* Serves one client on standard input and output. */
bool rfsm_mcp_forge_serve(RfsmError **err);
