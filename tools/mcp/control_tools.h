#pragma once
/* What the tools of `rfsm mcp control` share. */

#include "tools/mcp/mcp.h"
#include "tools/ops/allowed.h"

/* The arguments of all the tools. Each tool's table has rows for those that it takes. */
typedef struct RfsmControlArgs {
    const char *run, *repository, *digest, *text, *path, *project, *url;
    const char *order, *base, *workflow, *target, *title, *request;
    const char *priority, *source_id, *writer, *change, *onto;
    RfsmTexts acceptance, non_goals, scope;
    int64_t rounds;
    bool of_base, recursive, from_ci, from_comments;
    int64_t wait, after, offset;
    RfsmMaybeInt limit, start_line, end_line, max_bytes;
    const char *since, *cursor;
    RfsmTexts argv;
    RfsmMaybeInt timeout;
    bool dry_run;
} RfsmControlArgs;

/* One call, with what its arguments name already held against the user's policy. */
typedef struct RfsmAsk {
    RfsmMcpCall *call;
    RfsmPool *pool;
    const RfsmControlArgs *args;
    const RfsmAllowed *allowed;
    const RfsmRecord *record; /* of the argument `run`, or NULL */
} RfsmAsk;

/* Every tool starts here, so none can forget the policy. RFSM_CONTROL(f) fills in a row. */
typedef struct RfsmControlHandler {
    cJSON *(*handle)(const RfsmAsk *ask, RfsmError **err);
} RfsmControlHandler;
cJSON *rfsm_mcp_control_run(RfsmMcpCall *call, RfsmError **err);

/* clang-format off */
#define RFSM_CONTROL(function) \
    .run = rfsm_mcp_control_run, .data = &(const RfsmControlHandler){function}
#define RFSM_NEEDS(...) RFSM_KEY(RfsmControlArgs, __VA_ARGS__)
#define RFSM_TAKES(...) RFSM_OPTIONAL(RfsmControlArgs, __VA_ARGS__)
#define RFSM_RUN_PARAM RFSM_NEEDS(run, TEXT, "A run's id.")
#define RFSM_REPOSITORY_PARAM \
    RFSM_TAKES(repository, TEXT, "One that `doctor` lists, if not the server's own.")
/* clang-format on */

/* The JSON of a run, or NULL for NULL. If it waits, with `question`: all the person must see. */
cJSON *rfsm_ask_with_question(const RfsmRun *run, RfsmError **err);

extern const RfsmMcpTool rfsm_mcp_order_tools[], rfsm_mcp_look_tools[], rfsm_mcp_live_tools[],
    rfsm_mcp_steer_tools[];
