/* Walks one path of the search with exact counts, and solves for the values that it needs. */

#include "engine/prover/prover.h"

/* One value in the run: a report of a fact, the rounds, or a number that is already known. */
typedef struct Unknown {
    RfsmRange range;
    const RfsmFact *fact;   /* NULL unless a step reported it */
    RfsmTracedVisit *visit; /* in which that was; NULL before the first */
    int step;
    bool read, linked;
} Unknown;

/* lower + gap <= upper */
typedef struct Link {
    int lower, upper, gap;
} Link;

typedef struct Solver {
    RfsmPool *pool;
    const RfsmWorkflow *workflow;
    RfsmWitness *witness;
    GArray *unknowns, *links;
    int *holders; /* by fact: its unknown, or -1 */
    RfsmTracedVisit *visit;
    int step; /* the one after the last that has reported in this visit */
} Solver;

static Unknown *unknown(const Solver *solver, int number)
{
    return &g_array_index(solver->unknowns, Unknown, number);
}

static int add_known(Solver *solver, int64_t value)
{
    g_array_append_vals(solver->unknowns, &(Unknown){{value, value}}, 1);
    return (int)solver->unknowns->len - 1;
}

static int add_reported(Solver *solver, const RfsmFact *fact, int step)
{
    Unknown value = {{fact->min, fact->max}, fact, solver->visit, step};
    g_array_append_val(solver->unknowns, value);
    return (int)solver->unknowns->len - 1;
}

/* Gives whether it changed a bound. An empty range means that the path is not real. */
static bool tighten(Solver *solver, Link link)
{
    RfsmRange *lower = &unknown(solver, link.lower)->range;
    RfsmRange *upper = &unknown(solver, link.upper)->range;
    if (!solver->witness->real || lower->low + link.gap > upper->high)
        return solver->witness->real = false;
    bool changed = lower->high + link.gap > upper->high || lower->low + link.gap > upper->low;
    lower->high = MIN(lower->high, upper->high - link.gap);
    upper->low = MAX(upper->low, lower->low + link.gap);
    return changed;
}

static bool is_open(const Unknown *value)
{
    return value->range.low < value->range.high;
}

static void add_link(Solver *solver, Link link)
{
    Unknown *lower = unknown(solver, link.lower), *upper = unknown(solver, link.upper);
    tighten(solver, link);
    lower->read = upper->read = true;
    if (is_open(lower) && is_open(upper)) {
        lower->linked = upper->linked = true;
        g_array_append_val(solver->links, link);
    }
}

/* Bounds that still move after as many sweeps as there are links chase each other in a circle. */
static void propagate(Solver *solver)
{
    bool changed = true;
    for (guint sweep = 0; changed && solver->witness->real; sweep++) {
        changed = false;
        for (guint i = 0; i < solver->links->len; i++)
            changed |= tighten(solver, g_array_index(solver->links, Link, i));
        if (sweep > solver->links->len)
            solver->witness->real = false;
    }
}

static void compare(Solver *solver, const RfsmOp *op, RfsmOrdering order)
{
    int left = solver->holders[op->left->id];
    int right = op->right ? solver->holders[op->right->id] : add_known(solver, op->constant);
    bool was_real = solver->witness->real;
    if (order != RFSM_GREATER)
        add_link(solver, (Link){left, right, order == RFSM_LESS});
    if (order != RFSM_LESS)
        add_link(solver, (Link){right, left, order == RFSM_GREATER});
    if (was_real && !solver->witness->real)
        solver->witness->culprit = op;
}

static void report(Solver *solver, const RfsmTask *task)
{
    RFSM_EACH (fact, solver->workflow->facts.all) {
        if (rfsm_task_reports(solver->workflow, task, fact))
            solver->holders[fact->id] = add_reported(solver, fact, task->step.index);
        else if (task->erases && fact->evidence)
            solver->holders[fact->id] = -1;
    }
    solver->step = task->step.index + 1;
}

static void join_pool(Solver *solver, const RfsmOp *op, int value)
{
    const RfsmOutput *output = op->output;
    int own = output->fact == output->pool
                  ? add_reported(solver, output->fact, op->task->step.index)
                  : solver->holders[output->fact->id];
    unknown(solver, own)->range = (RfsmRange){value, value};
    unknown(solver, own)->read = true;
    int *total = &solver->holders[output->pool->id];
    int64_t before = *total < 0 ? 0 : unknown(solver, *total)->range.low;
    *total = add_known(solver, MAX(before, value));
}

/* The budget is taken to last as long as the path allows. */
static void spend(Solver *solver)
{
    int *holder = &solver->holders[solver->workflow->exhausted->id];
    if (unknown(solver, *holder)->range.low)
        return;
    unknown(solver, *holder)->range.high = 0;
    *holder = add_reported(solver, solver->workflow->exhausted, solver->step);
}

static void begin_visit(Solver *solver, const RfsmState *state)
{
    solver->visit = RFSM_NEW(solver->pool, RfsmTracedVisit, state->name);
    RFSM_APPEND(solver->pool, solver->witness->trace, solver->visit);
    RFSM_APPEND(solver->pool, solver->witness->path, state->name);
    solver->step = 0;
    int *holder = &solver->holders[state->visits->id];
    *holder = add_known(solver, unknown(solver, *holder)->range.low + 1);
}

static void follow(Solver *solver, const RfsmSearch *search, const RfsmArc *arc)
{
    const RfsmOp *op = rfsm_search_op(search, arc->from), *next = rfsm_search_op(search, arc->to);
    if (op->kind == RFSM_OP_SPEND)
        spend(solver);
    else if (op->kind == RFSM_OP_SWITCH)
        solver->holders[op->task->due->id] = add_known(solver, op->constant);
    else if (op->kind == RFSM_OP_REPORT)
        report(solver, op->task);
    else if (op->kind == RFSM_OP_POOL && arc->choice >= 0)
        join_pool(solver, op, arc->choice);
    else if (op->kind == RFSM_OP_COMPARE)
        compare(solver, op, arc->choice);
    if (next->kind == RFSM_OP_ENTER)
        begin_visit(solver, next->state);
}

/* Gives each unknown the value nearest to zero, and lists those that the path read. */
static void choose(Solver *solver)
{
    propagate(solver);
    for (guint i = 0; i < solver->unknowns->len; i++) {
        Unknown *value = unknown(solver, i);
        int64_t number = CLAMP(0, value->range.low, value->range.high);
        value->range = (RfsmRange){number, number};
        if (value->linked)
            propagate(solver);
        if (!value->fact || !value->read || (value->fact == solver->workflow->exhausted && !number))
            continue;
        RfsmTracedVisit *visit =
            value->visit ? value->visit : (RfsmTracedVisit *)solver->witness->trace[0];
        const cJSON *json = rfsm_pool_json(solver->pool, rfsm_fact_json(value->fact, number));
        RFSM_APPEND(solver->pool, visit->facts,
                    RFSM_NEW(solver->pool, RfsmTracedFact, value->step, value->fact->name, json));
    }
}

RfsmWitness rfsm_witness_solve(RfsmPool *pool, const RfsmSearch *search, const GArray *arcs)
{
    const RfsmWorkflow *workflow = search->program->workflow;
    RfsmWitness witness = {.real = true};
    g_autoptr(GArray) unknowns = g_array_new(false, false, sizeof(Unknown));
    g_autoptr(GArray) links = g_array_new(false, false, sizeof(Link));
    g_autofree int *holders = g_new0(int, workflow->facts.count);
    Solver solver = {pool, workflow, &witness, unknowns, links, holders, .step = -1};
    RFSM_EACH (fact, workflow->facts.all)
        holders[fact->id] = fact->given.present ? add_known(&solver, fact->given.number) : -1;
    int rounds = holders[workflow->rounds->id];
    unknown(&solver, rounds)->range.high = workflow->rounds->max;

    for (guint i = 0; i < arcs->len; i++)
        follow(&solver, search, rfsm_search_arc(search, g_array_index(arcs, int, i)));
    choose(&solver);
    witness.rounds = unknown(&solver, rounds)->range.low;
    return witness;
}
