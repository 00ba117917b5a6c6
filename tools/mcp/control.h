#pragma once
/* The MCP server through which an assistant plans, starts and follows runs. */

#include "engine/base/error.h"

typedef struct RfsmControlOptions {
    bool read_only;
    /* With `ready`, it serves HTTP on `port` in place of stdio. See tools/mcp/streamable.h. */
    void (*ready)(const char *url, const char *token);
    int port;
} RfsmControlOptions;

bool rfsm_mcp_serve_control(const RfsmControlOptions *options, RfsmError **err);
