#include "tools/cli/cli.h"
#include "tools/ops/workflows.h"
#include "tools/view/workflows.h"

static RfsmExit run(char **args, RfsmError **err)
{
    g_autoptr(cJSON) faults = rfsm_workflows_check(args[0], err);
    if (!faults)
        return RFSM_EXIT_BAD_INPUT;
    bool ok = !faults->child;
    if (rfsm_cli_wants_json()) {
        g_autoptr(cJSON) result = cJSON_CreateObject();
        rfsm_json_put_bool(result, "ok", ok);
        rfsm_json_put_copy(result, "faults", faults);
        rfsm_cli_print_json(result);
    } else if (ok) {
        rfsm_cli_print("ok: on every path the floor and each `requires` hold, every fact is "
                       "present when read, and the run ends.\n");
    } else {
        g_autofree char *text = rfsm_view_faults(faults);
        rfsm_cli_print("%s", text);
    }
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
