#include "tools/cli/batch.h"

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    const RfsmQueue *queue = RFSM_LOAD(pool, RfsmQueue, args[0], G_MAXINT, err);
    return queue ? rfsm_cli_drive_queue(pool, queue, false, err) : RFSM_EXIT_BAD_INPUT;
}

const RfsmCommand rfsm_command_queue = {
    .name = "queue",
    .group = RFSM_GROUP_HIDDEN,
    .usage = "FILE",
    .summary = "Drive the queue that --detach has left in a file.",
    .min_args = 1,
    .max_args = 1,
    .run = run,
};
