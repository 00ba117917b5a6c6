#include "tools/cli/follow.h"
#include "tools/ops/drive.h"
#include "tools/ops/runs.h"

static RfsmExit run(RfsmPool *pool G_GNUC_UNUSED, char **args, RfsmError **err)
{
    g_autofree char *id = rfsm_runs_resolve(args[0], err);
    if (!id || !rfsm_drive_stop(id, "command", err) ||
        rfsm_cli_conclude(id, err) == RFSM_EXIT_BAD_INPUT)
        return RFSM_EXIT_BAD_INPUT;
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_stop = {
    .name = "stop",
    .group = RFSM_GROUP_STEER,
    .usage = "[RUN]",
    .summary = "End a run, wherever it is running.",
    .details = "The writer's files are kept, and `rfsm revise` can start from them.",
    .max_args = 1,
    .run = run,
};
