#include "tools/cli/follow.h"
#include "tools/ops/ci.h"
#include "tools/ops/runs.h"

static gboolean yes, detach, from_ci, from_comments;

static RfsmExit run(char **args, RfsmError **err)
{
    RfsmFeedback feedback = {NULL, from_ci, from_comments};
    const char *name = rfsm_cli_run_and_text(args, &feedback.text);
    if (!feedback.text && !from_ci && !from_comments) {
        rfsm_fail(err, RFSM_ERROR_USAGE,
                  "give a run and some text, or --from-ci, or --from-comments",
                  "there is nothing to tell the writer");
        return RFSM_EXIT_BAD_INPUT;
    }
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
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
        (const GOptionEntry[]){
            {"from-ci", 0, 0, G_OPTION_ARG_NONE, &from_ci,
             "Give the writer the logs of its failed CI"},
            {"from-comments", 0, 0, G_OPTION_ARG_NONE, &from_comments,
             "Give the writer the comments on its merge request"},
            {"yes", 'y', 0, G_OPTION_ARG_NONE, &yes, "Approve the card, and nothing else"},
            {"detach", 'd', 0, G_OPTION_ARG_NONE, &detach,
             "Print the run's id and leave it running"},
            {0},
        },
    .run = run,
};
