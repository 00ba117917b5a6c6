#include "tools/cli/cli.h"
#include "tools/mcp/servers.h"

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    return rfsm_mcp_serve_validation(pool, args[0], err) ? RFSM_EXIT_OK : RFSM_EXIT_BAD_INPUT;
}

const RfsmCommand rfsm_command_mcp_validation = {
    .name = "mcp validation",
    .group = RFSM_GROUP_HIDDEN,
    .usage = "FOLDER",
    .summary = "Serve an agent the tool that runs a command where its run's tests run.",
    .min_args = 1,
    .max_args = 1,
    .run = run,
};
