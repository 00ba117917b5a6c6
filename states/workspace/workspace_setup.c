#include <stdio.h>

#include "states/warm/shelf.h"
#include "states/workspace/workspace_private.h"

enum { MAX_NAMED = 8 };

static void borrow(const void *plan, const char *name, const char *to)
{
    g_autofree char *prefix = g_strconcat(name, "~", NULL);
    rfsm_shelf_borrow(plan, prefix, to);
}

static void lend(const void *plan, const char *name, const char *from)
{
    rfsm_shelf_lend(plan, name, from);
}

RfsmWorkspace *rfsm_workspace_at(const RfsmPlan *plan, const char *folder, const char *name,
                                 RfsmError **err)
{
    RfsmStore *store = rfsm_store_of_plan(plan, err);
    if (!store)
        return NULL;
    RfsmPool *pool = rfsm_pool_new();
    const RfsmCheckout checkout = {RFSM_KEEP(pool, store, rfsm_store_free),
                                   rfsm_pool_printf(pool, "%s/work/%s", folder, name),
                                   plan->sandbox.enabled,
                                   {borrow, lend, plan}};
    return RFSM_NEW(pool, RfsmWorkspace, rfsm_pool_text(pool, rfsm_checkout_path(&checkout)),
                    .home = rfsm_pool_printf(pool, "%s/home", checkout.home),
                    .caches = rfsm_pool_printf(pool, "%s/caches", checkout.home),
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

bool rfsm_workspace_tell_paths(RfsmCall *call, const char *text, RfsmTexts paths, RfsmError **err)
{
    size_t count = RFSM_COUNT(paths);
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < MIN(count, MAX_NAMED); i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", paths[i]);
    return !count || rfsm_call_notice(call, err, "%s: %s%s", text, names->str,
                                      count > MAX_NAMED ? ", ..." : "");
}

RfsmSandboxSpec rfsm_workspace_spec(RfsmCall *call, const RfsmWorkspace *workspace, RfsmRole role)
{
    bool reads = role == RFSM_ROLE_REVIEWER;
    return (RfsmSandboxSpec){.plan = rfsm_call_plan(call),
                             .role = role,
                             .checkout = workspace->path,
                             .mounts = workspace->mounts,
                             .folder = rfsm_call_folder(call),
                             .home = reads || role == RFSM_ROLE_WRITER ? NULL : workspace->home,
                             .caches = reads ? NULL : workspace->caches,
                             .pack = workspace->pack};
}

RfsmCommandNotes rfsm_workspace_run(const RfsmWorkspace *workspace, const RfsmSeries *series,
                                    RfsmError **err)
{
    RfsmRole clean = series->purpose == RFSM_PURPOSE_SETUP ? RFSM_ROLE_SETUP : RFSM_ROLE_TESTS;
    RfsmSandboxSpec spec =
        rfsm_workspace_spec(series->call, workspace, workspace->tree ? clean : RFSM_ROLE_WRITER);
    bool trusted = rfsm_plan_trusts_base(spec.plan);
    spec.on_base = trusted && workspace->tree && workspace->on_base;
    spec.fresh = series->setup.fresh;
    spec.side = series->purpose == RFSM_PURPOSE_HOLDOUT ? "holdout" : NULL;
    spec.credentials = trusted && series->setup.credentials;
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
    GPtrArray *touched = RFSM_KEEP(pool, g_ptr_array_new_with_free_func(g_free), g_ptr_array_unref);
    /* Ignored files never reach a candidate, but a clean checkout must get them back. */
    outcome->added = rfsm_pool_texts(
        pool, rfsm_checkout_extras(checkout, workspace->tree != NULL, touched, err));
    GPtrArray *files = RFSM_KEEP(pool, g_ptr_array_new_with_free_func(g_free), g_ptr_array_unref);
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
    const RfsmIntake intake = {problems, outcome->added, workspace->tree ? NULL : files};
    /* A snapshot may leave the index with another tree than `state` says. */
    const char *state = rfsm_workspace_file(workspace, "state");
    const char *aside = rfsm_workspace_file(workspace, "state.aside");
    bool stated = rename(state, aside) == 0;
    g_autofree char *after = outcome->added ? rfsm_checkout_snapshot(checkout, &intake, err) : NULL;
    RfsmDiff changes = after ? rfsm_diff_changes(pool, checkout->store, tree, after, err) : NULL;
    if (!changes)
        return false;
    g_ptr_array_add(files, NULL);
    g_ptr_array_add(touched, NULL);
    outcome->files = (RfsmTexts)files->pdata;
    outcome->touched = (RfsmTexts)touched->pdata;
    if (*changes)
        outcome->spoiled = rfsm_pool_printf(pool, "%s%s, which git tracks", changes[0]->path,
                                            changes[1] ? " and more" : "");
    else if (problems->len)
        outcome->spoiled =
            rfsm_pool_printf(pool, "what no tree can hold: %s", (const char *)problems->pdata[0]);
    return *changes || !stated || rename(aside, state) == 0 ||
           rfsm_fail_errno(err, "cannot write %s", state);
}

bool rfsm_workspace_end_setup(RfsmCall *call, const RfsmWorkspace *workspace, const char *tree,
                              RfsmSetup setup, RfsmSetupResult *outcome, RfsmError **err)
{
    if (!outcome->failure && !rfsm_workspace_survey(workspace, tree, outcome, err))
        return false;
    if (outcome->spoiled && !rfsm_call_plan(call)->setup[setup.to] &&
        !(outcome->failure = rfsm_series_spoiled(call, workspace->tree, outcome->spoiled, err)))
        return false;
    return !outcome->failure || !setup.credentials ||
           rfsm_series_tell(
               call, "Set-up failed", outcome->failure,
               rfsm_plan_trusts_base(rfsm_call_plan(call))
                   ? "mend `setup` in .rfsm/config.yaml; `rfsm doctor` tries it with no agent"
                   : "another run's work is set up without your credentials; if it needs them, "
                     "read and land that run first",
               NULL, err);
}

bool rfsm_workspace_run_setup(RfsmCall *call, const RfsmWorkspace *workspace, const char *tree,
                              RfsmSetup setup, RfsmSetupResult *outcome, RfsmError **err)
{
    *outcome = (RfsmSetupResult){0};
    return rfsm_workspace_setup_commands(call, workspace, setup, &outcome->failure, err) &&
           rfsm_workspace_end_setup(call, workspace, tree, setup, outcome, err);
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
