#pragma once
/* What the tools of `rfsm mcp control` share. */

#include "tools/mcp/mcp.h"
#include "tools/ops/reach.h"

/* One call, with what its arguments name already held against the user's policy. */
typedef struct RfsmAsk {
    RfsmMcpCall *call;
    const cJSON *args;
    const RfsmReach *reach;
    const RfsmHistory *history; /* of the argument `run`, or NULL */
} RfsmAsk;

/* Every tool starts here, so none can forget the policy. RFSM_CONTROL(f) fills in a row. */
typedef struct RfsmControlHandler {
    cJSON *(*handle)(const RfsmAsk *ask, RfsmError **err);
} RfsmControlHandler;
cJSON *rfsm_mcp_control_run(RfsmMcpCall *call, const cJSON *args, RfsmError **err);

/* clang-format off */
#define RFSM_CONTROL(function) \
    .run = rfsm_mcp_control_run, .data = &(const RfsmControlHandler){function}
#define RFSM_RUN_PARAM {"run", RFSM_TYPE_TEXT, "A run's id.", .required = true}
#define RFSM_REPOSITORY_PARAM \
    {"repository", RFSM_TYPE_TEXT, "One that `doctor` lists, if not the server's own."}
/* clang-format on */

/* The folder that the argument `repository` means. g_free it. */
char *rfsm_ask_folder(const RfsmAsk *ask, RfsmError **err);

/* Takes a run's JSON, or NULL. If the run waits, adds `question`: all that the person must see. */
cJSON *rfsm_ask_with_question(cJSON *run, RfsmError **err);

extern const RfsmMcpTool rfsm_mcp_order_tools[], rfsm_mcp_look_tools[], rfsm_mcp_steer_tools[];
