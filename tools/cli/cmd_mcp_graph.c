#include "tools/cli/cli.h"
#include "tools/mcp/graph.h"

static char *root;

static RfsmExit run(G_GNUC_UNUSED char **args, RfsmError **err)
{
    return rfsm_mcp_serve_graph(root ? root : ".", err) ? RFSM_EXIT_OK : RFSM_EXIT_BAD_INPUT;
}

const RfsmCommand rfsm_command_mcp_graph = {
    .name = "mcp graph",
    .group = RFSM_GROUP_ELSEWHERE,
    .usage = "",
    .summary = "Serve a project's definitions, references and imports over MCP.",
    .details = "A run gives this server to its agents by itself. It needs universal-ctags, changes "
               "nothing in the project, and matches references by name.",
    .options =
        (const GOptionEntry[]){
            {"root", 0, 0, G_OPTION_ARG_FILENAME, &root, "The project, if not the working folder",
             "FOLDER"},
            {0},
        },
    .run = run,
};
