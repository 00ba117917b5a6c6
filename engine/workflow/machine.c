#include "engine/workflow/machine.h"

#include <string.h>

#include "engine/base/glob.h"
#include "engine/base/text.h"
#include "engine/workflow/defaults.h"
#include "engine/workflow/model.h"

static void propose(RfsmMachine *machine, const RfsmState *to, const char *reason, const char *row,
                    const RfsmGuard *guard)
{
    machine->due = (RfsmDue){
        .kind = RFSM_DUE_MOVE,
        .move = {.to = to->name, .reason = reason, .row = row, .guard = guard ? guard->text : NULL},
    };
    machine->target = to;
    machine->guard = guard;
}

static void propose_error(RfsmMachine *machine, const char *reason, const RfsmGuard *guard)
{
    propose(machine, machine->workflow->on_error, reason, NULL, guard);
}

static int evaluate(const RfsmMachine *machine, const RfsmGuard *guard)
{
    return guard ? rfsm_guard_evaluate(guard, machine->values, NULL) : RFSM_GUARD_TRUE;
}

/* Whether `guard` holds. If not, the move to `on_error` is due. */
static bool insist(RfsmMachine *machine, const RfsmGuard *guard, const char *reason)
{
    int result = evaluate(machine, guard);
    if (result != RFSM_GUARD_TRUE)
        propose_error(machine, result == RFSM_GUARD_ABSENT ? "absent_fact" : reason, guard);
    return result == RFSM_GUARD_TRUE;
}

static void try_rows(RfsmMachine *machine)
{
    bool spent = machine->values[machine->workflow->exhausted->id].number;
    machine->by_rows = true;
    const RfsmRow *row;
    for (int i = 0; (row = rfsm_model_row(machine->workflow, machine->state, i)); i++) {
        int result =
            spent && !row->winds_up ? RFSM_GUARD_FALSE : evaluate(machine, row->when.guard);
        if (result == RFSM_GUARD_TRUE)
            propose(machine, row->to, row->reason, row->id, row->when.guard);
        else if (result == RFSM_GUARD_ABSENT)
            propose_error(machine, "absent_fact", row->when.guard);
        if (result != RFSM_GUARD_FALSE)
            return;
    }
    propose_error(machine, spent ? "budget_exhausted" : "no_row", NULL);
}

/* Makes the step due, unless it is skipped. If it cannot be, the move to `on_error` is. */
static bool admit(RfsmMachine *machine, const RfsmTask *task)
{
    if (evaluate(machine, task->when.guard) == RFSM_GUARD_FALSE)
        return true;
    if (!insist(machine, task->when.guard, NULL))
        return false;
    RFSM_EACH (rule, task->floor)
        if (!insist(machine, rule, "floor_violated"))
            return false;
    if (task->round && machine->rounds_left-- <= 0) {
        propose_error(machine, "rounds_exhausted", NULL);
        return false;
    }
    g_ptr_array_add(machine->steps, (void *)&task->step);
    return true;
}

/* The `when` and the floor of steps that run side by side are tested before any of them starts. */
static void advance(RfsmMachine *machine)
{
    RfsmTask *const *tasks = machine->state->tasks;
    g_ptr_array_set_size(machine->steps, 0);
    while (tasks[machine->next_task] && !machine->steps->len) {
        int group = tasks[machine->next_task]->step.group;
        while (tasks[machine->next_task] && tasks[machine->next_task]->step.group == group)
            if (!admit(machine, tasks[machine->next_task++]))
                return;
    }
    g_ptr_array_add(machine->steps, NULL);
    if (machine->steps->pdata[0])
        machine->due = (RfsmDue){.kind = RFSM_DUE_STEPS,
                                 .steps = (const RfsmStep *const *)machine->steps->pdata};
    else if (machine->state->outcome)
        machine->due = (RfsmDue){.kind = RFSM_DUE_END, .outcome = machine->state->outcome};
    else
        try_rows(machine);
}

RfsmMachine *rfsm_machine_new(const RfsmWorkflow *workflow, int64_t rounds)
{
    RfsmMachine *machine = g_new0(RfsmMachine, 1);
    machine->workflow = workflow;
    machine->values = g_new0(RfsmValue, workflow->facts.count);
    RFSM_EACH (fact, workflow->facts.all)
        machine->values[fact->id] = fact->given;
    machine->values[workflow->rounds->id].number = MAX(rounds, workflow->rounds->min);
    machine->bodies = g_new0(cJSON *, workflow->facts.count);
    machine->steps = g_ptr_array_new();
    machine->rounds_left = INT64_MAX;
    propose(machine, workflow->initial, NULL, NULL, NULL);
    return machine;
}

void rfsm_machine_limit(RfsmMachine *machine, int64_t rounds)
{
    machine->rounds_left = MAX(rounds, 0);
}

RfsmDue rfsm_machine_due(RfsmMachine *machine)
{
    return machine->due;
}

void rfsm_machine_move(RfsmMachine *machine)
{
    g_return_if_fail(machine->due.kind == RFSM_DUE_MOVE);
    machine->state = machine->target;
    machine->next_task = 0;
    machine->by_rows = false;
    machine->values[machine->state->visits->id].number++;
    if (insist(machine, machine->state->condition.guard, "requires_false"))
        advance(machine);
}

static void erase_evidence(RfsmMachine *machine)
{
    RFSM_EACH (fact, machine->workflow->facts.all)
        if (fact->evidence)
            machine->values[fact->id].present = false;
}

static void match_paths(RfsmMachine *machine, const cJSON *paths)
{
    RFSM_EACH (fact, machine->workflow->facts.all) {
        if (!fact->glob)
            continue;
        const cJSON *path = paths->child;
        while (path && !rfsm_glob_match(fact->glob, path->valuestring))
            path = path->next;
        machine->values[fact->id] = (RfsmValue){true, path != NULL};
    }
}

static void store(RfsmMachine *machine, const RfsmOutput *output, const cJSON *value)
{
    const RfsmFact *fact = output->fact;
    int64_t number = 0;
    rfsm_fact_number(fact, value, &number, NULL);
    if (output->pool) {
        RfsmValue *pool = &machine->values[output->pool->id];
        int64_t before = pool->present ? pool->number : 0;
        *pool = (RfsmValue){true, fact->type == RFSM_TYPE_INT ? MIN(before + number, fact->max)
                                                              : MAX(before, number)};
    }
    if (!output->pool || fact != output->pool)
        machine->values[fact->id] = (RfsmValue){true, number};
    if (fact->type == RFSM_TYPE_TEXT || fact->type == RFSM_TYPE_LIST) {
        cJSON_Delete(machine->bodies[fact->id]);
        machine->bodies[fact->id] = rfsm_json_copy(value);
    }
    if (fact == machine->workflow->facts.paths)
        match_paths(machine, value);
}

static bool check_report(const RfsmTask *task, const cJSON *facts, bool whole, RfsmError **err)
{
    if (!cJSON_IsObject(facts))
        return rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "the facts are not an object");
    RFSM_EACH (output, task->outputs) {
        const cJSON *value = cJSON_GetObjectItemCaseSensitive(facts, output->key);
        if (!value && whole)
            return rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "%s is missing", output->fact->name);
        if (value && !rfsm_fact_number(output->fact, value, &(int64_t){0}, err))
            return false;
    }
    /* The action may have gained a fact since the workflow was sealed. */
    RFSM_JSON_EACH (value, facts)
        if (!RFSM_LOOKUP(task->outputs, value->string) &&
            !rfsm_fields_find(task->step.action->facts, value->string))
            return rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "'%.100s' is not one of its facts",
                             value->string);
    return true;
}

static bool take_report(RfsmMachine *machine, const RfsmStep *step, const cJSON *facts, bool whole,
                        RfsmError **err)
{
    guint place = 0;
    if (machine->due.kind != RFSM_DUE_STEPS || !g_ptr_array_find(machine->steps, step, &place))
        return rfsm_fail(err, RFSM_ERROR_CONFLICT, NULL, "`%s` is not due", step->name);
    const RfsmTask *task = machine->state->tasks[step->index];
    if (!check_report(task, facts, whole, err))
        return rfsm_error_prefix(err, "the report of `%s`: ", step->name);

    if (task->erases)
        erase_evidence(machine);
    RFSM_EACH (output, task->outputs)
        if (cJSON_GetObjectItemCaseSensitive(facts, output->key))
            store(machine, output, cJSON_GetObjectItemCaseSensitive(facts, output->key));
    g_ptr_array_remove_index(machine->steps, place);
    if (!machine->steps->pdata[0])
        advance(machine);
    return true;
}

bool rfsm_machine_report(RfsmMachine *machine, const RfsmStep *step, const cJSON *facts,
                         RfsmError **err)
{
    return take_report(machine, step, facts, true, err);
}

bool rfsm_machine_recall(RfsmMachine *machine, const RfsmStep *step, const cJSON *facts)
{
    return take_report(machine, step, facts, false, NULL);
}

static void abandon(RfsmMachine *machine, const RfsmState *to, const char *reason)
{
    if (machine->due.kind == RFSM_DUE_END)
        return;
    /* A step that was cut short may have written all the same. */
    if (machine->due.kind == RFSM_DUE_STEPS &&
        machine->state->tasks[machine->due.steps[0]->index]->erases)
        erase_evidence(machine);
    machine->by_rows = false;
    propose(machine, to, reason, NULL, NULL);
}

void rfsm_machine_fail(RfsmMachine *machine, const char *name)
{
    const RfsmWorkflow *workflow = machine->workflow;
    abandon(machine, workflow->on_error, rfsm_failure_reason(workflow->source->root, name));
}

void rfsm_machine_stop(RfsmMachine *machine)
{
    abandon(machine, machine->workflow->on_stop, "stopped");
}

void rfsm_machine_exhaust(RfsmMachine *machine)
{
    machine->values[machine->workflow->exhausted->id].number = 1;
    if (machine->by_rows)
        try_rows(machine);
}

static bool has_step(const RfsmState *state, int from, unsigned traits)
{
    RFSM_EACH (task, state->tasks + from)
        if (task->step.action->traits & traits && !task->when.guard)
            return true;
    return false;
}

bool rfsm_machine_is_bound_for(const RfsmMachine *machine, unsigned traits)
{
    const RfsmDue *due = &machine->due;
    const RfsmState *first = due->kind == RFSM_DUE_MOVE ? machine->target : machine->state;
    if (due->kind == RFSM_DUE_END)
        return false;
    RFSM_EACH (step, due->steps)
        if (step->action->traits & traits)
            return true;
    if (has_step(first, due->steps ? machine->next_task : 0, traits))
        return true;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    g_ptr_array_add(open, (void *)first);
    bool met = false;
    while (open->len) {
        const RfsmState *state = g_ptr_array_steal_index(open, open->len - 1);
        if (g_strcmp0(state->outcome, "success") == 0)
            return false;
        const RfsmRow *row;
        for (int i = 0; (row = rfsm_model_row(machine->workflow, state, i)); i++) {
            if (has_step(row->to, 0, traits))
                met = true;
            else if (g_hash_table_add(seen, (void *)row->to))
                g_ptr_array_add(open, (void *)row->to);
        }
    }
    return met;
}

const char *rfsm_machine_state(const RfsmMachine *machine)
{
    return machine->state ? machine->state->name : NULL;
}

int rfsm_machine_visit(const RfsmMachine *machine)
{
    return machine->state ? (int)machine->values[machine->state->visits->id].number : 0;
}

static cJSON *value_of(const RfsmMachine *machine, const RfsmFact *fact)
{
    if (!machine->values[fact->id].present)
        return cJSON_CreateNull();
    return machine->bodies[fact->id] ? rfsm_json_copy(machine->bodies[fact->id])
                                     : rfsm_fact_json(fact, machine->values[fact->id].number);
}

cJSON *rfsm_machine_facts(const RfsmMachine *machine)
{
    cJSON *facts = cJSON_CreateObject();
    g_autoptr(GHashTable) groups = g_hash_table_new(g_str_hash, g_str_equal);
    RFSM_EACH (fact, machine->workflow->facts.all) {
        if (fact->hidden || !machine->values[fact->id].present)
            continue;
        const char *dot = strchr(fact->name, '.');
        g_autofree char *prefix = g_strndup(fact->name, dot - fact->name);
        cJSON *group = g_hash_table_lookup(groups, prefix);
        if (!group) {
            group = cJSON_AddObjectToObject(facts, prefix);
            g_hash_table_insert(groups, group->string, group);
        }
        cJSON_AddItemToObject(group, dot + 1, value_of(machine, fact));
    }
    return facts;
}

static char *show_fact(const char *name, void *facts, RfsmError **err G_GNUC_UNUSED)
{
    return rfsm_fact_text(rfsm_json_get(facts, name));
}

char *rfsm_machine_result(const RfsmMachine *machine)
{
    const char *template = machine->state ? machine->state->result : NULL;
    if (!template)
        return NULL;
    g_autoptr(cJSON) facts = rfsm_machine_facts(machine);
    return g_strchomp(rfsm_text_fill_by(template, show_fact, facts, NULL));
}

cJSON *rfsm_machine_explain(RfsmMachine *machine)
{
    cJSON *because = cJSON_CreateObject();
    g_autoptr(GPtrArray) read = g_ptr_array_new();
    if (machine->due.kind == RFSM_DUE_MOVE && machine->guard)
        rfsm_guard_evaluate(machine->guard, machine->values, read);
    for (guint i = 0; i < read->len; i++) {
        const RfsmFact *fact = read->pdata[i];
        rfsm_json_put(because, fact->name, value_of(machine, fact));
    }
    return because;
}

void rfsm_machine_free(RfsmMachine *machine)
{
    if (!machine)
        return;
    RFSM_EACH (fact, machine->workflow->facts.all)
        cJSON_Delete(machine->bodies[fact->id]);
    g_free(machine->bodies);
    g_free(machine->values);
    g_ptr_array_unref(machine->steps);
    g_free(machine);
}
