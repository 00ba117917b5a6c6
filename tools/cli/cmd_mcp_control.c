#include "tools/cli/cli.h"
#include "tools/mcp/servers.h"

static gboolean read_only, http;
static int port;

static void announce(const char *url, const char *token)
{
    rfsm_cli_answer(rfsm_cli_object(RFSM_STRINGS("url", url, "token", token)),
                    "%s\nAuthorization: Bearer %s\n", url, token);
}

static RfsmExit run(RfsmPool *pool G_GNUC_UNUSED, char **args G_GNUC_UNUSED, RfsmError **err)
{
    bool served = rfsm_mcp_serve_control(read_only, port, http || port ? announce : NULL, err);
    return served ? RFSM_EXIT_OK : RFSM_EXIT_BAD_INPUT;
}

const RfsmCommand rfsm_command_mcp_control = {
    .name = "mcp control",
    .group = RFSM_GROUP_ELSEWHERE,
    .summary = "Let an assistant plan, start and follow runs over MCP.",
    .details = "It works in the repository around the working folder, and in those under "
               "mcp.repositories in your policy. Approvals come to you, never from the model.",
    .options = RFSM_OPTIONS(
        RFSM_FLAG("read-only", 0, &read_only, "Offer only the tools that read"),
        RFSM_FLAG("http", 0, &http, "Serve HTTP on loopback, and print its address and token"),
        RFSM_OPTION("port", 0, INT, &port, "N", "The same, on this port")),
    .run = run,
};
