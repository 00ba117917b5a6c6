#include "tools/cli/follow.h"
#include "tools/cli/patience.h"
#include "tools/ops/revise.h"
#include "tools/ops/runs.h"

static gboolean yes, detach;
static RfsmRevise revise = {.recheck = true};

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    const RfsmRecord *earlier = rfsm_runs_open(pool, args[0], err);
    const RfsmPlan *plan = earlier ? rfsm_revise(pool, earlier, &revise, err) : NULL;
    if (!plan)
        return rfsm_cli_failure(*err);
    return rfsm_cli_launch(plan, yes, detach, err);
}

const RfsmCommand rfsm_command_recheck = {
    .name = "recheck",
    .group = RFSM_GROUP_STEER,
    .usage = "[RUN]",
    .summary = "Judge a run's branch as it stands, with no writer.",
    .details = "A new run takes the branch, even if you have amended, rebased or renamed it, "
               "through the gates, tests and review. It can then be landed, published and "
               "attested. A conflict exits 1, and is for `rfsm revise`.",
    .max_args = 1,
    .options = RFSM_OPTIONS(
        RFSM_OPTION("base", 0, STRING, &revise.base, "REV",
                    "Move the change onto this commit or run"),
        RFSM_OPTION("change", 0, STRING, &revise.change, "REV", "Take this for the run's branch"),
        RFSM_FLAG("yes", 'y', &yes, "Approve the card, and nothing else"),
        RFSM_FLAG("detach", 'd', &detach, "Print the run's id and leave it running"),
        RFSM_PATIENCE_OPTION),
    .run = run,
};
