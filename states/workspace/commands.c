#include "states/workspace/commands.h"

#include "states/workspace/workspace.h"

RfsmCommandNotes rfsm_commands_once(const RfsmSeries *series, RfsmError **err)
{
    RfsmCommandNotes notes = rfsm_series_recall(series);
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

bool rfsm_commands_run(RfsmCall *call, const RfsmPlanCommand *command, bool writes, int *status,
                       RfsmError **err)
{
    g_autofree char *tree = writes ? NULL : rfsm_workspace_candidate(call, err);
    if (!writes && !tree)
        return false;
    const RfsmPlanCommand *commands[] = {command, NULL};
    RfsmSeries series = {call, RFSM_PURPOSE_COMMAND, commands, tree};
    RfsmCommandNotes notes = rfsm_commands_once(&series, err);
    if (!notes)
        return false;
    *status = *notes ? (int)notes[0]->exit : 126;
    return true;
}
