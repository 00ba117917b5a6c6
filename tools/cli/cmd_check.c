#include "tools/cli/cli.h"
#include "tools/ops/workflows.h"
#include "tools/view/workflows.h"

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    RfsmFaults faults = rfsm_workflows_check(pool, args[0], err);
    if (!faults)
        return RFSM_EXIT_BAD_INPUT;
    bool ok = !*faults;
    cJSON *result = cJSON_CreateObject();
    rfsm_json_put_bool(result, "ok", ok);
    rfsm_json_put(result, "faults", RFSM_WRITE_LIST(RfsmFault, faults));
    if (ok)
        rfsm_cli_answer(result, "ok: on every path the floor and each `requires` hold, every fact "
                                "is present when read, and the run ends.\n");
    else
        rfsm_cli_answer(result, "%s", rfsm_pool_text(pool, rfsm_view_faults(faults)));
    if (ok && !args[0])
        rfsm_cli_say(
            "That is the workflow a run here would use; `rfsm check NAME` checks another.");
    return ok ? RFSM_EXIT_OK : RFSM_EXIT_NO;
}

const RfsmCommand rfsm_command_check = {
    .name = "check",
    .group = RFSM_GROUP_WORKFLOWS,
    .usage = "[WORKFLOW]",
    .summary = "Prove that no path through a workflow can break a rule.",
    .details = "WORKFLOW is a name or a path; by default, the one that a run here would use.\n"
               "Each fault comes with the shortest path to it. Exits 1 if there is any.",
    .max_args = 1,
    .run = run,
};
