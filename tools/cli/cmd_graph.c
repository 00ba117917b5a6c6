#include "tools/cli/cli.h"
#include "tools/ops/runs.h"
#include "tools/ops/workflows.h"
#include "tools/view/flowchart.h"

static char *format, *run_name;

static RfsmExit print(const RfsmWorkflow *workflow, const RfsmEvent *const *events)
{
    bool dot = !g_strcmp0(format, "dot");
    g_autofree char *text = (dot ? rfsm_flowchart_dot : rfsm_flowchart_mermaid)(workflow, events);
    if (rfsm_cli_wants_json()) {
        g_autoptr(cJSON) result = cJSON_CreateObject();
        rfsm_json_put_text(result, "format", dot ? "dot" : "mermaid");
        rfsm_json_put_text(result, "text", text);
        rfsm_cli_print_json(result);
    } else {
        rfsm_cli_print("%s", text);
    }
    return RFSM_EXIT_OK;
}

static bool check_usage(const char *name, RfsmError **err)
{
    if (format && !g_str_equal(format, "mermaid") && !g_str_equal(format, "dot"))
        return rfsm_fail(err, RFSM_ERROR_USAGE, "choose mermaid or dot", "unknown format '%s'",
                         format);
    return !(name && run_name) ||
           rfsm_fail(err, RFSM_ERROR_USAGE, "give one or the other", "a run has its own workflow");
}

static RfsmExit run(char **args, RfsmError **err)
{
    const char *name = args[0];
    if (!check_usage(name, err))
        return RFSM_EXIT_BAD_INPUT;
    g_autoptr(RfsmError) cause = NULL;
    g_autoptr(RfsmWorkflow) workflow = run_name ? NULL : rfsm_workflows_open(name, &cause);
    if (workflow)
        return print(workflow, NULL);

    g_autoptr(RfsmHistory) history = NULL;
    if (run_name)
        history = rfsm_runs_load(run_name, &cause);
    else if (name && !rfsm_workflow_is_path(name) && cause->code == RFSM_ERROR_NOT_FOUND)
        history = rfsm_runs_load(name, NULL);
    if (history)
        return print(history->workflow, history->events);
    rfsm_error_pass(err, &cause);
    return RFSM_EXIT_BAD_INPUT;
}

const RfsmCommand rfsm_command_graph = {
    .name = "graph",
    .group = RFSM_GROUP_WORKFLOWS,
    .usage = "[WORKFLOW | RUN]",
    .summary = "Draw a workflow, or the path that a run took, for Mermaid or Graphviz.",
    .max_args = 1,
    .options = (const GOptionEntry[]){{"format", 0, 0, G_OPTION_ARG_STRING, &format,
                                       "mermaid (the default) or dot", "FORMAT"},
                                      {"run", 0, 0, G_OPTION_ARG_STRING, &run_name,
                                       "Draw this run's workflow, and mark its path", "RUN"},
                                      {0}},
    .run = run,
};
