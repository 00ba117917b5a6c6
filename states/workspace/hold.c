#include "states/workspace/hold.h"

#include "states/commands/commands.h"

RfsmWorkspace *rfsm_hold_new(const cJSON *plan, const char *folder, const char *name,
                             RfsmError **err)
{
    RfsmStore *store = rfsm_store_of_plan(plan, err);
    if (!store)
        return NULL;
    RfsmHold *hold = g_new0(RfsmHold, 1);
    hold->home = g_build_filename(folder, "work", name, NULL);
    hold->checkout =
        (RfsmCheckout){store, hold->home, !cJSON_IsFalse(rfsm_json_get(plan, "sandbox.enabled"))};
    RfsmWorkspace *workspace = g_new0(RfsmWorkspace, 1);
    workspace->path = rfsm_checkout_path(&hold->checkout);
    workspace->hold = hold;
    return workspace;
}

char *rfsm_hold_file(const RfsmWorkspace *workspace, const char *name)
{
    return g_build_filename(workspace->hold->home, name, NULL);
}

bool rfsm_hold_load_mounts(RfsmWorkspace *workspace, RfsmError **err)
{
    g_strfreev(workspace->mounts);
    workspace->mounts = rfsm_checkout_mounts(&workspace->hold->checkout, err);
    return workspace->mounts != NULL;
}

bool rfsm_hold_set_up(RfsmCall *call, const RfsmWorkspace *workspace, const char *tree,
                      bool on_base, GStrv *made, RfsmError **err)
{
    const RfsmCheckout *checkout = &workspace->hold->checkout;
    bool ok = false;
    if (!rfsm_commands_setup(call, workspace, on_base, &ok, err))
        return false;
    if (!ok)
        return true;

    /* Ignored files never reach a candidate, but a clean checkout must get them back. */
    g_auto(GStrv) extras = rfsm_checkout_extras(checkout, workspace->tree != NULL, err);
    g_autoptr(cJSON) problems = cJSON_CreateArray();
    g_autofree char *after =
        extras ? rfsm_checkout_snapshot(checkout, (const char *const *)extras, problems, err)
               : NULL;
    g_autoptr(GPtrArray) changes =
        after ? rfsm_diff_changes(checkout->store, tree, after, err) : NULL;
    if (!changes)
        return false;
    if (changes->len)
        return rfsm_call_notice(call, err,
                                "Set-up changed %s%s, which git tracks. Commit what set-up "
                                "writes there, or use a command that leaves it alone, such as "
                                "`npm ci` for `npm install`.",
                                ((const RfsmChange *)changes->pdata[0])->path,
                                changes->len > 1 ? " and more" : "");
    if (problems->child)
        return rfsm_call_notice(call, err, "Set-up failed: %s.", problems->child->valuestring);
    *made = g_steal_pointer(&extras);
    return true;
}

bool rfsm_hold_fail_setup(RfsmError **err)
{
    return rfsm_fail(err, RFSM_ERROR_UNAVAILABLE, "see `rfsm log`, mend the cause, and resume",
                     "the run's checkouts had been freed, and set-up failed in the new ones");
}

void rfsm_workspace_free(RfsmWorkspace *workspace)
{
    if (!workspace)
        return;
    rfsm_lock_free(workspace->hold->lock);
    rfsm_store_free(workspace->hold->checkout.store);
    g_free(workspace->hold->home);
    g_free(workspace->hold);
    g_strfreev(workspace->mounts);
    g_free(workspace->tree);
    g_free(workspace->path);
    g_free(workspace);
}
