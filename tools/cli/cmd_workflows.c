#include "states/actions/catalog.h"
#include "states/plan/lookup.h"
#include "tools/cli/cli.h"
#include "tools/ops/workflows.h"
#include "tools/view/workflows.h"

static gboolean actions;

static RfsmExit show_one(const char *name, RfsmError **err)
{
    g_autoptr(RfsmWorkflow) workflow = rfsm_lookup_workflow(name, rfsm_catalog, err);
    if (!workflow)
        return RFSM_EXIT_BAD_INPUT;
    const cJSON *sealed = rfsm_workflow_sealed(workflow);
    if (rfsm_cli_wants_json()) {
        rfsm_cli_print_json(sealed);
        return RFSM_EXIT_OK;
    }
    g_autoptr(cJSON) flat = rfsm_workflows_flatten(workflow);
    g_autofree char *text = rfsm_view_workflow(flat, rfsm_json_get(sealed, "floor"));
    rfsm_cli_print("%s", text);
    return RFSM_EXIT_OK;
}

static RfsmExit run(char **args, RfsmError **err)
{
    if (args[0] && actions) {
        rfsm_fail(err, RFSM_ERROR_USAGE, "give one or the other", "--actions takes no WORKFLOW");
        return RFSM_EXIT_BAD_INPUT;
    }
    if (args[0])
        return show_one(args[0], err);
    g_autoptr(cJSON) list = actions ? rfsm_workflows_actions(err) : rfsm_workflows_list();
    if (!list)
        return RFSM_EXIT_BAD_INPUT;
    if (rfsm_cli_wants_json()) {
        rfsm_cli_print_json(list);
        return RFSM_EXIT_OK;
    }
    g_autofree char *text = actions ? rfsm_view_actions(list) : rfsm_view_workflows(list);
    rfsm_cli_print("%s", text);
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_workflows = {
    .name = "workflows",
    .group = RFSM_GROUP_WORKFLOWS,
    .usage = "[WORKFLOW]",
    .summary = "List the workflows, print one resolved, or describe the actions.",
    .details =
        "A name is looked up in .rfsm/workflows, then in the folder `workflows` beside your\n"
        "policy, then among the built-in ones. What is printed for one is itself a workflow.",
    .max_args = 1,
    .options = (const GOptionEntry[]){{"actions", 0, 0, G_OPTION_ARG_NONE, &actions,
                                       "Describe every action, its parameters and its facts", NULL},
                                      {0}},
    .run = run,
};
