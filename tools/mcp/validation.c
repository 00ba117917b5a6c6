#include "tools/mcp/servers.h"

#include "tools/mcp/mcp.h"
#include "tools/ops/validation.h"

typedef struct Args {
    RfsmTexts argv;
} Args;

static cJSON *validate(RfsmMcpCall *call, RfsmError **err)
{
    return rfsm_validation_run(call->user, RFSM_MCP_ARGS(call, Args)->argv, err);
}

bool rfsm_mcp_serve_validation(RfsmPool *pool, const char *place, RfsmError **err)
{
    RfsmTexts programs = rfsm_validation_programs(pool, place, err);
    if (!programs)
        return false;
    g_autofree char *list = rfsm_texts_join(programs, ", ");
    g_autofree char *description = g_strdup_printf(
        "Run a command on the machine that builds and tests this project, on a copy of your files "
        "as they are now, and get its output. Nothing that it writes is kept, so build and test "
        "in one command. It has no network. The program must be one of: %s.",
        list);
    const RfsmMcpTool tools[] = {
        {"validate", description,
         RFSM_FIELDS(
             RFSM_KEY(Args, argv, TEXTS, "The program and its arguments; no shell reads them.")),
         RFSM_MCP_READS, .run = validate},
        {0},
    };
    RfsmMcpServer server = {
        .name = "rfsm-validation",
        .instructions = "This project is built and tested on another machine. Check your work "
                        "there with `validate` before you finish.",
        .tools = tools,
        .user = (void *)place,
    };
    return rfsm_mcp_serve_stdio(&server, err);
}
