#include "states/commands/commands.h"

#include "states/commands/series.h"
#include "states/sandbox/role.h"

bool rfsm_commands_setup(RfsmCall *call, const RfsmWorkspace *workspace, RfsmSetup setup,
                         const cJSON **failure, RfsmError **err)
{
    const cJSON *plan = rfsm_call_plan(call);
    g_autoptr(cJSON) commands = cJSON_CreateArray();
    for (int i = setup.from; i < setup.to; i++)
        cJSON_AddItemToArray(commands,
                             rfsm_json_copy(cJSON_GetArrayItem(rfsm_json_get(plan, "setup"), i)));
    *failure = NULL;
    /* A project that is built only on the target needs no set-up in a writer's checkout here. */
    if (!workspace->tree && rfsm_role_is_on_target(plan, RFSM_ROLE_SETUP) &&
        !rfsm_role_is_on_target(plan, RFSM_ROLE_WRITER))
        return true;
    RfsmSeries series = {call,
                         "setup",
                         commands,
                         workspace->tree,
                         .setup = true,
                         .credentials = setup.credentials,
                         .fresh = setup.fresh,
                         .detour = setup.detour,
                         .first = setup.from};
    g_autoptr(GPtrArray) notes = rfsm_series_run(&series, workspace, err);
    *failure = notes ? rfsm_series_failure(notes) : NULL;
    return notes != NULL;
}
