#include "states/commands/commands.h"

#include "states/commands/series.h"
#include "states/sandbox/jail.h"

bool rfsm_commands_setup(RfsmCall *call, const RfsmWorkspace *workspace, bool on_base, bool *ok,
                         RfsmError **err)
{
    RfsmSeries series = {call,
                         "setup",
                         rfsm_json_get(rfsm_call_plan(call), "setup"),
                         workspace->tree,
                         .setup = true,
                         .credentials = on_base};
    *ok = true;
    /* A project that is built only on the target needs no set-up in a writer's checkout here. */
    const cJSON *plan = rfsm_call_plan(call);
    bool needless = !workspace->tree && rfsm_jail_is_away(plan, RFSM_ROLE_SETUP) &&
                    !rfsm_jail_is_away(plan, RFSM_ROLE_WRITER);
    if (needless || !rfsm_json_first(series.commands))
        return true;
    g_autoptr(GPtrArray) notes = rfsm_series_run(&series, workspace, err);
    const cJSON *failure = notes ? rfsm_series_failure(notes) : NULL;
    if (!failure)
        return notes != NULL;
    *ok = false;
    if (on_base)
        return rfsm_series_tell(
            call, "Set-up failed", failure,
            "mend `setup` in .rfsm/config.yaml; `rfsm doctor` tries it with no agent", err);
    return rfsm_series_tell(
        call, "Set-up failed for the changed manifests", failure,
        "on a candidate it gets no registry credentials, so add a private package to the "
        "base first",
        err);
}
