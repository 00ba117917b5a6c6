#include "tools/cli/decide.h"

static RfsmExit run(RfsmPool *pool G_GNUC_UNUSED, char **args, RfsmError **err)
{
    return rfsm_cli_decide(args, true, err);
}

const RfsmCommand rfsm_command_approve = {
    .name = "approve",
    .group = RFSM_GROUP_STEER,
    .usage = "[RUN] [TEXT]",
    .summary = "Say yes to what a run waits for, and continue it.",
    .details = "At a terminal it shows the question first. Elsewhere it needs --digest.\n"
               "Later agents are given TEXT.",
    .max_args = 2,
    .shared = rfsm_cli_decide_options,
    .run = run,
};
