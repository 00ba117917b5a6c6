#include "tools/cli/cli.h"
#include "tools/ops/runs.h"
#include "tools/ops/workflows.h"
#include "tools/view/flowchart.h"

static char *format = "mermaid", *run_name;

static RfsmExit print(const RfsmWorkflow *workflow, const RfsmEvent *const *events)
{
    bool dot = g_str_equal(format, "dot");
    g_autofree char *text = (dot ? rfsm_flowchart_dot : rfsm_flowchart_mermaid)(workflow, events);
    rfsm_cli_answer(rfsm_cli_object(RFSM_STRINGS("format", format, "text", text)), "%s", text);
    return RFSM_EXIT_OK;
}

static RfsmExit run(RfsmPool *pool G_GNUC_UNUSED, char **args, RfsmError **err)
{
    const char *name = args[0];
    if (!g_str_equal(format, "mermaid") && !g_str_equal(format, "dot"))
        return rfsm_cli_misuse(err, "choose mermaid or dot", "unknown format '%s'", format);
    if (name && run_name)
        return rfsm_cli_misuse(err, "give one or the other", "a run has its own workflow");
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
    .options = RFSM_OPTIONS(
        RFSM_OPTION("format", 0, STRING, &format, "FORMAT", "mermaid (the default) or dot"),
        RFSM_OPTION("run", 0, STRING, &run_name, "RUN",
                    "Draw this run's workflow, and mark its path")),
    .run = run,
};
