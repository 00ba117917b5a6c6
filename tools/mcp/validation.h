#pragma once
/* The MCP server through which a writer asks for a run on the SSH target. */

#include "engine/base/error.h"

/* Serves on standard input and output. `place` holds the socket of states/agents/validation.h. */
bool rfsm_mcp_validation_serve(const char *place, RfsmError **err);
