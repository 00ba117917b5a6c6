#include "tools/cli/batch.h"

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    const RfsmChain *chain = RFSM_LOAD(pool, RfsmChain, args[0], G_MAXINT, err);
    return chain ? rfsm_cli_drive_chain(pool, chain, err) : RFSM_EXIT_BAD_INPUT;
}

const RfsmCommand rfsm_command_chain = {
    .name = "chain",
    .group = RFSM_GROUP_HIDDEN,
    .usage = "FILE",
    .summary = "Drive the in-place queue that `rfsm run --detach` has left in a file.",
    .min_args = 1,
    .max_args = 1,
    .run = run,
};
