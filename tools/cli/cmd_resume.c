#include "tools/cli/batch.h"
#include "tools/cli/follow.h"
#include "tools/ops/runs.h"

static gboolean detach;
static int jobs = 1;

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    guint count = MAX(g_strv_length(args), 1);
    g_auto(GStrv) runs = g_new0(char *, count + 1);
    for (guint i = 0; i < count; i++)
        if (!(runs[i] = rfsm_runs_resolve(args[i], err)))
            return rfsm_cli_break_off("RUN", err);
    return count == 1 ? rfsm_cli_proceed(runs[0], detach, err)
                      : rfsm_cli_drive_batch(pool, (RfsmTexts)runs, detach, jobs, err);
}

const RfsmCommand rfsm_command_resume = {
    .name = "resume",
    .group = RFSM_GROUP_STEER,
    .usage = "[RUN...]",
    .summary = "Go on with a paused or interrupted run.",
    .details = "The unfinished step is repeated in the same workspace, and spends no round.",
    .max_args = -1,
    .options =
        RFSM_OPTIONS(RFSM_FLAG("detach", 'd', &detach, "Leave it to go on by itself"),
                     RFSM_OPTION("jobs", 'j', INT, &jobs, "N", "Resume this many runs at a time")),
    .run = run,
};
