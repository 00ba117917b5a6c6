#pragma once
/* The MCP server that lets agents look around a project. */

#include "engine/base/error.h"

/* Serves the graph of `root` on stdio. It answers at once, and indexes in the background. */
bool rfsm_mcp_serve_graph(const char *root, RfsmError **err);
