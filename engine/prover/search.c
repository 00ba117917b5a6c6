/* Runs the program on ranges, breadth first by the number of states entered. */

#include "engine/prover/prover.h"

static const RfsmRange absent = {1, 0};
static const RfsmRange any_order = {RFSM_LESS, RFSM_GREATER};

typedef struct Explorer {
    RfsmSearch *search;
    const RfsmProgram *program;
    const RfsmWorkflow *workflow;
    RfsmMemo *memo;
    bool *tracked;              /* by variable, as is the next */
    RfsmRange *whole;           /* all that it can be */
    uint64_t *kept;             /* the set that is tracked, or can be absent */
    GArray *level, *next_level; /* of points */
    int point;                  /* that is being left */
} Explorer;

static bool is_absent(RfsmRange range)
{
    return range.low > range.high;
}

static bool in_set(const uint64_t *set, int variable)
{
    return set[variable / 64] >> (variable % 64) & 1;
}

static RfsmRange get(const Explorer *explorer, int variable)
{
    return in_set(explorer->kept, variable) ? rfsm_memo_get(explorer->memo, variable)
                                            : explorer->whole[variable];
}

static void set(Explorer *explorer, int variable, RfsmRange range)
{
    bool exact = explorer->tracked[variable] || is_absent(range);
    rfsm_memo_set(explorer->memo, variable, exact ? range : explorer->whole[variable]);
}

/* Adds the arc from the present point to `op` with the present ranges. */
static void go(Explorer *explorer, int op, int choice)
{
    RfsmSearch *search = explorer->search;
    int to = rfsm_memo_save(explorer->memo, op);
    if (to == (int)search->points->len) {
        RfsmPoint point = {.op = op, .via = explorer->point < 0 ? -1 : (int)search->arcs->len};
        g_array_append_val(search->points, point);
        bool enters = rfsm_program_op(explorer->program, op)->kind == RFSM_OP_ENTER;
        g_array_append_val(enters ? explorer->next_level : explorer->level, to);
    }
    if (explorer->point >= 0) {
        g_array_append_vals(search->arcs, &(RfsmArc){explorer->point, to, choice}, 1);
        g_array_index(search->points, RfsmPoint, explorer->point).arc_count++;
    }
}

static RfsmRange mirror(RfsmRange orders)
{
    return (RfsmRange){RFSM_GREATER - orders.high, RFSM_GREATER - orders.low};
}

/* The possible orders once the left side has grown by one. */
static RfsmRange grow(RfsmRange orders)
{
    return (RfsmRange){orders.low == RFSM_LESS ? RFSM_LESS : RFSM_GREATER,
                       orders.high == RFSM_LESS ? RFSM_EQUAL : RFSM_GREATER};
}

static void enter(Explorer *explorer, const RfsmOp *op)
{
    const RfsmProgram *program = explorer->program;
    const RfsmFact *visits = op->state->visits;
    RfsmRange count = get(explorer, visits->id);
    int64_t ceiling = program->ceilings[visits->id];
    set(explorer, visits->id,
        (RfsmRange){MIN(count.low + 1, ceiling),
                    count.high + 1 < ceiling ? count.high + 1 : RFSM_FACT_MAX});
    RFSM_EACH (pair, program->relations) {
        if (pair->left == visits)
            set(explorer, pair->id, grow(get(explorer, pair->id)));
        else if (pair->right == visits)
            set(explorer, pair->id, mirror(grow(mirror(get(explorer, pair->id)))));
    }
    go(explorer, op->next[0], -1);
}

static bool changes(const Explorer *explorer, const RfsmTask *task, const RfsmFact *fact)
{
    return (task->erases && fact->evidence) || rfsm_task_reports(explorer->workflow, task, fact);
}

static void report(Explorer *explorer, const RfsmOp *op)
{
    const RfsmProgram *program = explorer->program;
    int here = rfsm_search_point(explorer->search, explorer->point)->op;
    const uint64_t *before = rfsm_program_live(program, here);
    const uint64_t *after = rfsm_program_live(program, op->next[0]);
    /* The facts that come alive here are exactly those that the task sets or erases. */
    for (int word = 0; word < program->words; word++) {
        for (uint64_t bits = after[word] & ~before[word]; bits; bits &= bits - 1) {
            int id = word * 64 + __builtin_ctzll(bits);
            bool fresh =
                rfsm_task_reports(explorer->workflow, op->task, explorer->workflow->facts.all[id]);
            set(explorer, id, fresh ? explorer->whole[id] : absent);
        }
    }
    RFSM_EACH (pair, program->relations)
        if (changes(explorer, op->task, pair->left) || changes(explorer, op->task, pair->right))
            set(explorer, pair->id, any_order);
    go(explorer, op->next[0], -1);
}

/* A step's value and its pool go together, which ranges can say only one value at a time. */
static void join_pool(Explorer *explorer, const RfsmOp *op)
{
    const RfsmFact *fact = op->output->fact, *total = op->output->pool;
    if (!in_set(rfsm_program_live(explorer->program, op->next[0]), total->id)) {
        go(explorer, op->next[0], -1);
        return;
    }
    RfsmRange before =
        is_absent(get(explorer, total->id)) ? (RfsmRange){0} : get(explorer, total->id);
    for (int value = 0; value <= fact->max; value++) {
        set(explorer, fact->id, (RfsmRange){value, value});
        set(explorer, total->id, (RfsmRange){MAX(before.low, value), MAX(before.high, value)});
        go(explorer, op->next[0], value);
    }
}

/* The part of `range` that stands in `order` to some value of `other`. */
static RfsmRange narrow(RfsmRange range, RfsmOrdering order, RfsmRange other)
{
    if (order != RFSM_GREATER)
        range.high = MIN(range.high, other.high - (order == RFSM_LESS));
    if (order != RFSM_LESS)
        range.low = MAX(range.low, other.low + (order == RFSM_GREATER));
    return range;
}

static void branch(Explorer *explorer, const RfsmOp *op, RfsmRange left, RfsmRange right,
                   RfsmRange orders)
{
    for (int order = (int)orders.low; order <= orders.high; order++) {
        RfsmRange part = narrow(left, order, right);
        if (is_absent(part))
            continue;
        /* Two wide ranges could push each other's bounds along for ever, so only one value does. */
        set(explorer, op->left->id, right.low == right.high ? part : left);
        if (op->right) {
            set(explorer, op->right->id,
                left.low == left.high ? narrow(right, RFSM_GREATER - order, left) : right);
            set(explorer, op->relation, (RfsmRange){order, order});
        }
        go(explorer, op->next[order], order);
    }
}

static void breach(Explorer *explorer, const RfsmFact *missing)
{
    g_array_append_vals(explorer->search->breaches, &(RfsmBreach){explorer->point, missing}, 1);
}

static void compare(Explorer *explorer, const RfsmOp *op)
{
    RfsmRange left = get(explorer, op->left->id);
    RfsmRange right =
        op->right ? get(explorer, op->right->id) : (RfsmRange){op->constant, op->constant};
    if (is_absent(left) || is_absent(right))
        breach(explorer, is_absent(left) ? op->left : op->right);
    else if (op->left == op->right)
        go(explorer, op->next[RFSM_EQUAL], RFSM_EQUAL);
    else if (!op->right)
        branch(explorer, op, left, right, any_order);
    else if (op->left->type == RFSM_TYPE_INT)
        branch(explorer, op, left, right, get(explorer, op->relation));
    else
        for (int64_t value = left.low; value <= left.high; value++)
            branch(explorer, op, (RfsmRange){value, value}, right, any_order);
}

static void leave(Explorer *explorer, int point)
{
    const RfsmOp *op = rfsm_search_op(explorer->search, point);
    int exhausted = explorer->workflow->exhausted->id;
    explorer->point = point;
    g_array_index(explorer->search->points, RfsmPoint, point).first_arc =
        explorer->search->arcs->len;
    rfsm_memo_load(explorer->memo, point);
    switch (op->kind) {
    case RFSM_OP_END:
        break;
    case RFSM_OP_BROKEN:
        breach(explorer, NULL);
        break;
    case RFSM_OP_ENTER:
        enter(explorer, op);
        break;
    case RFSM_OP_SPEND:
        set(explorer, exhausted, (RfsmRange){get(explorer, exhausted).low, 1});
        go(explorer, op->next[0], -1);
        break;
    case RFSM_OP_SWITCH:
        set(explorer, op->task->due->id, (RfsmRange){op->constant, op->constant});
        go(explorer, op->next[0], -1);
        break;
    case RFSM_OP_REPORT:
        report(explorer, op);
        break;
    case RFSM_OP_POOL:
        join_pool(explorer, op);
        break;
    case RFSM_OP_COMPARE:
        compare(explorer, op);
        break;
    case RFSM_OP_TAKE:
        go(explorer, op->next[0], -1);
        break;
    }
}

static void start(Explorer *explorer, int id, RfsmRange whole, RfsmRange first, bool tracked)
{
    explorer->whole[id] = whole;
    explorer->tracked[id] = tracked;
    explorer->kept[id / 64] |= (uint64_t)(tracked || is_absent(first)) << (id % 64);
    set(explorer, id, first);
}

static void start_variables(Explorer *explorer, const bool *tracked)
{
    RFSM_EACH (fact, explorer->workflow->facts.all) {
        RfsmValue given = fact->given;
        RfsmRange whole = {fact->min, fact->max};
        RfsmRange first = given.present ? (RfsmRange){given.number, given.number} : absent;
        int64_t rounds = explorer->program->rounds;
        if (fact == explorer->workflow->rounds)
            first = rounds ? (RfsmRange){rounds, rounds} : whole;
        start(explorer, fact->id, whole, first, tracked[fact->id]);
    }
    RFSM_EACH (pair, explorer->program->relations) {
        RfsmRange left = get(explorer, pair->left->id), right = get(explorer, pair->right->id);
        RfsmRange orders = {rfsm_compare(left.low, right.high), rfsm_compare(left.high, right.low)};
        start(explorer, pair->id, any_order,
              is_absent(left) || is_absent(right) ? any_order : orders,
              tracked[pair->left->id] && tracked[pair->right->id]);
    }
}

const RfsmSearch *rfsm_search_run(RfsmPool *pool, const RfsmProgram *program, const bool *tracked,
                                  int64_t *fuel)
{
    RfsmSearch *search = RFSM_NEW(pool, RfsmSearch, program, RFSM_ARRAY(pool, RfsmPoint),
                                  RFSM_ARRAY(pool, RfsmArc), RFSM_ARRAY(pool, RfsmBreach));
    g_autoptr(RfsmPool) scratch = rfsm_pool_new();
    GArray *level = RFSM_ARRAY(scratch, int), *next_level = RFSM_ARRAY(scratch, int);
    Explorer explorer = {
        search, program, program->workflow, .level = level, .next_level = next_level, .point = -1};
    explorer.tracked = RFSM_ZEROS(scratch, bool, program->variable_count);
    explorer.whole = RFSM_ZEROS(scratch, RfsmRange, program->variable_count);
    explorer.kept = RFSM_ZEROS(scratch, uint64_t, program->words);
    explorer.memo = rfsm_memo_new(scratch, program, explorer.kept, fuel);
    start_variables(&explorer, tracked);
    go(&explorer, 0, -1);
    while (level->len) {
        for (guint i = 0; i < level->len; i++) {
            leave(&explorer, g_array_index(level, int, i));
            if (*fuel < 0)
                return NULL;
        }
        g_array_set_size(level, 0);
        g_array_append_vals(level, next_level->data, next_level->len);
        g_array_set_size(next_level, 0);
    }
    return search;
}

GArray *rfsm_search_path(const RfsmSearch *search, int point)
{
    guint length = 0;
    for (int at = point, via; (via = rfsm_search_point(search, at)->via) >= 0; length++)
        at = rfsm_search_arc(search, via)->from;
    GArray *arcs = g_array_set_size(g_array_new(false, false, sizeof(int)), length);
    while (length--) {
        int via = g_array_index(arcs, int, length) = rfsm_search_point(search, point)->via;
        point = rfsm_search_arc(search, via)->from;
    }
    return arcs;
}
