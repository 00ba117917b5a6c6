#include "tools/cli/follow.h"
#include "tools/cli/patience.h"
#include "tools/ops/revise.h"
#include "tools/ops/runs.h"

static gboolean yes, detach, from_ci, from_comments;
static RfsmRevise revise = {.rounds = G_MININT};

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    if (revise.rounds != G_MININT && revise.rounds < 1)
        return rfsm_cli_misuse(err, NULL, "--rounds must be at least 1");
    revise.rounds = MAX(revise.rounds, 0);
    revise.from_ci = from_ci;
    revise.from_comments = from_comments;
    const RfsmRecord *earlier =
        rfsm_runs_open(pool, rfsm_cli_run_and_text(args, &revise.text), err);
    const RfsmPlan *plan = earlier ? rfsm_revise(pool, earlier, &revise, err) : NULL;
    /* Anyone may have written them, and the card has room for one line. */
    if (plan && from_comments)
        rfsm_cli_say("%s\n", plan->revision->text);
    return plan ? rfsm_cli_launch(plan, yes, detach, err) : RFSM_EXIT_BAD_INPUT;
}

const RfsmCommand rfsm_command_revise = {
    .name = "revise",
    .group = RFSM_GROUP_STEER,
    .usage = "[RUN] [TEXT]",
    .summary = "Have the writer go on from an earlier run's change.",
    .details = "The writer gets what that run left failing or open, and any TEXT. It starts from "
               "your commits on the run's branch, if there are any. The whole change passes the "
               "gates again. If that run was published, this one's commit goes on top and updates "
               "the same merge request.",
    .max_args = 2,
    .options = RFSM_OPTIONS(
        RFSM_OPTION("base", 0, STRING, &revise.base, "REV",
                    "Move the change onto this commit or run; the writer resolves conflicts"),
        RFSM_OPTION("change", 0, STRING, &revise.change, "REV", "Take this for the run's branch"),
        RFSM_OPTION("accept", 0, STRING_ARRAY, &revise.accept, "TEXT",
                    "One more criterion; may be repeated"),
        RFSM_OPTION("writer", 0, STRING, &revise.writer, "AGENT", "The agent that writes"),
        RFSM_OPTION("rounds", 0, INT, &revise.rounds, "N", "How often the writer may try"),
        RFSM_FLAG("from-ci", 0, &from_ci, "Give the writer the logs of its failed CI"),
        RFSM_FLAG("from-comments", 0, &from_comments,
                  "Give the writer the comments on its merge request"),
        RFSM_FLAG("yes", 'y', &yes, "Approve the card, and nothing else"),
        RFSM_FLAG("detach", 'd', &detach, "Print the run's id and leave it running"),
        RFSM_PATIENCE_OPTION),
    .run = run,
};
