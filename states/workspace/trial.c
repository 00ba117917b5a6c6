#include "states/workspace/trial.h"

#include "states/commands/executor.h"
#include "states/workspace/scratch.h"
#include "states/workspace/workspace_private.h"

static bool fail_changed(const char *words, RfsmError **err)
{
    return rfsm_fail(err, RFSM_ERROR_CONFLICT,
                     "commit what set-up writes there, or use a command that leaves it alone",
                     "set-up changed %s", words);
}

static bool run_commands(const RfsmTrial *trial, const RfsmWorkspace *workspace, const char *folder,
                         bool setup, bool *ok, RfsmError **err)
{
    const char *purpose = setup ? "setup" : "tests";
    const RfsmPlanCommand *const *commands = setup ? trial->plan->setup : trial->plan->tests;
    if (!RFSM_COUNT(commands))
        return true;
    RfsmExecutorUse use = {
        .spec = {trial->plan, setup ? RFSM_ROLE_SETUP : RFSM_ROLE_TESTS, workspace->path,
                 workspace->mounts, folder, .on_base = true, .credentials = setup},
        .setup = setup,
        .tests = !setup,
    };
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmExecutor *executor = rfsm_executor_open(pool, &use, err);
    if (!executor)
        return false;
    RFSM_EACH (command, commands) {
        trial->started(purpose, command, trial->user);
        const RfsmCommandNote *note = rfsm_executor_run(pool, executor, command, INT64_MAX, err);
        if (!note)
            return false;
        trial->ended(purpose, note, trial->user);
        *ok = *ok && !rfsm_record_is_failure(note);
        if (setup && !*ok)
            return true;
    }
    g_autofree char *changed = NULL;
    return rfsm_executor_finish(executor, &changed, err) &&
           (!changed || fail_changed(rfsm_pool_printf(pool, "%s, which git tracks", changed), err));
}

static bool try_in(const RfsmTrial *trial, const char *folder, RfsmError **err)
{
    const char *base = trial->plan->base.commit;
    g_autoptr(RfsmWorkspace) workspace = rfsm_workspace_at(trial->plan, folder, "trial", err);
    bool ok = true;
    if (!workspace || !rfsm_checkout_reset(&workspace->checkout, &(RfsmReset){base, base}, err) ||
        !rfsm_workspace_load_mounts(workspace, err) ||
        !run_commands(trial, workspace, folder, true, &ok, err))
        return false;
    if (!ok)
        return true;
    RfsmSetupResult outcome = {0};
    workspace->tree = base; /* as a clean checkout */
    return rfsm_workspace_survey(workspace, base, &outcome, err) &&
           (outcome.spoiled ? fail_changed(outcome.spoiled, err)
                            : run_commands(trial, workspace, folder, false, &ok, err));
}

bool rfsm_trial_run(const RfsmTrial *trial, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const char *folder = rfsm_scratch_folder(pool, err);
    return folder && try_in(trial, folder, err);
}
