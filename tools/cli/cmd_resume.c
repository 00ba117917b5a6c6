#include "tools/cli/batch.h"
#include "tools/cli/follow.h"
#include "tools/cli/patience.h"
#include "tools/ops/patience.h"
#include "tools/ops/runs.h"

static gboolean detach;
static int jobs = 1;

/* A run that sleeps has its process, and goes on there. */
static bool wake(RfsmPool *pool, const char *id, const RfsmRun **woken, RfsmError **err)
{
    const RfsmRun *run = rfsm_runs_is_live(id) ? rfsm_runs_status(pool, id, NULL) : NULL;
    *woken = run && rfsm_run_is_asleep(run) ? run : NULL;
    if (*woken)
        rfsm_cli_say("Run %s was asleep, and tries again now.", id);
    return !*woken || rfsm_patience_wake(run, err);
}

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    guint count = MAX(g_strv_length(args), 1);
    g_auto(GStrv) runs = g_new0(char *, count + 1);
    for (guint i = 0; i < count; i++)
        if (!(runs[i] = rfsm_runs_resolve(args[i], err)))
            return rfsm_cli_break_off("RUN", err);
    if (!rfsm_cli_give_patience((RfsmTexts)runs, err))
        return RFSM_EXIT_PAUSED;
    if (count > 1)
        return rfsm_cli_drive_batch(pool, (RfsmTexts)runs, detach, jobs, err);
    const RfsmRun *woken = NULL;
    if (!wake(pool, runs[0], &woken, err))
        return RFSM_EXIT_PAUSED;
    if (!woken)
        return rfsm_cli_proceed(runs[0], detach, err);
    rfsm_cli_offer_json(RFSM_WRITE(RfsmRun, woken));
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_resume = {
    .name = "resume",
    .group = RFSM_GROUP_STEER,
    .usage = "[RUN...]",
    .summary = "Go on with a paused or interrupted run.",
    .details = "The unfinished step is repeated in the same workspace, and spends no round.\n"
               "A run that sleeps through a limit is woken.",
    .max_args = -1,
    .options = RFSM_OPTIONS(
        RFSM_FLAG("detach", 'd', &detach, "Leave it to go on by itself"), RFSM_PATIENCE_OPTION,
        RFSM_OPTION("jobs", 'j', INT, &jobs, "N", "Resume this many runs at a time")),
    .run = run,
};
