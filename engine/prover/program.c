/* Flattens a workflow into instructions, in the order in which machine.c does things. */

#include "engine/prover/prover.h"

#include <string.h>

enum { MAX_OPS = 1 << 19, MAX_LIVE_WORDS = 1 << 23, LEAST_CEILING = 3 };

/* The start, the end, and then the way into each state. */
enum { START, END, ENTRIES };

/* Code is emitted back to front, so that what follows an instruction is known when it is made. */
static int emit(RfsmProgram *program, RfsmOp op, int next)
{
    if (program->ops->len >= MAX_OPS)
        return END;
    if (op.kind != RFSM_OP_COMPARE)
        op.next[0] = next;
    g_array_append_val(program->ops, op);
    return (int)program->ops->len - 1;
}

static int successors(const RfsmOp *op)
{
    if (op->kind == RFSM_OP_END || op->kind == RFSM_OP_BROKEN)
        return 0;
    return op->kind == RFSM_OP_COMPARE ? RFSM_ORDERS : 1;
}

/* `site` says which guard it is, and whose. */
static int emit_guard(RfsmProgram *program, RfsmOp site, int if_true, int if_false)
{
    if (!site.guard || program->ops->len >= MAX_OPS)
        return if_true;
    g_autofree int *places = g_new0(int, site.guard->length);
    for (int i = site.guard->length - 1; i >= 0; i--) {
        const RfsmComparison *link = &site.guard->chain[i];
        /* One order of each pair, so that `a < b` and `b > a` share their relation. */
        bool swap = link->right && link->right->id < link->left->id;
        RfsmOp op = site;
        op.kind = RFSM_OP_COMPARE;
        op.left = swap ? link->right : link->left;
        op.right = swap ? link->left : link->right;
        op.constant = link->constant;
        for (int order = 0; order < RFSM_ORDERS; order++) {
            int next = link->next[swap ? RFSM_GREATER - order : order];
            op.next[order] = next >= 0                 ? places[next]
                             : next == RFSM_GUARD_TRUE ? if_true
                                                       : if_false;
        }
        places[i] = link->left ? emit(program, op, END) : op.next[RFSM_EQUAL];
    }
    return places[0];
}

static int emit_rule(RfsmProgram *program, RfsmOp site, int next)
{
    site.kind = RFSM_OP_BROKEN;
    return site.guard ? emit_guard(program, site, next, emit(program, site, END)) : next;
}

static int emit_rows(RfsmProgram *program, const RfsmState *state, bool spent)
{
    const RfsmWorkflow *workflow = program->workflow;
    int next = END;
    for (int i = workflow->always_count + (int)RFSM_COUNT(state->rows) - 1; i >= 0; i--) {
        const RfsmRow *row = rfsm_model_row(workflow, state, i);
        if (spent && !row->winds_up)
            continue;
        RfsmOp site = {RFSM_OP_TAKE, .state = state, .row = row, .guard = row->when.guard};
        next = emit_guard(program, site, emit(program, site, ENTRIES + row->to->number), next);
    }
    return next;
}

static int emit_choice(RfsmProgram *program, const RfsmState *state)
{
    RfsmOp spent = {RFSM_OP_COMPARE, .state = state, .left = program->workflow->exhausted};
    spent.next[RFSM_EQUAL] = emit_rows(program, state, false);
    spent.next[RFSM_GREATER] = spent.next[RFSM_LESS] = emit_rows(program, state, true);
    return emit(program, (RfsmOp){RFSM_OP_SPEND, .state = state}, emit(program, spent, END));
}

static int emit_report(RfsmProgram *program, RfsmOp site, int next)
{
    RfsmOp skip = {RFSM_OP_COMPARE, {next, next}, site.state, .left = site.task->due};
    site.kind = RFSM_OP_POOL;
    RFSM_EACH (output, site.task->outputs) {
        site.output = output;
        if (output->pool && output->pool->type == RFSM_TYPE_ENUM)
            next = emit(program, site, next);
    }
    site.kind = RFSM_OP_REPORT;
    next = emit(program, site, next);
    site.kind = RFSM_OP_SPEND;
    skip.next[RFSM_GREATER] = emit(program, site, next);
    return site.task->due ? emit(program, skip, END) : skip.next[RFSM_GREATER];
}

/* What `when` has said is kept in a variable, since a step beside this one may report first. */
static int emit_admission(RfsmProgram *program, RfsmOp site, int next)
{
    const RfsmTask *task = site.task;
    int admitted = next;
    for (size_t i = RFSM_COUNT(task->floor); i-- > 0;) {
        site.guard = task->floor[i];
        admitted = emit_rule(program, site, admitted);
    }
    if (!task->due)
        return admitted;
    site.kind = RFSM_OP_SWITCH;
    site.guard = task->when.guard;
    int skipped = emit(program, site, next);
    RfsmOp taken = site;
    taken.constant = 1;
    return emit_guard(program, site, emit(program, taken, admitted), skipped);
}

static int emit_group(RfsmProgram *program, const RfsmState *state, int first, int end, int next)
{
    for (int i = end - 1; i >= first; i--)
        next = emit_report(program, (RfsmOp){.state = state, .task = state->tasks[i]}, next);
    for (int i = end - 1; i >= first; i--)
        next = emit_admission(program, (RfsmOp){.state = state, .task = state->tasks[i]}, next);
    return next;
}

static void emit_state(RfsmProgram *program, const RfsmState *state)
{
    int next = state->outcome ? END : emit_choice(program, state);
    for (int end = (int)RFSM_COUNT(state->tasks), first = end; end > 0; end = first) {
        while (first > 0 &&
               state->tasks[first - 1]->step.group == state->tasks[end - 1]->step.group)
            first--;
        next = emit_group(program, state, first, end, next);
    }
    next = emit_rule(program, (RfsmOp){.state = state, .guard = state->condition.guard}, next);
    g_array_index(program->ops, RfsmOp, ENTRIES + state->number) =
        (RfsmOp){RFSM_OP_ENTER, {next}, state};
}

/* Emits each state after those that it leads to, as far as loops allow. */
static void emit_from(RfsmProgram *program, const RfsmState *state, bool *seen)
{
    seen[state->number] = true;
    const RfsmRow *row;
    for (int i = 0; (row = rfsm_model_row(program->workflow, state, i)); i++)
        if (!seen[row->to->number])
            emit_from(program, row->to, seen);
    if (program->ops->len < MAX_OPS)
        emit_state(program, state);
}

static void find_relations(RfsmPool *pool, RfsmProgram *program)
{
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    program->variable_count = program->fact_count;
    for (guint i = 0; i < program->ops->len; i++) {
        RfsmOp *op = &g_array_index(program->ops, RfsmOp, i);
        if (!op->right)
            continue;
        void *key = GINT_TO_POINTER(op->left->id * program->fact_count + op->right->id);
        RfsmRelation *pair = g_hash_table_lookup(known, key);
        if (!pair) {
            pair = RFSM_NEW(pool, RfsmRelation, op->left, op->right, program->variable_count++);
            g_hash_table_insert(known, key, pair);
            RFSM_APPEND(pool, program->relations, pair);
        }
        op->relation = pair->id;
    }
    program->words = (program->variable_count + 63) / 64;
}

/* Just past every number that a counter is compared with, directly or through another fact. */
static void find_ceilings(RfsmProgram *program)
{
    int64_t *ceilings = program->ceilings;
    for (int id = 0; id < program->fact_count; id++)
        ceilings[id] = LEAST_CEILING;
    ceilings[program->workflow->rounds->id] = MAX(LEAST_CEILING, program->rounds + 2);
    for (guint i = 0; i < program->ops->len; i++) {
        const RfsmOp *op = rfsm_program_op(program, i);
        if (op->left && !op->right)
            ceilings[op->left->id] = MAX(ceilings[op->left->id], op->constant + 2);
    }
    RFSM_EACH (pair, program->relations) {
        int64_t both = MAX(ceilings[pair->left->id], ceilings[pair->right->id]);
        ceilings[pair->left->id] = ceilings[pair->right->id] = both;
    }
}

bool rfsm_task_reports(const RfsmWorkflow *workflow, const RfsmTask *task, const RfsmFact *fact)
{
    const RfsmFact *carrier = fact->glob ? workflow->facts.paths : fact;
    /* A sum is taken to be any number, whatever went into it. */
    RFSM_EACH (output, task->outputs)
        if (output->pool == carrier ? carrier->type == RFSM_TYPE_INT : output->fact == carrier)
            return true;
    return false;
}

static void set_bit(uint64_t *set, int variable, bool value)
{
    uint64_t bit = UINT64_C(1) << (variable % 64);
    set[variable / 64] = value ? set[variable / 64] | bit : set[variable / 64] & ~bit;
}

/* Takes from `live` what `task` sets or erases. */
static void kill_reported(const RfsmProgram *program, const RfsmTask *task, uint64_t *live)
{
    const RfsmWorkflow *workflow = program->workflow;
    for (int word = 0; word < program->words; word++) {
        for (uint64_t bits = live[word]; bits; bits &= bits - 1) {
            int id = word * 64 + __builtin_ctzll(bits);
            if (id >= program->fact_count)
                return;
            const RfsmFact *fact = workflow->facts.all[id];
            if ((task->erases && fact->evidence) || rfsm_task_reports(workflow, task, fact))
                set_bit(live, id, false);
        }
    }
}

/* Works out what is live at `op` from what is live after it. Gives whether that changed. */
static bool update_live(RfsmProgram *program, int place, uint64_t *live)
{
    const RfsmOp *op = rfsm_program_op(program, place);
    size_t words = program->words;
    memset(live, 0, words * sizeof *live);
    for (int i = 0; i < successors(op); i++)
        for (size_t word = 0; word < words; word++)
            live[word] |= program->live[op->next[i] * words + word];
    if (op->kind == RFSM_OP_REPORT)
        kill_reported(program, op->task, live);
    if (op->kind == RFSM_OP_SWITCH)
        set_bit(live, op->task->due->id, false);
    if (op->left)
        set_bit(live, op->left->id, true);
    if (op->right) {
        set_bit(live, op->right->id, true);
        set_bit(live, op->relation, true);
    }
    bool changed = memcmp(&program->live[place * words], live, words * sizeof *live) != 0;
    memcpy(&program->live[place * words], live, words * sizeof *live);
    return changed;
}

/* Instructions lie after those that they lead to, so one sweep settles all but loops. */
static void find_live(RfsmProgram *program)
{
    g_autofree uint64_t *scratch = g_new(uint64_t, program->words);
    int count = program->ops->len, first = ENTRIES + program->workflow->state_count;
    for (bool changed = true; changed;) {
        changed = false;
        for (int place = first; place < count; place++) {
            changed |= update_live(program, place, scratch);
            const RfsmState *state = rfsm_program_op(program, place)->state;
            if (place + 1 == count || rfsm_program_op(program, place + 1)->state != state)
                changed |= update_live(program, ENTRIES + state->number, scratch);
        }
    }
    update_live(program, START, scratch);
}

const RfsmProgram *rfsm_program_new(RfsmPool *pool, const RfsmWorkflow *workflow, int64_t rounds)
{
    RfsmProgram *program = RFSM_NEW(pool, RfsmProgram, workflow, rounds, RFSM_ARRAY(pool, RfsmOp));
    program->fact_count = workflow->facts.count;
    program->counted = RFSM_ZEROS(pool, const RfsmState *, program->fact_count);
    program->ceilings = RFSM_ZEROS(pool, int64_t, program->fact_count);
    RFSM_EACH (state, workflow->states)
        program->counted[state->visits->id] = state;

    g_array_set_size(program->ops, ENTRIES + workflow->state_count);
    g_array_index(program->ops, RfsmOp, START) =
        (RfsmOp){RFSM_OP_SPEND, {ENTRIES + workflow->initial->number}};
    g_autofree bool *seen = g_new0(bool, workflow->state_count);
    emit_from(program, workflow->initial, seen);
    find_relations(pool, program);
    size_t live_words = (size_t)program->ops->len * program->words;
    if (program->ops->len >= MAX_OPS || live_words > MAX_LIVE_WORDS)
        return NULL;
    find_ceilings(program);
    program->live = RFSM_ZEROS(pool, uint64_t, live_words);
    find_live(program);
    return program;
}
