#pragma once
/* MCP's streamable HTTP transport, at the path /mcp. */

#include "tools/mcp/mcp.h"

/* Serves until the interrupt flag goes up. `ready` is told where, once clients can connect. */
bool rfsm_mcp_serve_http(const RfsmMcpServer *server, int port,
                         void (*ready)(const char *url, const char *token), RfsmError **err);
