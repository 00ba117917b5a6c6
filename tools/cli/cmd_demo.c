#include "tools/cli/follow.h"
#include "tools/ops/audit.h"
#include "tools/ops/demo.h"
#include "tools/ops/runs.h"
#include "tools/view/replay.h"

static RfsmExit replay_latest(RfsmPool *pool, const char *project, RfsmError **err)
{
    RfsmQuery latest = {.project = project, .limit = 1};
    g_auto(GStrv) runs = rfsm_journal_find(rfsm_runs_journal(NULL), &latest, err);
    const RfsmReplayed *replay = runs ? rfsm_audit_replay_run(pool, runs[0], NULL, err) : NULL;
    if (!replay)
        return RFSM_EXIT_BAD_INPUT;
    g_autofree char *conclusion = rfsm_view_replay_conclusion(replay, NULL);
    g_autofree char *text =
        g_strdup_printf("\nAnyone can check the log, with `rfsm replay %s`:\n%s\n"
                        "The project is in %s.\nIn a repository of your own, begin with `rfsm "
                        "doctor` and `rfsm new`.",
                        runs[0], conclusion, project);
    rfsm_cli_show(text, false);
    return replay->diverged ? RFSM_EXIT_NO : RFSM_EXIT_OK;
}

static RfsmExit run(RfsmPool *pool, char **args G_GNUC_UNUSED, RfsmError **err)
{
    const RfsmPlan *plan = rfsm_demo_plan(pool, err);
    if (!plan)
        return RFSM_EXIT_BAD_INPUT;
    rfsm_cli_show(
        "This is a real run on a small C project, but the two agents are scripted: no model\n"
        "is called. The writer gets it wrong once. The demo approves this card for you.\n",
        false);
    RfsmExit status = rfsm_cli_launch(plan, true, false, err);
    return status == RFSM_EXIT_OK ? replay_latest(pool, plan->project.root, err) : status;
}

const RfsmCommand rfsm_command_demo = {
    .name = "demo",
    .group = RFSM_GROUP_START,
    .summary = "See a whole run, with scripted agents and no account.",
    .details = "It works in a scratch folder, and needs a C compiler.",
    .run = run,
};
