#include "tools/view/layout.h"

enum { MARGIN = 16, HEIGHT = 48, ASIDE_HEIGHT = 28, GAP = 36, ROW_GAP = 20, LANE = 14, PORT = 12 };

typedef struct Cell {
    int column, row;
    int rank; /* its place in an order in which only loops lead backwards; 0 until it is seen */
    GSList *exits;
} Cell;

typedef struct Column {
    int x, width, rows, lanes;
} Column;

typedef struct Layout {
    RfsmBox *boxes;
    int count;
    Cell *cells;
    Column *columns;
} Layout;

/* Depth first: a box is ranked once all that it leads to are, counting down from *next. */
static void rank_from(Cell *cells, int at, int *order, int *next)
{
    cells[at].rank = -1;
    for (GSList *exit = cells[at].exits; exit; exit = exit->next)
        if (!cells[((RfsmWire *)exit->data)->to].rank)
            rank_from(cells, ((RfsmWire *)exit->data)->to, order, next);
    cells[at].rank = *next;
    order[--*next] = at;
}

/* Gives the number of columns. */
static int assign_columns(Layout *layout)
{
    Cell *cells = layout->cells;
    g_autofree int *order = g_new0(int, layout->count);
    for (int i = 0, next = layout->count; i < layout->count; i++)
        if (!cells[i].rank)
            rank_from(cells, i, order, &next);
    int last = 0;
    for (int i = 0; i < layout->count; i++) {
        const Cell *cell = &cells[order[i]];
        for (GSList *exit = cell->exits; exit; exit = exit->next) {
            Cell *to = &cells[((RfsmWire *)exit->data)->to];
            if (to->rank > cell->rank)
                to->column = MAX(to->column, cell->column + 1);
        }
        last = MAX(last, cell->column);
    }
    int asides = 0;
    for (int i = 0; i < layout->count; i++) {
        if (layout->boxes[i].aside)
            cells[i].column = last;
        Column *column = &layout->columns[cells[i].column];
        cells[i].row = layout->boxes[i].aside ? asides++ : column->rows++;
        column->width = MAX(column->width, layout->boxes[i].width);
    }
    return last + 1;
}

/* How many columns a wire in an upper lane passes over, or -1 if it needs no such lane. */
static int span(const Layout *layout, const RfsmWire *wire)
{
    int ahead = layout->cells[wire->to].column - layout->cells[wire->from].column;
    return ahead == 1 || layout->boxes[wire->to].aside ? -1 : ABS(ahead);
}

static int by_span(const void *a, const void *b, void *layout)
{
    return span(layout, *(RfsmWire *const *)a) - span(layout, *(RfsmWire *const *)b);
}

/* The lowest lane above those that are already taken over the wire's columns. */
static int take_lane(Layout *layout, const RfsmWire *wire)
{
    int from = layout->cells[wire->from].column, to = layout->cells[wire->to].column, lane = 0;
    for (int i = MIN(from, to); i <= MAX(from, to); i++)
        lane = MAX(lane, layout->columns[i].lanes + 1);
    for (int i = MIN(from, to); i <= MAX(from, to); i++)
        layout->columns[i].lanes = lane;
    return lane;
}

static RfsmPoint place_boxes(Layout *layout, int column_count, int top)
{
    RfsmPoint size = {MARGIN, top};
    int rows = 0;
    for (Column *column = layout->columns; column < layout->columns + column_count; column++) {
        column->x = size.x;
        size.x += column->width + GAP;
        rows = MAX(rows, column->rows);
    }
    for (int i = 0; i < layout->count; i++) {
        RfsmBox *box = &layout->boxes[i];
        const Cell *cell = &layout->cells[i];
        box->x = layout->columns[cell->column].x;
        box->width = layout->columns[cell->column].width;
        box->height = box->aside ? ASIDE_HEIGHT : HEIGHT;
        box->y = top + (box->aside ? rows : cell->row) * (HEIGHT + ROW_GAP) +
                 (box->aside ? cell->row * (ASIDE_HEIGHT + ROW_GAP / 2) : 0);
        size.y = MAX(size.y, box->y + box->height);
    }
    return (RfsmPoint){size.x - GAP + MARGIN, size.y + MARGIN};
}

static void pass(RfsmWire *wire, int x, int y)
{
    wire->points[wire->point_count++] = (RfsmPoint){x, y};
}

/* From a box to the lane at `y`: straight if nothing is in the way, else through the gap. */
static void leave(RfsmWire *wire, const RfsmBox *box, bool straight, int shift, int y)
{
    bool up = y < box->y;
    int x = straight ? box->x + box->width / 2 + shift : box->x + box->width + PORT - 3;
    if (straight) {
        pass(wire, x, up ? box->y : box->y + box->height);
    } else {
        int side = box->y + box->height / 2 + (up ? -PORT : PORT);
        pass(wire, box->x + box->width, side);
        pass(wire, x, side);
    }
    pass(wire, x, y);
}

static void route(const Layout *layout, RfsmWire *wire, int lane_y)
{
    const RfsmBox *from = &layout->boxes[wire->from], *to = &layout->boxes[wire->to];
    const Cell *source = &layout->cells[wire->from], *target = &layout->cells[wire->to];
    int middle = to->y + to->height / 2;
    if (to->aside && from->aside) {
        leave(wire, from, false, 0, middle);
        pass(wire, to->x + to->width, middle);
    } else if (to->aside) {
        bool lowest = source->row == layout->columns[source->column].rows - 1;
        leave(wire, from, lowest, PORT * (1 - target->row % 4), middle);
        pass(wire, to->x, middle);
    } else if (span(layout, wire) < 0) {
        pass(wire, from->x + from->width, from->y + from->height / 2);
        if (from->y != to->y) {
            pass(wire, to->x - GAP / 2, from->y + from->height / 2);
            pass(wire, to->x - GAP / 2, middle);
        }
        pass(wire, to->x, middle);
    } else {
        int shift = target->column > source->column ? 2 * PORT : PORT;
        int x = target->row ? to->x - PORT - 1 : to->x + to->width / 2 - shift;
        leave(wire, from, !source->row, shift, lane_y);
        pass(wire, x, lane_y);
        pass(wire, x, target->row ? middle - PORT : to->y);
        if (target->row)
            pass(wire, to->x, middle - PORT);
    }
}

RfsmPoint rfsm_layout(RfsmBox *boxes, int box_count, RfsmWire *wires, int wire_count)
{
    g_autofree Cell *cells = g_new0(Cell, box_count);
    g_autofree Column *columns = g_new0(Column, box_count);
    g_autofree int *lanes = g_new0(int, wire_count + 1);
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    Layout layout = {boxes, box_count, cells, columns};
    for (RfsmWire *wire = wires; wire < wires + wire_count; wire++) {
        cells[wire->from].exits = g_slist_prepend(cells[wire->from].exits, wire);
        g_ptr_array_add(sorted, wire);
    }
    int column_count = assign_columns(&layout), highest = 0;
    /* Short wires take the low lanes, so that long ones pass over them without crossing. */
    g_ptr_array_sort_with_data(sorted, by_span, &layout);
    for (guint i = 0; i < sorted->len; i++) {
        RfsmWire *wire = sorted->pdata[i];
        lanes[wire - wires] = span(&layout, wire) < 0 ? 0 : take_lane(&layout, wire);
        highest = MAX(highest, lanes[wire - wires]);
    }
    int top = MARGIN + highest * LANE + LANE / 2;
    RfsmPoint size = place_boxes(&layout, column_count, top);
    for (int i = 0; i < wire_count; i++)
        route(&layout, &wires[i], top - LANE / 2 - lanes[i] * LANE);
    for (int i = 0; i < box_count; i++)
        g_slist_free(cells[i].exits);
    return size;
}
