#include "tools/cli/cli.h"
#include "tools/mcp/servers.h"

static char *root = ".";

static RfsmExit run(RfsmPool *pool G_GNUC_UNUSED, char **args G_GNUC_UNUSED, RfsmError **err)
{
    return rfsm_mcp_serve_graph(root, err) ? RFSM_EXIT_OK : RFSM_EXIT_BAD_INPUT;
}

const RfsmCommand rfsm_command_mcp_graph = {
    .name = "mcp graph",
    .group = RFSM_GROUP_ELSEWHERE,
    .summary = "Serve a project's definitions, references and imports over MCP.",
    .details = "A run gives this server to its agents by itself. It needs universal-ctags, changes "
               "nothing in the project, and matches references by name.",
    .options = RFSM_OPTIONS(RFSM_OPTION("root", 0, FILENAME, &root, "FOLDER",
                                        "The project, if not the working folder")),
    .run = run,
};
