/* The state diagram of tools/view/page.h. */

#include <string.h>

#include "engine/base/text.h"
#include "engine/workflow/diagram.h"
#include "tools/view/html.h"
#include "tools/view/layout.h"
#include "tools/view/page.h"

enum { LABEL_CHARACTERS = 26, CORNER = 8, WIDEST_FIT = 1500 };

typedef struct Picture {
    RfsmPool *pool;
    const RfsmDiagram *diagram;
    RfsmWire *wires;
    GHashTable *by_ends; /* the same wires */
    int *visits;
    int here;
} Picture;

/* All rows from one state to another share a wire. */
static RfsmWire *wire_between(Picture *picture, int from, int to)
{
    void *ends = GINT_TO_POINTER(from * picture->diagram->node_count + to);
    if (!g_hash_table_contains(picture->by_ends, ends)) {
        RfsmWire *wire = &picture->wires[g_hash_table_size(picture->by_ends)];
        *wire = (RfsmWire){from, to};
        g_hash_table_insert(picture->by_ends, ends, wire);
    }
    return g_hash_table_lookup(picture->by_ends, ends);
}

/* An `always` row or an error could leave any state, so those are drawn only where taken. */
static void trace(Picture *picture, RfsmTexts path)
{
    const RfsmDiagram *diagram = picture->diagram;
    for (const RfsmEdge *edge = diagram->edges; edge < diagram->edges + diagram->edge_count;
         edge++) {
        if (edge->from < 0)
            continue;
        RfsmWire *wire = wire_between(picture, edge->from, edge->to);
        RFSM_APPEND(picture->pool, wire->rows,
                    rfsm_pool_printf(picture->pool, "%s: %s\n", edge->row,
                                     rfsm_or(edge->guard, "otherwise")));
    }
    RFSM_EACH (state, path) {
        int node = rfsm_diagram_find(diagram, state);
        if (node < 0)
            continue;
        if (picture->here >= 0)
            wire_between(picture, picture->here, node)->taken = true;
        picture->visits[picture->here = node]++;
    }
}

/* The point a corner's length from `corner`, or half way if that is nearer, towards `other`. */
static RfsmPoint towards(RfsmPoint corner, RfsmPoint other)
{
    int dx = (other.x - corner.x) / 2, dy = (other.y - corner.y) / 2;
    return (RfsmPoint){corner.x + CLAMP(dx, -CORNER, CORNER),
                       corner.y + CLAMP(dy, -CORNER, CORNER)};
}

static void draw_wire(GString *out, const RfsmWire *wire)
{
    const RfsmPoint *points = wire->points, *last = &points[wire->point_count - 1];
    rfsm_html(out, "<path class=\"edge%s\" marker-end=\"url(#%s)\" d=\"M%d %d",
              wire->taken ? " taken" : "", wire->taken ? "taken" : "arrow", points->x, points->y);
    for (const RfsmPoint *corner = points + 1; corner < last; corner++) {
        RfsmPoint in = towards(*corner, corner[-1]), on = towards(*corner, corner[1]);
        rfsm_html(out, "L%d %dQ%d %d %d %d", in.x, in.y, corner->x, corner->y, on.x, on.y);
    }
    g_autofree char *rows = rfsm_texts_join(wire->rows, "");
    rfsm_html(out, "L%d %d\"><title>%s</title></path>\n", last->x, last->y, rows);
}

static void draw_node(GString *out, const Picture *picture, int place, const RfsmBox *box)
{
    const RfsmNode *node = &picture->diagram->nodes[place];
    g_autofree char *name = rfsm_text_line(node->name, LABEL_CHARACTERS);
    g_autofree char *steps = rfsm_text_line(box->aside ? "" : node->steps, LABEL_CHARACTERS);
    int visits = picture->visits[place];
    int x = box->x + box->width / 2, y = box->y + box->height / 2;
    const char *tone = !node->outcome ? "" : box->aside ? " bad" : " good";
    rfsm_html(out, "<g class=\"%s%s%s\"><title>%s\n%s</title>", visits ? "visited" : "",
              place == picture->here ? " here" : "", tone, node->name, node->steps);
    rfsm_html(out, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" rx=\"%d\"/>", box->x, box->y,
              box->width, box->height, node->outcome ? box->height / 2 : CORNER);
    rfsm_html(out, "<text class=\"name\" x=\"%d\" y=\"%d\">%s</text>", x, y + (*steps ? -2 : 5),
              name);
    if (*steps)
        rfsm_html(out, "<text x=\"%d\" y=\"%d\">%s</text>", x, y + 14, steps);
    if (visits > 1) {
        x = box->x + box->width - 2;
        rfsm_html(out, "<circle cx=\"%d\" cy=\"%d\" r=\"9\"/>", x, box->y + 2);
        rfsm_html(out, "<text class=\"count\" x=\"%d\" y=\"%d\">%d</text>", x, box->y + 6, visits);
    }
    g_string_append(out, "</g>\n");
}

/* No font is at hand to measure, so widths are generous guesses. */
static RfsmBox measure(const RfsmNode *node)
{
    int name = MIN(strlen(node->name), LABEL_CHARACTERS) * 8;
    int steps = MIN(strlen(node->steps), LABEL_CHARACTERS) * 6;
    return (RfsmBox){.width = MAX(92, MAX(name, steps) + 22),
                     .aside = node->outcome && !g_str_equal(node->outcome, "success")};
}

/* Where the diagram is too wide for the screen, this says at a glance where the run is. */
static void list_path(GString *out, const RfsmHistory *history)
{
    g_string_append(out, "<ol class=\"path\">");
    RFSM_EACH (state, history->path)
        rfsm_html(out, "<li class=\"badge %s\">%s</li>",
                  RFSM_MORE(state)                           ? "past"
                  : !history->outcome                        ? "open"
                  : g_str_equal(history->outcome, "success") ? "good"
                                                             : "bad",
                  state);
    g_string_append(out, "</ol>");
}

void rfsm_page_diagram(GString *out, const RfsmPage *page)
{
    const RfsmRecord *record = page->run->record;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmDiagram *diagram = rfsm_diagram_new(pool, record->history->workflow);
    size_t most_wires = diagram->edge_count + RFSM_COUNT(record->history->path);
    g_autofree RfsmWire *wires = g_new(RfsmWire, most_wires);
    g_autoptr(GHashTable) by_ends = g_hash_table_new(NULL, NULL);
    g_autofree int *visits = g_new0(int, diagram->node_count);
    Picture picture = {pool, diagram, wires, by_ends, visits, .here = -1};
    trace(&picture, record->history->path);
    int wire_count = (int)g_hash_table_size(by_ends);

    g_autofree RfsmBox *boxes = g_new0(RfsmBox, diagram->node_count);
    for (int i = 0; i < diagram->node_count; i++)
        boxes[i] = measure(&diagram->nodes[i]);
    RfsmPoint size = rfsm_layout(boxes, diagram->node_count, wires, wire_count);

    rfsm_html(out, "<section id=\"diagram\"><h2>Path through %s</h2>",
              rfsm_plan_workflow_name(record->plan));
    list_path(out, record->history);
    rfsm_html(out,
              "<div class=\"scroll\">"
              "<svg class=\"diagram%s\" role=\"img\" aria-label=\"State diagram\" width=\"%d\" "
              "height=\"%d\" viewBox=\"0 0 %d %d\">\n",
              size.x <= WIDEST_FIT ? " fits" : "", size.x, size.y, size.x, size.y);
    RFSM_EACH (id, RFSM_STRINGS("arrow", "taken"))
        rfsm_html(out,
                  "<marker id=\"%s\" markerUnits=\"userSpaceOnUse\" markerWidth=\"9\" "
                  "markerHeight=\"9\" refX=\"8\" refY=\"4.5\" orient=\"auto\">"
                  "<path d=\"M0 0L9 4.5L0 9z\"/></marker>\n",
                  id);
    /* The path taken is drawn last, over the wires that share its lanes. */
    for (int taken = 0; taken <= 1; taken++)
        for (int i = 0; i < wire_count; i++)
            if (wires[i].taken == taken)
                draw_wire(out, &wires[i]);
    for (int i = 0; i < diagram->node_count; i++)
        draw_node(out, &picture, i, &boxes[i]);
    g_string_append(out, "</svg></div></section>\n");
}
