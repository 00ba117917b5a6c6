#include <stdio.h>

#include "tools/cli/cli.h"
#include "tools/mcp/control.h"

static gboolean read_only, http;
static int port;

static void announce(const char *url, const char *token)
{
    g_autoptr(cJSON) where = cJSON_CreateObject();
    rfsm_json_put_text(where, "url", url);
    rfsm_json_put_text(where, "token", token);
    if (rfsm_cli_wants_json())
        rfsm_cli_print_json(where);
    else
        rfsm_cli_print("%s\nAuthorization: Bearer %s\n", url, token);
    fflush(stdout);
}

static RfsmExit run(G_GNUC_UNUSED char **args, RfsmError **err)
{
    RfsmControlOptions options = {read_only, http || port ? announce : NULL, port};
    return rfsm_mcp_serve_control(&options, err) ? RFSM_EXIT_OK : RFSM_EXIT_BAD_INPUT;
}

const RfsmCommand rfsm_command_mcp_control = {
    .name = "mcp control",
    .group = RFSM_GROUP_ELSEWHERE,
    .usage = "",
    .summary = "Let an assistant plan, start and follow runs over MCP.",
    .details = "It works in the repository around the working folder, and in those under "
               "mcp.repositories in your policy. Approvals come to you, never from the model.",
    .options =
        (const GOptionEntry[]){
            {"read-only", 0, 0, G_OPTION_ARG_NONE, &read_only, "Offer only the tools that read"},
            {"http", 0, 0, G_OPTION_ARG_NONE, &http,
             "Serve HTTP on loopback, and print its address and token"},
            {"port", 0, 0, G_OPTION_ARG_INT, &port, "The same, on this port", "N"},
            {0},
        },
    .run = run,
};
