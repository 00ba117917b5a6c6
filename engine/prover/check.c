#include "engine/prover/check.h"

#include "engine/prover/prover.h"

enum { MAX_FAULTS = 20, MAX_TRIES = 8 };

/* When one search needs more than this, the next precision is tried. */
static const int64_t search_fuel[RFSM_PRECISIONS] = {1 << 19, 8 << 20, 8 << 20};
static const int64_t total_fuel = 64 << 20;

static const RfsmField RFSM_TABLE(RfsmTracedFact)[] = {
    RFSM_KEY(RfsmTracedFact, step, INT, "The step that reports it, from 0."),
    RFSM_KEY(RfsmTracedFact, fact, TEXT, "Its name."),
    RFSM_KEY(RfsmTracedFact, value, JSON(ANY), "The value that the path needs."),
    {0},
};

static const RfsmField RFSM_TABLE(RfsmTracedVisit)[] = {
    RFSM_KEY(RfsmTracedVisit, state, TEXT, "The state."),
    RFSM_KEY(RfsmTracedVisit, facts, LIST(RfsmTracedFact), "Those that the path reads."),
    {0},
};

const RfsmField RFSM_TABLE(RfsmFault)[] = {
    RFSM_KEY(RfsmFault, code, TEXT, "The kind of fault."),
    RFSM_KEY(RfsmFault, message, TEXT, "What is wrong."),
    RFSM_NULLABLE(RfsmFault, hint, TEXT, "What to do."),
    RFSM_NULLABLE(RfsmFault, file, TEXT, "Where it was written."),
    RFSM_NULLABLE(RfsmFault, line, INT, "The line in that file."),
    RFSM_KEY(RfsmFault, path, TEXTS, "The shortest list of states that leads to it."),
    RFSM_OPTIONAL(RfsmFault, rule, TEXT, "The guard that breaks."),
    RFSM_OPTIONAL(RfsmFault, rounds, INT, "The budget.rounds with which a run takes that path."),
    RFSM_OPTIONAL(RfsmFault, trace, LIST(RfsmTracedVisit), "The facts with which it does."),
    {0},
};

/* What one search has found. */
typedef struct Review {
    RfsmPool *pool;
    const RfsmWorkflow *workflow;
    const RfsmSearch *search;
    bool *tracked;
    bool refined; /* more is tracked now than in this search */
    RfsmFaults faults;
    int count;
    int *entries; /* by state: the nearest point that enters it, or 0 */
} Review;

G_GNUC_PRINTF(5, 6)
static RfsmFault *new_fault(RfsmPool *pool, const char *code, RfsmOrigin origin, const char *hint,
                            const char *format, ...)
{
    const char *message = rfsm_pool_text(pool, RFSM_VFORMAT(format));
    return RFSM_NEW(pool, RfsmFault, code, message, hint, origin.file,
                    .line = {origin.file != NULL, origin.line});
}

static void add_fault(Review *review, RfsmFault *fault, RfsmWitness witness)
{
    fault->path = witness.path;
    fault->rounds = witness.real ? witness.rounds : 0;
    fault->trace = witness.real ? witness.trace : NULL;
    RFSM_APPEND(review->pool, review->faults, fault);
}

static const RfsmOp *op_on(const Review *review, const GArray *arcs, guint i)
{
    return rfsm_search_op(review->search,
                          rfsm_search_arc(review->search, g_array_index(arcs, int, i))->from);
}

static bool track(Review *review, const RfsmOp *op)
{
    bool changed = false;
    const RfsmFact *facts[] = {op->left, op->right};
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        if (facts[i] && !review->tracked[facts[i]->id])
            changed = review->refined = review->tracked[facts[i]->id] = true;
    return changed;
}

/* If no run can take the path, has the next search track what made it look possible. */
static RfsmWitness solve(Review *review, const GArray *arcs)
{
    RfsmWitness witness = rfsm_witness_solve(review->pool, review->search, arcs);
    if (witness.real || (witness.culprit && track(review, witness.culprit)) || review->refined)
        return witness;
    for (guint i = 0; i < arcs->len; i++)
        track(review, op_on(review, arcs, i));
    return witness;
}

/* The step that erased `fact` after it was last reported, or NULL if it never was. */
static const RfsmOp *find_eraser(const Review *review, const GArray *arcs, const RfsmFact *fact)
{
    const RfsmOp *eraser = NULL;
    bool present = false;
    for (guint i = 0; i < arcs->len; i++) {
        const RfsmOp *op = op_on(review, arcs, i);
        if ((op->kind == RFSM_OP_REPORT && rfsm_task_reports(review->workflow, op->task, fact)) ||
            (op->kind == RFSM_OP_POOL && op->output->pool == fact)) {
            present = true;
        } else if (op->kind == RFSM_OP_REPORT && op->task->erases && present) {
            eraser = op;
            present = false;
        }
    }
    return eraser;
}

/* An inherited line is of little help, so this is the last row of the file itself on the path. */
static RfsmOrigin locate(const Review *review, const GArray *arcs, RfsmOrigin origin)
{
    for (guint i = arcs->len; !origin.own && i > 0; i--) {
        const RfsmOp *op = op_on(review, arcs, i - 1);
        if (op->kind == RFSM_OP_TAKE && op->row->when.origin.own)
            return op->row->when.origin;
        if (op->kind == RFSM_OP_REPORT && op->task->origin.own)
            return op->task->origin;
        if (op->kind == RFSM_OP_ENTER && op->state->origin.own)
            return op->state->origin;
    }
    const RfsmSource *source = review->workflow->source;
    RfsmOrigin initial = rfsm_source_origin(source, rfsm_json_get(source->root, "initial"));
    return origin.own ? origin : initial.own ? initial : rfsm_source_origin(source, source->root);
}

static char *name_rule(const RfsmOp *op)
{
    if (op->task && op->guard == op->task->when.guard)
        return g_strdup_printf("the `when` of `%s` in '%s'", op->task->step.name, op->state->name);
    if (op->task && op->left && op->left->type == RFSM_TYPE_LIST)
        return g_strdup_printf("`%s` in '%s'", op->task->step.name, op->state->name);
    if (op->task)
        return g_strdup_printf("the floor of `%s` in '%s'", op->task->step.action->name,
                               op->state->name);
    return op->row ? g_strdup_printf("row %s", op->row->id)
                   : g_strdup_printf("the `requires` of '%s'", op->state->name);
}

static RfsmFault *describe_breach(const Review *review, const RfsmBreach *breach,
                                  const GArray *arcs, bool real)
{
    const RfsmOp *op = rfsm_search_op(review->search, breach->point);
    RfsmOrigin origin = locate(review, arcs,
                               op->task  ? op->task->origin
                               : op->row ? op->row->when.origin
                                         : op->state->condition.origin);
    g_autofree char *rule = name_rule(op);
    if (!real)
        return new_fault(review->pool, "unproven", origin,
                         "test the same thing in the row that leads here, with fewer facts",
                         "%s could not be proved safe", rule);
    const RfsmOp *last = op_on(review, arcs, arcs->len - 1);
    bool read = last->left && last->guard == op->guard;
    if (!breach->absent)
        return new_fault(review->pool, op->task ? "floor_violated" : "requires_false", origin,
                         "add a row on this path that turns away when the rule would be false",
                         "%s can be false%s%s", rule, read ? ", at " : "",
                         read ? last->left->name : "");
    const RfsmOp *eraser = find_eraser(review, arcs, breach->absent);
    if (eraser)
        return new_fault(review->pool, "stale_fact", origin,
                         "evidence belongs to one candidate: gather it again after that step",
                         "%s reads %s, which `%s` in '%s' has erased", rule, breach->absent->name,
                         eraser->task->step.name, eraser->state->name);
    return new_fault(review->pool, "absent_fact", origin,
                     "run the step that reports it first, or turn away on this path",
                     "%s reads %s, which no step has reported", rule, breach->absent->name);
}

static bool same_rule(const Review *review, const RfsmBreach *a, const RfsmBreach *b)
{
    const RfsmOp *x = rfsm_search_op(review->search, a->point);
    const RfsmOp *y = rfsm_search_op(review->search, b->point);
    return x->guard == y->guard && x->task == y->task && a->absent == b->absent;
}

/* Reports the rule that the breach at `first` breaks, by the nearest path that a run can take. */
static void add_breach(Review *review, guint first)
{
    const GArray *breaches = review->search->breaches;
    const RfsmBreach *nearest = &g_array_index(breaches, RfsmBreach, first);
    RfsmFault *fault = NULL;
    RfsmWitness witness = {0};
    for (guint i = first, tries = 0; i < breaches->len && tries < MAX_TRIES && !witness.real; i++) {
        const RfsmBreach *breach = &g_array_index(breaches, RfsmBreach, i);
        if (!same_rule(review, nearest, breach))
            continue;
        g_autoptr(GArray) arcs = rfsm_search_path(review->search, breach->point);
        RfsmWitness tried = solve(review, arcs);
        if (tries++ && !tried.real)
            continue;
        witness = tried;
        fault = describe_breach(review, breach, arcs, witness.real);
        fault->rule = rfsm_search_op(review->search, breach->point)->guard->text;
    }
    add_fault(review, fault, witness);
}

static void add_breaches(Review *review)
{
    const GArray *breaches = review->search->breaches;
    g_autoptr(GPtrArray) rules = g_ptr_array_new();
    for (guint i = 0; i < breaches->len && review->count < MAX_FAULTS; i++) {
        const RfsmBreach *breach = &g_array_index(breaches, RfsmBreach, i);
        guint known = 0;
        while (known < rules->len && !same_rule(review, rules->pdata[known], breach))
            known++;
        if (known == rules->len) {
            g_ptr_array_add(rules, (void *)breach);
            review->count++;
            add_breach(review, i);
        }
    }
}

static void add_loop(Review *review, const GArray *arcs)
{
    guint last = arcs->len - 1;
    while (op_on(review, arcs, last)->kind != RFSM_OP_TAKE)
        last--;
    const RfsmRow *row = op_on(review, arcs, last)->row;
    RfsmWitness witness = solve(review, arcs);
    const char *hint = rfsm_pool_printf(
        review->pool,
        "bound a row of the loop with a state in it, as in `when: visits.%s < budget.rounds`",
        row->to->name);
    add_fault(review,
              new_fault(review->pool, witness.real ? "unbounded_loop" : "unproven",
                        locate(review, arcs, row->when.origin), hint, "the loop through row %s %s",
                        row->id,
                        witness.real ? "has no `visits` guard that bounds it"
                                     : "could not be proved to end"),
              witness);
}

/* Adds `fault` with the shortest path into `state`, if there is one. */
static void lead_to(Review *review, RfsmFault *fault, const RfsmState *state)
{
    int entry = review->entries[state->number];
    g_autoptr(GArray) arcs = entry ? rfsm_search_path(review->search, entry) : NULL;
    add_fault(review, fault, arcs ? solve(review, arcs) : (RfsmWitness){0});
    review->count++;
}

/* By state: whether rows lead from it to an end. Running out of budget does not count. */
static bool *find_ways_out(const RfsmWorkflow *workflow)
{
    bool *ends = g_new0(bool, workflow->state_count);
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = workflow->state_count - 1; i >= 0; i--) {
            const RfsmState *state = workflow->states[i];
            /* A state with no rows has a fault of its own. */
            bool found = ends[i] || !state->rows[0];
            const RfsmRow *row;
            for (int j = 0; !found && (row = rfsm_model_row(workflow, state, j)); j++)
                found = ends[row->to->number] && (!row->winds_up || j >= workflow->always_count);
            changed |= found != ends[i];
            ends[i] = found;
        }
    }
    return ends;
}

static void add_dead_ends(Review *review)
{
    const RfsmWorkflow *workflow = review->workflow;
    g_autofree bool *ends = find_ways_out(workflow);
    const RfsmState *trapped = NULL;
    for (int i = 0; i < workflow->state_count && review->count < MAX_FAULTS; i++) {
        const RfsmState *state = workflow->states[i];
        const RfsmRow *last = RFSM_LAST(state->rows);
        if (!state->outcome && (!last || last->when.guard))
            lead_to(
                review,
                new_fault(review->pool, "no_last_row", last ? last->when.origin : state->origin,
                          last ? "add a row such as `{ to: blocked }`" : "give it `next` or `end`",
                          "the state '%s' has no last row without `when`", state->name),
                state);
        if (!ends[i] && review->entries[i] &&
            (!trapped || review->entries[i] < review->entries[trapped->number]))
            trapped = state;
    }
    if (trapped)
        lead_to(review,
                new_fault(review->pool, "no_end", trapped->origin,
                          "add a row to a state with `end`",
                          "no row leads from '%s' to an end state", trapped->name),
                trapped);
}

static void add_dead_rows(Review *review, const RfsmState *state, const RfsmRow *const *rows,
                          const bool *taken)
{
    RFSM_EACH (row, rows)
        if (row->when.origin.own && !taken[row->number] && review->count < MAX_FAULTS)
            lead_to(review,
                    new_fault(review->pool, "unreachable_row", row->when.origin,
                              "an earlier row always wins, or its guard cannot hold here",
                              "row %s, to '%s', can never be taken", row->id, row->to->name),
                    state);
}

/* A path ends where it breaks a rule, so after a breach what lies beyond only seems dead. */
static void add_unreachable(Review *review, const bool *taken)
{
    const RfsmWorkflow *workflow = review->workflow;
    bool complete = !review->search->breaches->len;
    g_autofree bool *named = g_new0(bool, workflow->state_count);
    const RfsmRow *row;
    RFSM_EACH (state, workflow->states)
        for (int i = 0; (row = rfsm_model_row(workflow, state, i)); i++)
            named[row->to->number] = true;
    if (complete)
        add_dead_rows(review, workflow->initial, workflow->always, taken);
    for (int i = 0; i < workflow->state_count && review->count < MAX_FAULTS; i++) {
        const RfsmState *state = workflow->states[i];
        if (review->entries[i] && complete)
            add_dead_rows(review, state, state->rows, taken);
        if (!review->entries[i] && state->origin.own && (complete || !named[i]) &&
            state != workflow->on_error && state != workflow->on_stop)
            lead_to(review,
                    new_fault(review->pool, "unreachable_state", state->origin,
                              "add a row that leads to it, or remove it",
                              "the state '%s' can never be reached", state->name),
                    state);
    }
}

/* Replaces `review` with what one more search finds, unless its fuel runs out. */
static bool review_once(Review *review, const RfsmProgram *program, bool *tracked, int64_t *fuel)
{
    const RfsmWorkflow *workflow = program->workflow;
    g_autoptr(RfsmPool) scratch = rfsm_pool_new();
    const RfsmSearch *search = rfsm_search_run(scratch, program, tracked, fuel);
    g_autoptr(GPtrArray) loops = search ? rfsm_search_loops(search, fuel) : NULL;
    if (!loops)
        return false;
    g_autofree int *entries = g_new0(int, workflow->state_count);
    g_autofree bool *taken = g_new0(bool, workflow->row_count + 1);
    for (int point = (int)search->points->len - 1; point > 0; point--) {
        const RfsmOp *op = rfsm_search_op(search, point);
        if (op->kind == RFSM_OP_ENTER)
            entries[op->state->number] = point;
        else if (op->kind == RFSM_OP_TAKE)
            taken[op->row->number] = true;
    }
    rfsm_pool_free(review->pool);
    *review = (Review){rfsm_pool_new(),      workflow,          search, tracked,
                       .faults = RFSM_EMPTY, .entries = entries};
    add_breaches(review);
    add_dead_ends(review);
    for (guint i = 0; i < loops->len; i++)
        add_loop(review, loops->pdata[i]);
    add_unreachable(review, taken);
    return true;
}

static void start_tracking(const RfsmProgram *program, RfsmPrecision precision, bool *tracked)
{
    RFSM_EACH (fact, program->workflow->facts.all)
        tracked[fact->id] = program->counted[fact->id]
                                ? precision == RFSM_TRACK_ALL
                                : precision != RFSM_TRACK_PRESENCE || fact->given.present;
}

RfsmFaults rfsm_prove(RfsmPool *pool, const RfsmWorkflow *workflow, RfsmPrecision first)
{
    g_autoptr(RfsmPool) scratch = rfsm_pool_new();
    const RfsmProgram *program = rfsm_program_new(scratch, workflow, 0);
    g_autofree bool *tracked = g_new0(bool, workflow->facts.count);
    Review review = {.refined = true};
    int64_t left = total_fuel;
    for (RfsmPrecision level = first; program && review.refined && level < RFSM_PRECISIONS;
         level++) {
        start_tracking(program, level, tracked);
        for (bool finished = true; finished && review.refined && left > 0;) {
            int64_t fuel = search_fuel[level];
            finished = review_once(&review, program, tracked, &fuel);
            left -= search_fuel[level] - fuel;
        }
    }
    rfsm_pool_keep(pool, review.pool, (GDestroyNotify)rfsm_pool_free);
    if (!review.refined)
        return review.faults;
    /* What the last search left unproven says nothing of the rules that it names. */
    RfsmFaults faults = NULL;
    RFSM_EACH (fault, review.faults)
        if (!g_str_equal(fault->code, "unproven"))
            RFSM_APPEND(pool, faults, fault);
    RfsmOrigin origin = rfsm_source_origin(workflow->source, workflow->source->root);
    return RFSM_APPEND(
        pool, faults,
        new_fault(pool, "too_complex", origin,
                  "read each fact soon after its step, and fewer facts in one guard, so that fewer "
                  "combinations stay open",
                  "the workflow has too many distinct paths to prove"));
}

RfsmFaults rfsm_check(RfsmPool *pool, const RfsmWorkflow *workflow)
{
    RfsmFaults faults = RFSM_EMPTY;
    RFSM_EACH (member, rfsm_workflow_family(pool, workflow)) {
        const char *name = rfsm_json_text_or(rfsm_workflow_sealed(member), "name", "");
        RFSM_EACH (fault, rfsm_prove(pool, member, RFSM_TRACK_ALL)) {
            RfsmFault *told = RFSM_COPY(pool, RfsmFault, fault);
            if (member != workflow)
                told->message = rfsm_pool_printf(pool, "in the children's workflow %s, %s", name,
                                                 fault->message);
            RFSM_APPEND(pool, faults, told);
        }
    }
    return faults;
}

bool rfsm_check_require(const RfsmWorkflow *workflow, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmFault *fault = rfsm_check(pool, workflow)[0];
    if (!fault)
        return true;
    g_autofree char *path = rfsm_texts_join(fault->path, " -> ");
    g_autofree char *hint =
        g_strdup_printf("%s; `rfsm check` shows every fault, with its facts", fault->hint);
    rfsm_fail(err, RFSM_ERROR_INVALID, hint, "the workflow fails its check: %s%s%s", fault->message,
              *path ? ", on the path " : "", path);
    return fault->file && rfsm_error_prefix(err, "%s:%d: ", fault->file, (int)fault->line.value);
}
