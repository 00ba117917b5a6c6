#include "tools/cli/cli.h"
#include "tools/ops/workflows.h"
#include "tools/view/workflows.h"

static gboolean actions;

static RfsmExit show_one(const char *name, RfsmError **err)
{
    g_autoptr(RfsmWorkflow) workflow = rfsm_workflows_open(name, err);
    if (!workflow)
        return RFSM_EXIT_BAD_INPUT;
    if (rfsm_cli_wants_json()) {
        rfsm_cli_print_json(rfsm_workflow_sealed(workflow));
        return RFSM_EXIT_OK;
    }
    g_autoptr(cJSON) flat = rfsm_workflows_flatten(workflow);
    g_autofree char *text = rfsm_view_workflow(workflow, flat);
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
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    if (rfsm_cli_wants_json()) {
        g_autoptr(cJSON) list =
            actions ? rfsm_view_actions_json(rfsm_workflows_actions())
                    : RFSM_WRITE_LIST(RfsmListedWorkflow, rfsm_workflows_list(pool));
        rfsm_cli_print_json(list);
        return RFSM_EXIT_OK;
    }
    g_autofree char *text = actions ? rfsm_view_actions(rfsm_workflows_actions())
                                    : rfsm_view_workflows(rfsm_workflows_list(pool));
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
