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
    GArray *boxes, *arrows;
} Chart;

static void box_clear(void *box)
{
    g_free(((Box *)box)->label);
}

static void arrow_clear(void *arrow)
{
    g_free(((Arrow *)arrow)->label);
}

static void chart_clear(Chart *chart)
{
    g_array_unref(chart->boxes);
    g_array_unref(chart->arrows);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Chart, chart_clear)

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

static void add_arrow(Chart *chart, int from, int to, const char *guard, const char *reason,
                      bool taken)
{
    GString *label = g_string_new(NULL);
    add_lines(label, "", guard);
    add_lines(label, "/ ", reason);
    g_array_append_vals(chart->arrows, &(Arrow){from, to, g_string_free(label, false), taken}, 1);
}

static int place_of(const RfsmDiagram *diagram, const char *name)
{
    for (int i = 0; i < diagram->node_count; i++)
        if (!g_strcmp0(diagram->nodes[i].name, name))
            return i;
    return -1;
}

/* A move on an error or a stop follows no row, so it gets an arrow of its own. */
static void mark_move(Chart *chart, const RfsmDiagram *diagram, const cJSON *move)
{
    int from = place_of(diagram, rfsm_json_text(move, "from"));
    int to = place_of(diagram, rfsm_json_text(move, "state"));
    g_array_index(chart->boxes, Box, to).taken = true;
    for (int i = 0; i < diagram->edge_count; i++)
        if (rfsm_json_is(move, "row", diagram->edges[i].row))
            g_array_index(chart->arrows, Arrow, i).taken = true;
    if (from >= 0 && !rfsm_json_text(move, "row"))
        add_arrow(chart, from, to, NULL, rfsm_json_text(move, "reason"), true);
}

static Chart draw(const RfsmWorkflow *workflow, const GPtrArray *events)
{
    g_autoptr(RfsmDiagram) diagram = rfsm_diagram_new(workflow);
    Chart chart = {g_array_new(false, false, sizeof(Box)),
                   g_array_new(false, false, sizeof(Arrow))};
    g_array_set_clear_func(chart.boxes, box_clear);
    g_array_set_clear_func(chart.arrows, arrow_clear);
    for (int i = 0; i < diagram->node_count; i++) {
        const RfsmNode *node = &diagram->nodes[i];
        GString *label = g_string_new(node->name);
        add_lines(label, "requires ", node->condition);
        add_lines(label, "do ", node->steps);
        g_array_append_vals(
            chart.boxes, &(Box){node->name, g_string_free(label, false), node->outcome != NULL}, 1);
    }
    for (int i = 0; i < diagram->edge_count; i++) {
        const RfsmEdge *edge = &diagram->edges[i];
        if (edge->from < 0 && (int)chart.boxes->len == diagram->node_count)
            g_array_append_vals(chart.boxes, &(Box){"always", g_strdup("from any state")}, 1);
        add_arrow(&chart, edge->from < 0 ? diagram->node_count : edge->from, edge->to, edge->guard,
                  edge->reason, false);
    }
    for (guint i = 0; events && i < events->len; i++)
        if (rfsm_json_is(events->pdata[i], "type", "entered"))
            mark_move(&chart, diagram, rfsm_json_get(events->pdata[i], "data"));
    return chart;
}

/* A state's name, unless Mermaid could read it as something else. */
static void add_mermaid_id(GString *text, const Chart *chart, int place)
{
    const char *name = g_array_index(chart->boxes, Box, place).name;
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

char *rfsm_flowchart_mermaid(const RfsmWorkflow *workflow, const GPtrArray *events)
{
    g_auto(Chart) chart = draw(workflow, events);
    GString *text = g_string_new("flowchart TD\n");
    for (guint i = 0; i < chart.boxes->len; i++) {
        const Box *box = &g_array_index(chart.boxes, Box, i);
        add_mermaid_id(g_string_append(text, "    "), &chart, i);
        add_mermaid_label(g_string_append(text, box->is_end ? "([" : "["), box->label);
        g_string_append_printf(text, "%s%s\n", box->is_end ? "])" : "]",
                               box->taken ? ":::taken" : "");
    }
    g_autoptr(GString) taken = g_string_new(NULL);
    for (guint i = 0; i < chart.arrows->len; i++) {
        const Arrow *arrow = &g_array_index(chart.arrows, Arrow, i);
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

char *rfsm_flowchart_dot(const RfsmWorkflow *workflow, const GPtrArray *events)
{
    g_auto(Chart) chart = draw(workflow, events);
    GString *text = g_string_new("digraph workflow {\n"
                                 "    node [shape=box, style=rounded, fontname=\"sans-serif\"];\n"
                                 "    edge [fontname=\"sans-serif\", fontsize=10];\n");
    for (guint i = 0; i < chart.boxes->len; i++) {
        const Box *box = &g_array_index(chart.boxes, Box, i);
        g_string_append_printf(text, "    \"%s\"", box->name);
        add_dot_attributes(text, box->label, box->is_end, box->taken);
    }
    for (guint i = 0; i < chart.arrows->len; i++) {
        const Arrow *arrow = &g_array_index(chart.arrows, Arrow, i);
        g_string_append_printf(text, "    \"%s\" -> \"%s\"",
                               g_array_index(chart.boxes, Box, arrow->from).name,
                               g_array_index(chart.boxes, Box, arrow->to).name);
        add_dot_attributes(text, arrow->label, false, arrow->taken);
    }
    return g_string_free(g_string_append(text, "}\n"), false);
}
