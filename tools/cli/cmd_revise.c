#include "tools/cli/follow.h"
#include "tools/ops/ci.h"
#include "tools/ops/runs.h"

static gboolean yes, detach, from_ci, from_comments;

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    RfsmFeedback feedback = {NULL, from_ci, from_comments};
    const char *name = rfsm_cli_run_and_text(args, &feedback.text);
    if (!feedback.text && !from_ci && !from_comments)
        return rfsm_cli_misuse(err, "give a run and some text, or --from-ci, or --from-comments",
                               "there is nothing to tell the writer");
    const RfsmRecord *earlier = rfsm_runs_open(pool, name, err);
    const RfsmPlan *plan = earlier ? rfsm_ci_revision(pool, earlier, &feedback, err) : NULL;
    /* Anyone may have written them, and the card has room for one line. */
    if (plan && from_comments)
        rfsm_cli_say("%s\n", plan->revision->text);
    return plan ? rfsm_cli_launch(plan, yes, detach, err) : RFSM_EXIT_BAD_INPUT;
}

const RfsmCommand rfsm_command_revise = {
    .name = "revise",
    .group = RFSM_GROUP_STEER,
    .usage = "[RUN] [TEXT] [--from-ci] [--from-comments]",
    .summary = "Start a new run from an earlier run's change.",
    .details = "It keeps the earlier base and rules, so the whole change passes the gates again. "
               "If that run was published, this one's commit goes on top and updates the same "
               "merge request.",
    .max_args = 2,
    .options =
        RFSM_OPTIONS(RFSM_FLAG("from-ci", 0, &from_ci, "Give the writer the logs of its failed CI"),
                     RFSM_FLAG("from-comments", 0, &from_comments,
                               "Give the writer the comments on its merge request"),
                     RFSM_FLAG("yes", 'y', &yes, "Approve the card, and nothing else"),
                     RFSM_FLAG("detach", 'd', &detach, "Print the run's id and leave it running")),
    .run = run,
};
