#include "tools/mcp/validation.h"

#include "states/agents/validation.h"
#include "tools/mcp/mcp.h"

static cJSON *validate(RfsmMcpCall *call, const cJSON *args, RfsmError **err)
{
    return rfsm_validation_ask(rfsm_mcp_user(call), args, err);
}

bool rfsm_mcp_validation_serve(const char *place, RfsmError **err)
{
    g_autoptr(cJSON) nothing = cJSON_CreateObject();
    g_autoptr(cJSON) terms = rfsm_validation_ask(place, nothing, err);
    if (!terms)
        return false;
    g_auto(GStrv) programs = rfsm_json_to_strv(rfsm_json_get(terms, "allow"));
    g_autofree char *list = g_strjoinv(", ", programs);
    g_autofree char *description = g_strdup_printf(
        "Run a command on the machine that builds and tests this project, on a copy of your files "
        "as they are now, and get its output. Nothing that it writes is kept, so build and test "
        "in one command. It has no network. The program must be one of: %s.",
        list);
    const RfsmMcpTool tools[] = {
        {"validate", description,
         RFSM_FIELDS({"argv", RFSM_TYPE_LIST, "The program and its arguments; no shell reads them.",
                      .required = true, .item = &rfsm_field_text}),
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
