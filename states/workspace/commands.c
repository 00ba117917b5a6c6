#include "states/workspace/commands.h"

#include "adapters/git/diff.h"
#include "states/commands/input.h"
#include "states/workspace/workspace.h"

RfsmCommandNotes rfsm_commands_once(const RfsmSeries *series, RfsmError **err)
{
    RfsmCommandNotes notes = series->printed ? NULL : rfsm_series_recall(series);
    if (notes)
        return notes;
    RfsmCall *call = series->call;
    bool ready = true;
    if (series->tree && !rfsm_workspace_set_up(call, series->tree, &ready, err))
        return NULL;
    if (!ready)
        return RFSM_EMPTY;
    /* No build has seen the held-out files. */
    if (series->commands == rfsm_call_plan(call)->tests && series->purpose != RFSM_PURPOSE_HOLDOUT)
        return rfsm_workspace_test(series, err);
    g_autoptr(RfsmWorkspace) workspace =
        series->tree ? rfsm_workspace_clean(call, series->tree, RFSM_USE_WRITE, err)
                     : rfsm_workspace_writer(call, err);
    return workspace ? rfsm_workspace_run(workspace, series, err) : NULL;
}

static const char *write_input(RfsmCall *call, const char *tree, RfsmError **err)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    g_autoptr(RfsmStore) store = rfsm_store_of_plan(plan, err);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmDiff changes = store ? rfsm_diff_changes(pool, store, plan->base.commit, tree, err) : NULL;
    RfsmTexts paths = NULL;
    RFSM_EACH (change, changes)
        RFSM_APPEND(pool, paths, change->path);
    return changes ? rfsm_input_write(call, paths, err) : NULL;
}

/* No snapshot: a file that one has taken stays in the change, even if the command has it ignored.
 */
static char *glance(RfsmCall *call, RfsmError **err)
{
    g_autoptr(RfsmWorkspace) writer = rfsm_workspace_writer(call, err);
    char *tree = NULL;
    if (writer)
        rfsm_workspace_peek(rfsm_call_plan(call), rfsm_call_folder(call), false, &tree, err);
    return tree;
}

const RfsmCommandNote *rfsm_commands_run(RfsmCall *call, const RfsmPlanCommand *command,
                                         bool writes, GString *printed, RfsmError **err)
{
    static const RfsmCommandNote unready = {.exit = RFSM_EXIT_UNREADY,
                                            .output = "Set-up failed on this change."};
    g_autofree char *tree = writes ? glance(call, err) : rfsm_workspace_candidate(call, err);
    const RfsmPlanCommand *commands[] = {command, NULL};
    RfsmSeries series = {call,
                         RFSM_PURPOSE_COMMAND,
                         commands,
                         writes ? NULL : tree,
                         .input = tree ? write_input(call, tree, err) : NULL,
                         .printed = printed};
    RfsmCommandNotes notes = series.input ? rfsm_commands_once(&series, err) : NULL;
    return !notes ? NULL : *notes ? *notes : &unready;
}
