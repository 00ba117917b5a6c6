#include "engine/workflow/diagram.h"

#include "engine/workflow/model.h"

typedef struct Layout {
    RfsmDiagram *diagram;
    const RfsmState **states; /* of each node */
    int *places;              /* one more than each state's node, or 0 */
} Layout;

static char *describe_steps(const RfsmState *state)
{
    GString *text = g_string_new(NULL);
    RFSM_EACH (task, state->tasks) {
        const RfsmTask *next = state->tasks[task->step.index + 1];
        g_string_append_printf(text, "%s%s", task->step.name, task->when.guard ? "?" : "");
        if (next)
            g_string_append(text, next->step.group == task->step.group ? " | " : ", ");
    }
    return g_string_free(text, false);
}

static int place(const Layout *layout, const RfsmState *state, int depth)
{
    RfsmDiagram *diagram = layout->diagram;
    if (!layout->places[state->number]) {
        const RfsmGuard *condition = state->condition.guard;
        layout->states[diagram->node_count] = state;
        diagram->nodes[diagram->node_count++] =
            (RfsmNode){state->name, rfsm_pool_text(diagram->pool, describe_steps(state)),
                       condition ? condition->text : NULL, state->outcome, depth};
        layout->places[state->number] = diagram->node_count;
    }
    return layout->places[state->number] - 1;
}

static void add_edges(const Layout *layout, int from, const RfsmRow *const *rows)
{
    RfsmDiagram *diagram = layout->diagram;
    RFSM_EACH (row, rows)
        diagram->edges[diagram->edge_count++] =
            (RfsmEdge){from, layout->places[row->to->number] - 1, row->id,
                       row->when.guard ? row->when.guard->text : NULL, row->reason};
}

RfsmDiagram *rfsm_diagram_new(RfsmPool *pool, const RfsmWorkflow *workflow)
{
    RfsmDiagram *diagram = RFSM_NEW(pool, RfsmDiagram, pool);
    diagram->nodes = RFSM_ZEROS(pool, RfsmNode, workflow->state_count);
    diagram->edges = RFSM_ZEROS(pool, RfsmEdge, workflow->row_count + 1);
    g_autofree const RfsmState **states = g_new0(const RfsmState *, workflow->state_count);
    g_autofree int *places = g_new0(int, workflow->state_count);
    const Layout layout = {diagram, states, places};

    place(&layout, workflow->initial, 0);
    for (int i = 0, spare = 0; i < workflow->state_count; i++) {
        /* States that no state's own row leads to come last. */
        while (i == diagram->node_count)
            place(&layout, workflow->states[spare++], diagram->nodes[i - 1].depth + 1);
        RFSM_EACH (row, states[i]->rows)
            place(&layout, row->to, diagram->nodes[i].depth + 1);
    }
    for (int i = 0; i < diagram->node_count; i++)
        add_edges(&layout, i, states[i]->rows);
    add_edges(&layout, -1, workflow->always);
    diagram->on_error = places[workflow->on_error->number] - 1;
    return diagram;
}

int rfsm_diagram_find(const RfsmDiagram *diagram, const char *name)
{
    for (int i = 0; i < diagram->node_count; i++)
        if (rfsm_same(diagram->nodes[i].name, name))
            return i;
    return -1;
}
