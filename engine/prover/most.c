/* With one value of budget.rounds every visit is counted exactly, so the search unrolls each loop.
 * What is left has no cycle, and its longest path is the answer. */

#include "engine/prover/most.h"

#include "engine/prover/prover.h"

enum { FUEL = 16 << 20 };

struct RfsmPaths {
    const RfsmSearch *search;
    const int *order; /* all points, each before those that it leads to */
};

/* NULL if there is a cycle. */
static const int *sort_points(RfsmPool *pool, const RfsmSearch *search)
{
    int count = (int)search->points->len, sorted = 1;
    int *order = RFSM_ZEROS(pool, int, count);
    g_autofree int *waiting = g_new0(int, count);
    for (guint arc = 0; arc < search->arcs->len; arc++)
        waiting[rfsm_search_arc(search, arc)->to]++;
    for (int i = 0; i < sorted; i++) {
        const RfsmPoint *point = rfsm_search_point(search, order[i]);
        for (int arc = point->first_arc; arc < point->first_arc + point->arc_count; arc++)
            if (--waiting[rfsm_search_arc(search, arc)->to] == 0)
                order[sorted++] = rfsm_search_arc(search, arc)->to;
    }
    return sorted == count ? order : NULL;
}

const RfsmPaths *rfsm_paths_new(RfsmPool *pool, const RfsmWorkflow *workflow, int64_t rounds)
{
    const RfsmProgram *program = rfsm_program_new(pool, workflow, MAX(rounds, 1));
    g_autofree bool *tracked = g_new0(bool, workflow->facts.count);
    /* Failing all facts, only the counts and what the plan gives. */
    for (int all = program != NULL; program && all >= 0; all--) {
        RFSM_EACH (fact, workflow->facts.all)
            tracked[fact->id] = all || fact->given.present;
        g_autoptr(RfsmPool) own = rfsm_pool_new();
        const RfsmSearch *search = rfsm_search_run(own, program, tracked, &(int64_t){FUEL});
        const int *order = search ? sort_points(own, search) : NULL;
        if (order) {
            rfsm_pool_keep(pool, g_steal_pointer(&own), (GDestroyNotify)rfsm_pool_free);
            return RFSM_NEW(pool, RfsmPaths, search, order);
        }
    }
    return NULL;
}

/* Fills `best`, by point, with the most from there on. After a round that is read from `after`,
 * which is `best` itself where rounds have no limit, and NULL where none is left. */
static void sweep(const RfsmPaths *paths, const int64_t *weights, const int64_t *after,
                  int64_t *best)
{
    const RfsmSearch *search = paths->search;
    for (int i = (int)search->points->len - 1; i >= 0; i--) {
        int at = paths->order[i];
        const RfsmPoint *point = rfsm_search_point(search, at);
        const RfsmOp *op = rfsm_search_op(search, at);
        bool round = op->kind == RFSM_OP_REPORT && op->task->round;
        const int64_t *rest = round ? after : best;
        int arcs = round && !after ? 0 : point->arc_count;
        int64_t most = 0;
        for (int arc = point->first_arc; arc < point->first_arc + arcs; arc++)
            most = MAX(most, weights[point->op] + rest[rfsm_search_arc(search, arc)->to]);
        best[at] = MIN(most, RFSM_MOST);
    }
}

int64_t rfsm_paths_rounds(const RfsmPaths *paths)
{
    const RfsmProgram *program = paths->search->program;
    g_autofree int64_t *weights = g_new0(int64_t, program->ops->len);
    g_autofree int64_t *best = g_new0(int64_t, paths->search->points->len);
    for (guint i = 0; i < program->ops->len; i++) {
        const RfsmOp *op = rfsm_program_op(program, i);
        weights[i] = op->kind == RFSM_OP_REPORT && op->task->round;
    }
    sweep(paths, weights, best, best);
    return best[0];
}

int64_t rfsm_paths_most(const RfsmPaths *paths, int64_t limit, RfsmWeigh *weigh, void *user)
{
    const RfsmProgram *program = paths->search->program;
    size_t count = paths->search->points->len;
    g_autofree int64_t *weights = g_new0(int64_t, program->ops->len);
    g_autofree int64_t *layers = g_new0(int64_t, 2 * count);
    for (guint i = 0; i < program->ops->len; i++) {
        const RfsmOp *op = rfsm_program_op(program, i);
        weights[i] = op->kind == RFSM_OP_REPORT ? weigh(&op->task->step, user) : 0;
    }
    bool binds = limit < rfsm_paths_rounds(paths);
    int64_t *best = layers;
    sweep(paths, weights, binds ? NULL : best, best);
    for (int64_t left = 1; binds && left <= limit; left++) {
        const int64_t *after = best;
        best = layers + left % 2 * count;
        sweep(paths, weights, after, best);
    }
    return best[0];
}
