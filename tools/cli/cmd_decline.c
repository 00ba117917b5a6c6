#include "tools/cli/decide.h"

static RfsmExit run(RfsmPool *pool G_GNUC_UNUSED, char **args, RfsmError **err)
{
    return rfsm_cli_decide(args[0], false, err);
}

const RfsmCommand rfsm_command_decline = {
    .name = "decline",
    .group = RFSM_GROUP_STEER,
    .usage = "[RUN]",
    .summary = "Say no to what a run waits for.",
    .max_args = 1,
    .shared = rfsm_cli_decide_options,
    .run = run,
};
