/* Finds loops that can go on for ever.
 *
 * An arc that needs `visits.S` to be at most some bound can be taken only finitely often if every
 * cycle through it enters S. Such arcs are cut until none is left; any cycle that remains is a
 * fault. */

#include "engine/prover/prover.h"

enum { MAX_LOOPS = 8 };

/* What Tarjan's algorithm keeps for a point. It counts only if `order` is past Graph.epoch. */
typedef struct Mark {
    int64_t order, low;
    int64_t component; /* 0 while it is on the stack */
    int arcs_tried;
} Mark;

typedef struct Graph {
    const RfsmSearch *search;
    const RfsmState **bounds; /* by arc: the state whose visits limit it, or NULL */
    bool *cut;                /* by arc */
    const RfsmState *closed;  /* arcs into this state do not count */
    bool unbounded_only;      /* nor, with this, arcs that have a bound */
    Mark *marks;
    int64_t clock, epoch;
    GArray *calls, *stack; /* of points */
    int64_t *fuel;
} Graph;

static const RfsmState *bound_of(const RfsmSearch *search, const RfsmArc *arc)
{
    const RfsmProgram *program = search->program;
    const RfsmOp *op = rfsm_search_op(search, arc->from);
    if (op->kind != RFSM_OP_COMPARE)
        return NULL;
    if (!op->right || op->right == program->workflow->rounds)
        return arc->choice != RFSM_GREATER ? program->counted[op->left->id] : NULL;
    if (op->left == program->workflow->rounds && arc->choice != RFSM_LESS)
        return program->counted[op->right->id];
    return NULL;
}

static bool counts(const Graph *graph, int arc)
{
    const RfsmOp *op = rfsm_search_op(graph->search, rfsm_search_arc(graph->search, arc)->to);
    return !graph->cut[arc] && !(graph->unbounded_only && graph->bounds[arc]) &&
           !(op->kind == RFSM_OP_ENTER && op->state == graph->closed);
}

/* Forgets all components, and says which arcs count from now on. */
static void restart(Graph *graph, const RfsmState *closed, bool unbounded_only)
{
    graph->epoch = graph->clock;
    graph->closed = closed;
    graph->unbounded_only = unbounded_only;
}

static bool is_marked(const Graph *graph, int point)
{
    return graph->marks[point].order > graph->epoch;
}

static void push(Graph *graph, int point)
{
    graph->clock++;
    graph->marks[point] = (Mark){.order = graph->clock, .low = graph->clock};
    g_array_append_val(graph->calls, point);
    g_array_append_val(graph->stack, point);
    --*graph->fuel;
}

static int pop(GArray *points)
{
    int point = g_array_index(points, int, points->len - 1);
    g_array_set_size(points, points->len - 1);
    return point;
}

static void find_components(Graph *graph, int root)
{
    if (!is_marked(graph, root))
        push(graph, root);
    while (graph->calls->len) {
        int at = g_array_index(graph->calls, int, graph->calls->len - 1);
        const RfsmPoint *point = rfsm_search_point(graph->search, at);
        Mark *mark = &graph->marks[at];
        if (mark->arcs_tried == point->arc_count) {
            pop(graph->calls);
            while (mark->low == mark->order && !mark->component)
                graph->marks[pop(graph->stack)].component = mark->order;
            continue;
        }
        int arc = point->first_arc + mark->arcs_tried, to = rfsm_search_arc(graph->search, arc)->to;
        bool open = counts(graph, arc);
        if (open && !is_marked(graph, to)) {
            push(graph, to); /* and come back to this arc */
            continue;
        }
        if (open && !graph->marks[to].component)
            mark->low = MIN(mark->low, graph->marks[to].low);
        mark->arcs_tried++;
    }
}

static bool on_cycle(Graph *graph, int number)
{
    const RfsmArc *arc = rfsm_search_arc(graph->search, number);
    if (!counts(graph, number))
        return false;
    find_components(graph, arc->to);
    return is_marked(graph, arc->from) &&
           graph->marks[arc->from].component == graph->marks[arc->to].component;
}

static int by_bound(const void *one, const void *other, void *bounds)
{
    const RfsmState **states = bounds;
    return states[*(const int *)one]->number - states[*(const int *)other]->number;
}

/* `bounded` has the arcs of each state together. Leaves in it those that could not be cut. */
static void cut_bounded(Graph *graph, GArray *bounded)
{
    for (guint before = G_MAXUINT; bounded->len < before && *graph->fuel >= 0;) {
        guint kept = 0;
        before = bounded->len;
        restart(graph, NULL, false);
        for (guint i = 0; i < before && *graph->fuel >= 0; i++) {
            int arc = g_array_index(bounded, int, i);
            if (graph->bounds[arc] != graph->closed)
                restart(graph, graph->bounds[arc], false);
            if (on_cycle(graph, arc))
                g_array_index(bounded, int, kept++) = arc;
            else
                graph->cut[arc] = true;
        }
        g_array_set_size(bounded, kept);
    }
}

static bool is_same_move(const RfsmSearch *search, int one, int other)
{
    const RfsmArc *a = rfsm_search_arc(search, one), *b = rfsm_search_arc(search, other);
    const RfsmOp *op = rfsm_search_op(search, a->from);
    return op == rfsm_search_op(search, b->from) &&
           (op->kind == RFSM_OP_COMPARE ? op->next[a->choice] == op->next[b->choice]
                                        : a->choice == b->choice);
}

/* The arcs of the shortest cycle that starts with `first`, which is on one. */
static GArray *shortest_cycle(const Graph *graph, int first)
{
    const RfsmSearch *search = graph->search;
    int home = rfsm_search_arc(search, first)->from;
    g_autofree int *via = g_new0(int, search->points->len); /* one more than an arc, or 0 */
    g_autoptr(GArray) queue = g_array_new(false, false, sizeof(int));
    g_array_append_val(queue, first);
    for (guint i = 0; !via[home]; i++) {
        int arc = g_array_index(queue, int, i), to = rfsm_search_arc(search, arc)->to;
        if (via[to] || !counts(graph, arc))
            continue;
        via[to] = arc + 1;
        const RfsmPoint *point = rfsm_search_point(search, to);
        for (int out = point->first_arc; out < point->first_arc + point->arc_count; out++)
            g_array_append_val(queue, out);
    }
    GArray *cycle = g_array_new(false, false, sizeof(int));
    for (int at = home, arc = -1; arc != first; at = rfsm_search_arc(search, arc)->from) {
        arc = via[at] - 1;
        g_array_prepend_val(cycle, arc);
    }
    return cycle;
}

/* Fills `arcs` with the same moves as `cycle`, made from the point `at`, if they can be. */
static bool retrace(const RfsmSearch *search, const GArray *cycle, int at, GArray *arcs)
{
    g_array_set_size(arcs, 0);
    for (guint i = 0; i < cycle->len; i++) {
        const RfsmPoint *point = rfsm_search_point(search, at);
        int arc = point->first_arc, end = arc + point->arc_count;
        while (arc < end && !is_same_move(search, arc, g_array_index(cycle, int, i)))
            arc++;
        if (arc == end)
            return false;
        g_array_append_val(arcs, arc);
        at = rfsm_search_arc(search, arc)->to;
    }
    return true;
}

/* A path from the start and once round the cycle of `first`. Exact counts unroll a loop a few times
 * before it closes, so the round is shown from the nearest point at which it can begin. */
static GArray *lasso(const Graph *graph, int first)
{
    const RfsmSearch *search = graph->search;
    g_autoptr(GArray) cycle = shortest_cycle(graph, first);
    g_autoptr(GArray) earlier = g_array_new(false, false, sizeof(int));
    int home = rfsm_search_arc(search, first)->from, start = 0;
    while (start < home && !retrace(search, cycle, start, earlier))
        start++;
    const GArray *round = start < home ? earlier : cycle;
    return g_array_append_vals(rfsm_search_path(search, start), round->data, round->len);
}

/* One loop for each state that is the first of a set of cycles with no bound on them at all. */
static void add_plain_loops(Graph *graph, GPtrArray *loops)
{
    g_autoptr(GHashTable) components = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) states = g_hash_table_new(NULL, NULL);
    restart(graph, NULL, true);
    for (guint arc = 0; arc < graph->search->arcs->len && loops->len < MAX_LOOPS; arc++) {
        int from = rfsm_search_arc(graph->search, arc)->from;
        const RfsmOp *op = rfsm_search_op(graph->search, from);
        if (op->kind == RFSM_OP_ENTER && on_cycle(graph, arc) &&
            g_hash_table_add(components, &graph->marks[from].component) &&
            g_hash_table_add(states, (void *)op->state))
            g_ptr_array_add(loops, lasso(graph, arc));
    }
}

GPtrArray *rfsm_search_loops(const RfsmSearch *search, int64_t *fuel)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmState **bounds = RFSM_ZEROS(pool, const RfsmState *, search->arcs->len);
    Graph graph = {search, bounds, RFSM_ZEROS(pool, bool, search->arcs->len), .fuel = fuel};
    graph.marks = RFSM_ZEROS(pool, Mark, search->points->len);
    graph.calls = RFSM_ARRAY(pool, int);
    graph.stack = RFSM_ARRAY(pool, int);
    GArray *bounded = RFSM_ARRAY(pool, int);
    for (int arc = 0; arc < (int)search->arcs->len; arc++)
        if ((bounds[arc] = bound_of(search, rfsm_search_arc(search, arc))))
            g_array_append_val(bounded, arc);
    g_array_sort_with_data(bounded, by_bound, bounds);
    cut_bounded(&graph, bounded);
    if (*fuel < 0)
        return NULL;

    GPtrArray *loops = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    add_plain_loops(&graph, loops);
    if (!loops->len && bounded->len) {
        /* Its bound counts a state that this cycle does not pass. */
        int arc = g_array_index(bounded, int, 0);
        restart(&graph, bounds[arc], false);
        g_ptr_array_add(loops, lasso(&graph, arc));
    }
    return loops;
}
