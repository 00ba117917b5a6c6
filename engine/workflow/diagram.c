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
    for (int i = 0; i < state->task_count; i++) {
        if (i)
            g_string_append(text,
                            state->tasks[i].group == state->tasks[i - 1].group ? " | " : ", ");
        g_string_append(text, state->tasks[i].step.name);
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
            (RfsmNode){state->name, describe_steps(state), condition ? condition->text : NULL,
                       state->outcome, depth};
        layout->places[state->number] = diagram->node_count;
    }
    return layout->places[state->number] - 1;
}

static void add_edges(const Layout *layout, int from, const RfsmRow *rows, int count)
{
    RfsmDiagram *diagram = layout->diagram;
    for (const RfsmRow *row = rows; count--; row++)
        diagram->edges[diagram->edge_count++] =
            (RfsmEdge){from, layout->places[row->to->number] - 1, row->id,
                       row->when.guard ? row->when.guard->text : NULL, row->reason};
}

RfsmDiagram *rfsm_diagram_new(const RfsmWorkflow *workflow)
{
    RfsmDiagram *diagram = g_new0(RfsmDiagram, 1);
    diagram->nodes = g_new0(RfsmNode, workflow->state_count);
    diagram->edges = g_new0(RfsmEdge, workflow->row_count + 1);
    g_autofree const RfsmState **states = g_new0(const RfsmState *, workflow->state_count);
    g_autofree int *places = g_new0(int, workflow->state_count);
    const Layout layout = {diagram, states, places};

    place(&layout, workflow->initial, 0);
    for (int i = 0, spare = 0; i < workflow->state_count; i++) {
        /* States that no state's own row leads to come last. */
        while (i == diagram->node_count)
            place(&layout, &workflow->states[spare++], diagram->nodes[i - 1].depth + 1);
        for (int j = 0; j < states[i]->row_count; j++)
            place(&layout, states[i]->rows[j].to, diagram->nodes[i].depth + 1);
    }
    for (int i = 0; i < diagram->node_count; i++)
        add_edges(&layout, i, states[i]->rows, states[i]->row_count);
    add_edges(&layout, -1, workflow->always, workflow->always_count);
    diagram->on_error = places[workflow->on_error->number] - 1;
    return diagram;
}

void rfsm_diagram_free(RfsmDiagram *diagram)
{
    if (!diagram)
        return;
    for (int i = 0; i < diagram->node_count; i++)
        g_free(diagram->nodes[i].steps);
    g_free(diagram->nodes);
    g_free(diagram->edges);
    g_free(diagram);
}
