#include "states/workspace/workspace_private.h"

RfsmWorkspace *rfsm_workspace_at(const RfsmPlan *plan, const char *folder, const char *name,
                                 RfsmError **err)
{
    RfsmStore *store = rfsm_store_of_plan(plan, err);
    if (!store)
        return NULL;
    RfsmWorkspacePrivate *private = g_new0(RfsmWorkspacePrivate, 1);
    private->home = g_build_filename(folder, "work", name, NULL);
    private->checkout = (RfsmCheckout){store, private->home, plan->sandbox.enabled};
    RfsmWorkspace *workspace = g_new0(RfsmWorkspace, 1);
    workspace->path = rfsm_checkout_path(&private->checkout);
    workspace->private = private;
    return workspace;
}

char *rfsm_workspace_file(const RfsmWorkspace *workspace, const char *name)
{
    return g_build_filename(workspace->private->home, name, NULL);
}

bool rfsm_workspace_load_mounts(RfsmWorkspace *workspace, RfsmError **err)
{
    g_strfreev(workspace->mounts);
    workspace->mounts = rfsm_checkout_mounts(&workspace->private->checkout, err);
    return workspace->mounts != NULL;
}

bool rfsm_workspace_keep_all(const char *path, const struct stat *status, void *user)
{
    (void)path, (void)status, (void)user;
    return true;
}

RfsmCommandNotes rfsm_workspace_run(const RfsmWorkspace *workspace, const RfsmSeries *series,
                                    RfsmError **err)
{
    RfsmRole clean = series->purpose == RFSM_PURPOSE_SETUP ? RFSM_ROLE_SETUP : RFSM_ROLE_TESTS;
    RfsmSandboxSpec spec = {.plan = rfsm_call_plan(series->call),
                            .role = workspace->tree ? clean : RFSM_ROLE_WRITER,
                            .checkout = workspace->path,
                            .mounts = workspace->mounts,
                            .folder = rfsm_call_folder(series->call),
                            .pack = workspace->pack,
                            .on_base = workspace->on_base,
                            .fresh = series->fresh,
                            .validation = series->purpose == RFSM_PURPOSE_VALIDATION,
                            .credentials = series->credentials};
    return rfsm_series_run(series, &spec, err);
}

bool rfsm_workspace_setup_commands(RfsmCall *call, const RfsmWorkspace *workspace, RfsmSetup setup,
                                   const RfsmCommandNote **failure, RfsmError **err)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    const RfsmPlanCommand *const *commands = NULL;
    for (int i = setup.from; i < setup.to; i++)
        RFSM_APPEND(rfsm_call_pool(call), commands, plan->setup[i]);
    *failure = NULL;
    /* A project that is built only on the target needs no set-up in a writer's checkout here. */
    if (!workspace->tree && rfsm_role_is_on_target(plan, RFSM_ROLE_SETUP) &&
        !rfsm_role_is_on_target(plan, RFSM_ROLE_WRITER))
        return true;
    RfsmSeries series = {call,
                         RFSM_PURPOSE_SETUP,
                         commands,
                         workspace->tree,
                         .credentials = setup.credentials,
                         .fresh = setup.fresh,
                         .detour = setup.detour,
                         .first = setup.from};
    RfsmCommandNotes notes = rfsm_workspace_run(workspace, &series, err);
    *failure = rfsm_series_failure(notes);
    return notes != NULL;
}

void rfsm_setup_result_clear(RfsmSetupResult *outcome)
{
    g_strfreev(outcome->added);
    if (outcome->files)
        g_ptr_array_unref(outcome->files);
    *outcome = (RfsmSetupResult){0};
}

bool rfsm_workspace_run_setup(RfsmCall *call, const RfsmWorkspace *workspace, const char *tree,
                              RfsmSetup setup, RfsmSetupResult *outcome, RfsmError **err)
{
    const RfsmCheckout *checkout = &workspace->private->checkout;
    rfsm_setup_result_clear(outcome);
    if (!rfsm_workspace_setup_commands(call, workspace, setup, &outcome->failure, err))
        return false;
    if (outcome->failure)
        return true;

    /* Ignored files never reach a candidate, but a clean checkout must get them back. */
    outcome->added = rfsm_checkout_extras(checkout, workspace->tree != NULL, err);
    outcome->files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
    const RfsmIntake intake = {problems, (const char *const *)outcome->added, outcome->files};
    g_autofree char *after = outcome->added ? rfsm_checkout_snapshot(checkout, &intake, err) : NULL;
    g_autoptr(GPtrArray) changes =
        after ? rfsm_diff_changes(checkout->store, tree, after, err) : NULL;
    if (!changes || (!changes->len && !problems->len))
        return changes != NULL;
    g_autofree char *words = changes->len
                                 ? g_strdup_printf("%s%s, which git tracks",
                                                   ((const RfsmChange *)changes->pdata[0])->path,
                                                   changes->len > 1 ? " and more" : "")
                                 : g_strconcat("what no tree can hold: ", problems->pdata[0], NULL);
    return (outcome->failure = rfsm_series_spoiled(call, workspace->tree, words, err)) != NULL;
}

bool rfsm_workspace_set_up_base(RfsmCall *call, const RfsmWorkspace *workspace,
                                RfsmSetupResult *outcome, RfsmError **err)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    const RfsmSetup all = {.to = (int)RFSM_COUNT(plan->setup), .credentials = true};
    return rfsm_workspace_run_setup(call, workspace, plan->base.commit, all, outcome, err) &&
           (!outcome->failure ||
            rfsm_series_tell(
                call, "Set-up failed", outcome->failure,
                "mend `setup` in .rfsm/config.yaml; `rfsm doctor` tries it with no agent", err));
}

bool rfsm_workspace_fail_setup(RfsmError **err)
{
    return rfsm_fail(err, RFSM_ERROR_UNAVAILABLE, "see `rfsm log`, mend the cause, and resume",
                     "the run's checkouts had been freed, and set-up failed in the new ones");
}

void rfsm_workspace_free(RfsmWorkspace *workspace)
{
    if (!workspace)
        return;
    rfsm_lock_free(workspace->private->lock);
    rfsm_store_free(workspace->private->checkout.store);
    g_free(workspace->private->home);
    g_free(workspace->private);
    g_strfreev(workspace->mounts);
    g_free(workspace->tree);
    g_free(workspace->pack);
    g_free(workspace->path);
    g_free(workspace);
}
