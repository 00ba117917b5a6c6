#include "tools/cli/cli.h"
#include "tools/ops/workflows.h"
#include "tools/view/workflows.h"

static gboolean actions;

static RfsmExit show_one(const char *name, RfsmError **err)
{
    g_autoptr(RfsmWorkflow) workflow = rfsm_workflows_open(name, err);
    if (!workflow)
        return RFSM_EXIT_BAD_INPUT;
    g_autoptr(cJSON) flat = rfsm_workflows_flatten(workflow);
    g_autofree char *text = rfsm_view_workflow(workflow, flat);
    rfsm_cli_answer(rfsm_json_copy(rfsm_workflow_sealed(workflow)), "%s", text);
    return RFSM_EXIT_OK;
}

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    if (args[0] && actions)
        return rfsm_cli_misuse(err, "give one or the other", "--actions takes no WORKFLOW");
    if (args[0])
        return show_one(args[0], err);
    if (actions) {
        g_autofree char *text = rfsm_view_actions(rfsm_workflows_actions());
        rfsm_cli_answer(rfsm_view_actions_json(rfsm_workflows_actions()), "%s", text);
    } else {
        const RfsmListedWorkflow *const *list = rfsm_workflows_list(pool);
        g_autofree char *text = rfsm_view_workflows(list);
        rfsm_cli_answer(RFSM_WRITE_LIST(RfsmListedWorkflow, list), "%s", text);
    }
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
    .options = RFSM_OPTIONS(
        RFSM_FLAG("actions", 0, &actions, "Describe every action, its parameters and its facts")),
    .run = run,
};
