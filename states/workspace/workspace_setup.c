#include "states/workspace/workspace_private.h"

RfsmWorkspace *rfsm_workspace_at(const RfsmPlan *plan, const char *folder, const char *name,
                                 RfsmError **err)
{
    RfsmStore *store = rfsm_store_of_plan(plan, err);
    if (!store)
        return NULL;
    RfsmPool *pool = rfsm_pool_new();
    const RfsmCheckout checkout = {RFSM_KEEP(pool, store, rfsm_store_free),
                                   rfsm_pool_printf(pool, "%s/work/%s", folder, name),
                                   plan->sandbox.enabled};
    return RFSM_NEW(pool, RfsmWorkspace, rfsm_pool_text(pool, rfsm_checkout_path(&checkout)),
                    .checkout = checkout, .pool = pool);
}

const char *rfsm_workspace_file(const RfsmWorkspace *workspace, const char *name)
{
    return rfsm_pool_printf(workspace->pool, "%s/%s", workspace->checkout.home, name);
}

bool rfsm_workspace_load_mounts(RfsmWorkspace *workspace, RfsmError **err)
{
    workspace->mounts =
        RFSM_KEEP(workspace->pool, rfsm_checkout_mounts(&workspace->checkout, err), g_strfreev);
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
                            .fresh = series->setup.fresh,
                            .side = series->purpose == RFSM_PURPOSE_HOLDOUT ? "holdout" : NULL,
                            .credentials = series->setup.credentials};
    return rfsm_series_run(series, &spec, err);
}

bool rfsm_workspace_setup_commands(RfsmCall *call, const RfsmWorkspace *workspace, RfsmSetup setup,
                                   const RfsmCommandNote **failure, RfsmError **err)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    *failure = NULL;
    /* A project that is built only on the target needs no set-up in a writer's checkout here. */
    if (!workspace->tree && rfsm_role_is_on_target(plan, RFSM_ROLE_SETUP) &&
        !rfsm_role_is_on_target(plan, RFSM_ROLE_WRITER))
        return true;
    RfsmSeries series = {call, RFSM_PURPOSE_SETUP, plan->setup, workspace->tree, .setup = setup};
    RfsmCommandNotes notes = rfsm_workspace_run(workspace, &series, err);
    *failure = rfsm_series_failure(notes);
    return notes != NULL;
}

bool rfsm_workspace_survey(const RfsmWorkspace *workspace, const char *tree,
                           RfsmSetupResult *outcome, RfsmError **err)
{
    RfsmPool *pool = workspace->pool;
    const RfsmCheckout *checkout = &workspace->checkout;
    /* Ignored files never reach a candidate, but a clean checkout must get them back. */
    outcome->added =
        rfsm_pool_texts(pool, rfsm_checkout_extras(checkout, workspace->tree != NULL, err));
    GPtrArray *files = RFSM_KEEP(pool, g_ptr_array_new_with_free_func(g_free), g_ptr_array_unref);
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
    const RfsmIntake intake = {problems, outcome->added, files};
    g_autofree char *after = outcome->added ? rfsm_checkout_snapshot(checkout, &intake, err) : NULL;
    RfsmDiff changes = after ? rfsm_diff_changes(pool, checkout->store, tree, after, err) : NULL;
    if (!changes)
        return false;
    g_ptr_array_add(files, NULL);
    outcome->files = (RfsmTexts)files->pdata;
    if (*changes)
        outcome->spoiled = rfsm_pool_printf(pool, "%s%s, which git tracks", changes[0]->path,
                                            changes[1] ? " and more" : "");
    else if (problems->len)
        outcome->spoiled =
            rfsm_pool_printf(pool, "what no tree can hold: %s", (const char *)problems->pdata[0]);
    return true;
}

bool rfsm_workspace_run_setup(RfsmCall *call, const RfsmWorkspace *workspace, const char *tree,
                              RfsmSetup setup, RfsmSetupResult *outcome, RfsmError **err)
{
    *outcome = (RfsmSetupResult){0};
    if (!rfsm_workspace_setup_commands(call, workspace, setup, &outcome->failure, err) ||
        (!outcome->failure && !rfsm_workspace_survey(workspace, tree, outcome, err)))
        return false;
    return !outcome->spoiled ||
           (outcome->failure = rfsm_series_spoiled(call, workspace->tree, outcome->spoiled, err));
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
                "mend `setup` in .rfsm/config.yaml; `rfsm doctor` tries it with no agent", NULL,
                err));
}

bool rfsm_workspace_fail_setup(RfsmError **err)
{
    return rfsm_fail(err, RFSM_ERROR_UNAVAILABLE, "see `rfsm log`, mend the cause, and resume",
                     "the run's checkouts had been freed, and set-up failed in the new ones");
}

void rfsm_workspace_free(RfsmWorkspace *workspace)
{
    if (workspace)
        rfsm_pool_free(workspace->pool);
}
