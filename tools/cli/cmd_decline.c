#include "tools/cli/decide.h"

static RfsmExit run(RfsmPool *pool G_GNUC_UNUSED, char **args, RfsmError **err)
{
    return rfsm_cli_decide(args, false, err);
}

const RfsmCommand rfsm_command_decline = {
    .name = "decline",
    .group = RFSM_GROUP_STEER,
    .usage = "[RUN] [TEXT]",
    .summary = "Say no to what a run waits for.",
    .details = "With TEXT, a plan or a change goes back to its agent, while rounds remain.",
    .max_args = 2,
    .shared = rfsm_cli_decide_options,
    .run = run,
};
