#include "tools/view/flowchart.h"

#include <string.h>

#include "engine/base/text.h"
#include "engine/workflow/diagram.h"

#define MARK "#1a7f37"

enum { LABEL_WIDTH = 40 };

typedef struct Box {
    const char *name;
    char *label; /* lines */
    bool is_end, taken;
} Box;

typedef struct Arrow {
    int from, to;
    char *label;
    bool taken;
} Arrow;

/* The box for the `always` rows, if there are any, comes last. */
typedef struct Chart {
    RfsmPool *pool;
    Box *const *boxes;
    Arrow *const *arrows;
} Chart;

/* Appends `words` on lines of their own, wrapped. */
static void add_lines(GString *label, const char *lead, const char *words)
{
    g_autofree char *line = rfsm_text_line(words, G_MAXINT);
    if (!*line)
        return;
    g_string_append_printf(label, "%s%s", label->len ? "\n" : "", lead);
    size_t column = strlen(lead);
    for (const char *at = line; *at; at++, column++) {
        bool wrap = *at == ' ' && column + strcspn(at + 1, " ") >= LABEL_WIDTH;
        g_string_append_c(label, wrap ? '\n' : *at);
        column = wrap ? 0 : column;
    }
}

static void add_box(Chart *chart, const char *name, GString *label, bool is_end)
{
    char *lines = rfsm_pool_text(chart->pool, g_string_free(label, false));
    RFSM_APPEND(chart->pool, chart->boxes, RFSM_NEW(chart->pool, Box, name, lines, is_end));
}

static void add_arrow(Chart *chart, int from, int to, const char *guard, const char *reason,
                      bool taken)
{
    GString *label = g_string_new(NULL);
    add_lines(label, "", guard);
    add_lines(label, "/ ", reason);
    char *lines = rfsm_pool_text(chart->pool, g_string_free(label, false));
    RFSM_APPEND(chart->pool, chart->arrows, RFSM_NEW(chart->pool, Arrow, from, to, lines, taken));
}

/* A move on an error or a stop follows no row, so it gets an arrow of its own. */
static void mark_move(Chart *chart, const RfsmDiagram *diagram, const RfsmEntered *move)
{
    int from = rfsm_diagram_find(diagram, move->from), to = rfsm_diagram_find(diagram, move->state);
    chart->boxes[to]->taken = true;
    for (int i = 0; i < diagram->edge_count; i++)
        chart->arrows[i]->taken |= rfsm_same(move->row, diagram->edges[i].row);
    if (from >= 0 && !move->row)
        add_arrow(chart, from, to, NULL, move->reason, true);
}

static Chart draw(RfsmPool *pool, const RfsmWorkflow *workflow, const RfsmEvent *const *events)
{
    const RfsmDiagram *diagram = rfsm_diagram_new(pool, workflow);
    Chart chart = {pool, RFSM_EMPTY, RFSM_EMPTY};
    for (int i = 0; i < diagram->node_count; i++) {
        const RfsmNode *node = &diagram->nodes[i];
        GString *label = g_string_new(node->name);
        add_lines(label, "requires ", node->condition);
        add_lines(label, "do ", node->steps);
        add_box(&chart, node->name, label, node->outcome != NULL);
    }
    for (int i = 0; i < diagram->edge_count; i++) {
        const RfsmEdge *edge = &diagram->edges[i];
        if (edge->from < 0 && !chart.boxes[diagram->node_count])
            add_box(&chart, "always", g_string_new("from any state"), false);
        add_arrow(&chart, edge->from < 0 ? diagram->node_count : edge->from, edge->to, edge->guard,
                  edge->reason, false);
    }
    RFSM_EACH (event, events)
        if (event->entered)
            mark_move(&chart, diagram, event->entered);
    return chart;
}

/* A state's name, unless Mermaid could read it as something else. */
static void add_mermaid_id(GString *text, const Chart *chart, int place)
{
    const char *name = chart->boxes[place]->name;
    if (g_regex_match_simple(
            "-|^(end|style|class|classDef|click|call|href|graph|subgraph|flowchart|"
            "linkStyle|default|interpolate|direction|v|state_.*)$",
            name, 0, 0))
        g_string_append_printf(text, "state_%d", place);
    else
        g_string_append(text, name);
}

static void add_mermaid_label(GString *text, const char *label)
{
    g_string_append_c(text, '"');
    for (; *label; label++) {
        if (*label == '\n')
            g_string_append(text, "<br>");
        else if (strchr("\"#&<>`*|%$\\", *label))
            g_string_append_printf(text, "#%d;", *label);
        else
            g_string_append_c(text, *label);
    }
    g_string_append_c(text, '"');
}

char *rfsm_flowchart_mermaid(const RfsmWorkflow *workflow, const RfsmEvent *const *events)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    Chart chart = draw(pool, workflow, events);
    GString *text = g_string_new("flowchart TD\n");
    for (guint i = 0; chart.boxes[i]; i++) {
        const Box *box = chart.boxes[i];
        add_mermaid_id(g_string_append(text, "    "), &chart, i);
        add_mermaid_label(g_string_append(text, box->is_end ? "([" : "["), box->label);
        g_string_append_printf(text, "%s%s\n", box->is_end ? "])" : "]",
                               box->taken ? ":::taken" : "");
    }
    g_autoptr(GString) taken = g_string_new(NULL);
    for (guint i = 0; chart.arrows[i]; i++) {
        const Arrow *arrow = chart.arrows[i];
        add_mermaid_id(g_string_append(text, "    "), &chart, arrow->from);
        g_string_append(text, " -->");
        if (*arrow->label) {
            add_mermaid_label(g_string_append_c(text, '|'), arrow->label);
            g_string_append_c(text, '|');
        }
        add_mermaid_id(g_string_append_c(text, ' '), &chart, arrow->to);
        g_string_append_c(text, '\n');
        if (arrow->taken)
            g_string_append_printf(taken, "%s%u", taken->len ? "," : "", i);
    }
    if (events)
        g_string_append(text, "    classDef taken stroke:" MARK ",stroke-width:3px\n");
    if (taken->len)
        g_string_append_printf(text, "    linkStyle %s stroke:" MARK ",stroke-width:3px\n",
                               taken->str);
    return g_string_free(text, false);
}

static void add_dot_attributes(GString *text, const char *label, bool is_end, bool taken)
{
    g_string_append(text, " [label=\"");
    for (; *label; label++) {
        if (strchr("\n\"\\", *label))
            g_string_append_printf(text, "\\%c", *label == '\n' ? 'n' : *label);
        else if (*label == '&')
            g_string_append(text, "&amp;");
        else
            g_string_append_c(text, *label);
    }
    g_string_append_printf(text, "\"%s%s];\n", is_end ? ", peripheries=2" : "",
                           taken ? ", color=\"" MARK "\", penwidth=3" : "");
}

char *rfsm_flowchart_dot(const RfsmWorkflow *workflow, const RfsmEvent *const *events)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    Chart chart = draw(pool, workflow, events);
    GString *text = g_string_new("digraph workflow {\n"
                                 "    node [shape=box, style=rounded, fontname=\"sans-serif\"];\n"
                                 "    edge [fontname=\"sans-serif\", fontsize=10];\n");
    RFSM_EACH (box, chart.boxes) {
        g_string_append_printf(text, "    \"%s\"", box->name);
        add_dot_attributes(text, box->label, box->is_end, box->taken);
    }
    RFSM_EACH (arrow, chart.arrows) {
        g_string_append_printf(text, "    \"%s\" -> \"%s\"", chart.boxes[arrow->from]->name,
                               chart.boxes[arrow->to]->name);
        add_dot_attributes(text, arrow->label, false, arrow->taken);
    }
    return g_string_free(g_string_append(text, "}\n"), false);
}
