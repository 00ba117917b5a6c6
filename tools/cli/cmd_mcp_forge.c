#include "tools/cli/cli.h"
#include "tools/mcp/servers.h"

static RfsmExit run(RfsmPool *pool, char **args G_GNUC_UNUSED, RfsmError **err)
{
    return rfsm_mcp_serve_forge(pool, err) ? RFSM_EXIT_OK : RFSM_EXIT_BAD_INPUT;
}

const RfsmCommand rfsm_command_mcp_forge = {
    .name = "mcp forge",
    .group = RFSM_GROUP_ELSEWHERE,
    .summary = "Let an assistant read your forges, over MCP on standard input.",
    .details =
        "It reads the projects that your policy allows. It cannot write, nor reach local files.",
    .run = run,
};
