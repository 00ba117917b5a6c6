/* Sealed JSON can come from anywhere, so nothing here relies on the checks of a file's syntax. */

#include "engine/workflow/workflow.h"

#include <string.h>

#include "engine/base/text.h"
#include "engine/workflow/defaults.h"
#include "engine/workflow/model.h"
#include "engine/workflow/syntax.h"

static const RfsmFact *give(const RfsmBuilder *builder, const char *prefix, RfsmField field,
                            int64_t number)
{
    RfsmFact *fact =
        rfsm_facts_declare(&builder->workflow->facts, prefix, &field, false, builder->err);
    if (fact)
        fact->given = (RfsmValue){true, number};
    return fact;
}

static bool add_state(const RfsmBuilder *builder, const cJSON *node)
{
    RfsmWorkflow *workflow = builder->workflow;
    if (!rfsm_is_word(node->string) || g_str_equal(node->string, "always"))
        return rfsm_source_fail(builder->source, node, builder->err,
                                RFSM_WORD_HINT ", other than `always`",
                                "'%.100s' cannot name a state", node->string);
    RfsmState *state = RFSM_NEW(workflow->pool, RfsmState, node->string, workflow->state_count++,
                                rfsm_source_origin(builder->source, node), .tasks = RFSM_EMPTY);
    RFSM_APPEND(workflow->pool, workflow->states, state);
    state->outcome = rfsm_json_text(node, "end");
    if (state->outcome && !g_strv_contains(rfsm_outcomes, state->outcome))
        return rfsm_source_fail(builder->source, node, builder->err, NULL,
                                "the state '%s' has an unknown outcome", state->name);
    if ((state->result = rfsm_json_text(node, "result")) && !state->outcome)
        return rfsm_source_fail(builder->source, node, builder->err,
                                "move it to a state with `end`",
                                "the state '%s' has a `result`, and is no end state", state->name);
    g_hash_table_insert(workflow->by_name, node->string, state);
    if (!(state->visits = give(builder, "visits", (RfsmField){state->name, RFSM_TYPE_INT}, 0)))
        return rfsm_source_blame(builder->source, node, builder->err);
    return rfsm_model_add_tasks(builder, state, rfsm_json_get(node, "do"));
}

static bool is_used(const RfsmWorkflow *workflow, const RfsmAction *action)
{
    RFSM_EACH (task, workflow->tasks)
        if (task->step.action == action)
            return true;
    return false;
}

/* A guard may name the facts of an action that has no step here. They are never present. */
static bool declare_catalog(const RfsmBuilder *builder)
{
    RfsmFactTable *facts = &builder->workflow->facts;
    RFSM_EACH (action, builder->catalog) {
        for (const RfsmField *field = action->facts; action->prefix && field && field->name;
             field++) {
            g_autofree char *name = g_strconcat(action->prefix, ".", field->name, NULL);
            const RfsmFact *fact = rfsm_facts_find(facts, name);
            if (!fact && !(fact = rfsm_facts_declare(facts, action->prefix, field,
                                                     action->shape.evidence, builder->err)))
                return false;
            if (field->type == RFSM_TYPE_LIST)
                facts->paths = fact;
        }
        if (action->marks && !give(builder, "plan", (RfsmField){action->marks, RFSM_TYPE_BOOL},
                                   is_used(builder->workflow, action)))
            return false;
    }
    return true;
}

static const RfsmState *find_state(const RfsmBuilder *builder, const cJSON *parent, const char *key)
{
    const cJSON *node = cJSON_GetObjectItemCaseSensitive(parent, key);
    const char *name = cJSON_GetStringValue(node);
    const RfsmState *state = name ? g_hash_table_lookup(builder->workflow->by_name, name) : NULL;
    if (!name) {
        rfsm_source_fail(builder->source, parent, builder->err,
                         "name a state there, or inherit one with `extends: standard`",
                         "`%s` is missing", key);
    } else if (!state) {
        g_autofree char *hint = rfsm_source_suggest_state(builder->source, name);
        rfsm_source_fail(builder->source, node, builder->err, hint, "unknown state '%.100s'", name);
    }
    return state;
}

static bool build_rule(const RfsmBuilder *builder, const cJSON *parent, const char *key,
                       RfsmRule *rule)
{
    const cJSON *node = cJSON_GetObjectItemCaseSensitive(parent, key);
    rule->origin = rfsm_source_origin(builder->source, node ? node : parent);
    if (!node)
        return true;
    if (!cJSON_IsString(node))
        return rfsm_source_fail(builder->source, node, builder->err,
                                "write a guard, or remove the key", "`%s` is empty", key);
    rule->guard =
        rfsm_guard_parse(node->valuestring, &builder->workflow->facts, false, builder->err);
    return rule->guard || rfsm_source_blame(builder->source, node, builder->err);
}

/* The list of rows, or NULL. */
static const RfsmRow *const *build_rows(const RfsmBuilder *builder, const char *owner,
                                        const cJSON *list)
{
    RfsmWorkflow *workflow = builder->workflow;
    const RfsmRow *const *rows = RFSM_EMPTY;
    int place = 0;
    RFSM_JSON_EACH (node, list) {
        RfsmRow *row = RFSM_NEW(workflow->pool, RfsmRow, .number = workflow->row_count++);
        row->id = rfsm_pool_printf(workflow->pool, "%s.%d", owner, ++place);
        row->reason = rfsm_json_text(node, "reason");
        if (!(row->to = find_state(builder, node, "to")) ||
            !build_rule(builder, node, "when", &row->when))
            return NULL;
        row->winds_up = row->to->outcome && rfsm_guard_reads(row->when.guard, workflow->exhausted);
        RFSM_APPEND(workflow->pool, rows, row);
    }
    return rows;
}

static bool link_state(const RfsmBuilder *builder, RfsmState *state, const cJSON *node)
{
    const cJSON *rows = rfsm_json_get(node, "next");
    if (state->outcome && rfsm_json_first(rows))
        return rfsm_source_fail(builder->source, node, builder->err,
                                "remove `end` or `next`; `null` removes an inherited one",
                                "the end state '%s' has rows", state->name);
    RFSM_EACH (task, state->tasks)
        if (!build_rule(builder, task->step.params, "when", &task->when) ||
            (task->when.guard &&
             !(task->due = rfsm_facts_switch(&builder->workflow->facts, builder->err))))
            return false;
    return build_rule(builder, node, "requires", &state->condition) &&
           (state->rows = build_rows(builder, state->name, rows));
}

static bool is_plain_end(const RfsmState *state)
{
    return state->outcome && !state->tasks[0] && !state->condition.guard;
}

/* A run goes there past every row, so it must do nothing and claim nothing. */
static const RfsmState *find_way_out(const RfsmBuilder *builder, const char *key)
{
    const cJSON *root = builder->source->root;
    const RfsmState *state = find_state(builder, root, key);
    if (!state || (is_plain_end(state) && !g_str_equal(state->outcome, "success")))
        return state;
    rfsm_source_fail(builder->source, rfsm_json_get(root, key), builder->err,
                     "name a state such as `blocked: { end: blocked }`",
                     "`%s` must be an end state that is no success, with no `do` and no `requires`",
                     key);
    return NULL;
}

static bool link_ends(const RfsmBuilder *builder)
{
    RfsmWorkflow *workflow = builder->workflow;
    if (!(workflow->on_error = find_way_out(builder, "on_error")))
        return false;
    if (rfsm_json_get(builder->source->root, "on_stop"))
        return (workflow->on_stop = find_way_out(builder, "on_stop")) != NULL;
    /* The first by name, since the journal does not keep the order of keys. */
    RFSM_EACH (state, workflow->states)
        if (is_plain_end(state) && g_str_equal(state->outcome, "cancelled") &&
            (!workflow->on_stop || strcmp(state->name, workflow->on_stop->name) < 0))
            workflow->on_stop = state;
    if (!workflow->on_stop)
        workflow->on_stop = workflow->on_error;
    return true;
}

static bool build_states(const RfsmBuilder *builder)
{
    RfsmWorkflow *workflow = builder->workflow;
    const cJSON *root = builder->source->root, *states = rfsm_json_get(root, "states");
    if (!cJSON_IsObject(states) || !states->child)
        return rfsm_source_fail(builder->source, root, builder->err,
                                "add `states`, or start from `extends: standard`",
                                "the workflow has no states");
    if (cJSON_GetArraySize(states) > RFSM_WORKFLOW_MAX_STATES) {
        rfsm_fail(builder->err, RFSM_ERROR_LIMIT, "split the workflow",
                  "the workflow has more than %d states", RFSM_WORKFLOW_MAX_STATES);
        return rfsm_source_blame(builder->source, root, builder->err);
    }
    workflow->rounds = give(builder, "budget", (RfsmField){"rounds", RFSM_TYPE_INT, .min = 1}, 1);
    workflow->exhausted = give(builder, "budget", (RfsmField){"exhausted", RFSM_TYPE_BOOL}, 0);
    RFSM_JSON_EACH (node, states)
        if (!add_state(builder, node))
            return false;
    if (!declare_catalog(builder))
        return rfsm_source_blame(builder->source, root, builder->err);
    if (!(workflow->initial = find_state(builder, root, "initial")))
        return false;
    RfsmState *const *state = workflow->states;
    RFSM_JSON_EACH (node, states)
        if (!link_state(builder, *state++, node))
            return false;
    workflow->always = build_rows(builder, "always", rfsm_json_get(root, "always"));
    workflow->always_count = (int)RFSM_COUNT(workflow->always);
    return workflow->always && link_ends(builder);
}

static const RfsmGuard *const *floor_of(const RfsmWorkflow *workflow, const RfsmAction *action)
{
    return g_hash_table_lookup(workflow->floor, action->name);
}

/* `floor` is {action: guard or [guard]}. With `exact`, it may name only actions that exist. */
static bool add_floor(const RfsmBuilder *builder, const cJSON *floor, bool exact, const char *whose)
{
    RFSM_JSON_EACH (entry, cJSON_IsObject(floor) ? floor : NULL) {
        const RfsmAction *action =
            rfsm_catalog_find(builder->catalog, entry->string, exact ? builder->err : NULL);
        if (!action && exact)
            return rfsm_error_prefix(builder->err, "%s: ", whose);
        bool many = cJSON_IsArray(entry);
        for (const cJSON *rule = many ? entry->child : entry; action && rule;
             rule = many ? rule->next : NULL) {
            RfsmGuard *guard = rfsm_guard_parse(cJSON_IsString(rule) ? rule->valuestring : "",
                                                &builder->workflow->facts, true, builder->err);
            if (!guard)
                return rfsm_error_prefix(builder->err, "%s, rule for `%s`: ", whose, action->name);
            const RfsmGuard *const *rules = floor_of(builder->workflow, action);
            RFSM_APPEND(builder->workflow->pool, rules, guard);
            g_hash_table_insert(builder->workflow->floor, (void *)action->name, (void *)rules);
        }
    }
    return true;
}

/* Lays this build's floor and `extra`, and writes into the sealed form the rules of the
 * actions that are used. */
static bool seal_floor(const RfsmBuilder *builder, const cJSON *extra)
{
    g_autoptr(RfsmDocument) document = rfsm_source_floor(builder->err);
    if (!document || !add_floor(builder, document->root, false, document->file) ||
        !add_floor(builder, extra, true, "the `floor` of your policy or of the repository"))
        return false;
    cJSON *floor = rfsm_json_put(builder->source->root, "floor", cJSON_CreateObject());
    RFSM_EACH (action, builder->catalog) {
        if (!floor_of(builder->workflow, action) || !is_used(builder->workflow, action))
            continue;
        cJSON *list = cJSON_AddArrayToObject(floor, action->name);
        RFSM_EACH (rule, floor_of(builder->workflow, action))
            rfsm_json_add_text(list, rule->text);
    }
    return true;
}

/* The list that a step walks is a rule of its floor, so that the prover shows it to be there. */
static bool lay_floor(const RfsmBuilder *builder, RfsmTask *task)
{
    RfsmWorkflow *workflow = builder->workflow;
    RFSM_EXTEND(workflow->pool, task->floor, floor_of(workflow, task->step.action));
    const char *key = task->step.action->walks;
    if (!key)
        return true;
    const char *name = rfsm_json_text_or(task->step.params, key, "");
    const RfsmFact *list = rfsm_facts_find(&workflow->facts, name);
    if (list && list->type == RFSM_TYPE_LIST)
        return RFSM_APPEND(workflow->pool, task->floor, rfsm_guard_presence(workflow->pool, list));
    g_autofree char *hint = list ? g_strdup("declare it in `outputs` as a `list`")
                                 : rfsm_facts_suggest(&workflow->facts, name);
    return rfsm_source_fail(builder->source, task->step.params, builder->err, hint,
                            "`%s` of `%s` names '%.100s', which is no list", key, task->step.name,
                            name);
}

static void seal_reports(const RfsmBuilder *builder)
{
    cJSON *reports = rfsm_json_put(builder->source->root, "reports", cJSON_CreateObject());
    RFSM_EACH (action, builder->catalog) {
        if (!is_used(builder->workflow, action))
            continue;
        cJSON *names = cJSON_AddArrayToObject(reports, action->name);
        for (const RfsmField *fact = action->facts; fact && fact->name; fact++)
            rfsm_json_add_text(names, fact->name);
    }
}

/* Refuses words for a reason that nothing gives, unless they are inherited. */
static bool check_reasons(const RfsmBuilder *builder)
{
    const RfsmWorkflow *workflow = builder->workflow;
    const cJSON *root = builder->source->root;
    g_autoptr(GHashTable) given = g_hash_table_new(g_str_hash, g_str_equal);
    RFSM_JSON_EACH (reason, rfsm_json_get(rfsm_defaults(), "reasons"))
        g_hash_table_add(given, reason->string);
    RFSM_JSON_EACH (reason, rfsm_json_get(root, "failures"))
        g_hash_table_add(given, reason->valuestring);
    const RfsmRow *row;
    RFSM_EACH (state, workflow->states)
        for (int i = 0; (row = rfsm_model_row(workflow, state, i)); i++)
            if (row->reason)
                g_hash_table_add(given, (char *)row->reason);
    RFSM_JSON_EACH (reason, rfsm_json_get(root, "reasons")) {
        if (g_hash_table_contains(given, reason->string) ||
            !rfsm_source_origin(builder->source, reason).own)
            continue;
        g_autofree const char **known = (const char **)g_hash_table_get_keys_as_array(given, NULL);
        g_autofree char *hint = rfsm_text_suggest(reason->string, known);
        return rfsm_source_fail(builder->source, reason, builder->err, hint,
                                "no row gives the reason '%.100s'", reason->string);
    }
    return true;
}

static bool check_approval(const RfsmBuilder *builder)
{
    const cJSON *lasts = rfsm_json_get(builder->source->root, "approval_lasts");
    g_autofree char *most = rfsm_approval_text(NULL);
    return !lasts || lasts->valuedouble <= (double)rfsm_approval_ms(NULL) ||
           rfsm_source_fail(builder->source, lasts, builder->err,
                            "a workflow can shorten an approval, and never lengthen it",
                            "`approval_lasts` must be at most %s", most);
}

RfsmWorkflow *rfsm_model_build(RfsmPool *pool, RfsmSource *source, const RfsmMaking *making,
                               RfsmError **err)
{
    g_autoptr(RfsmWorkflow) workflow =
        RFSM_NEW(pool, RfsmWorkflow, pool, source, rfsm_facts_new(pool));
    workflow->by_name = rfsm_pool_index(pool);
    workflow->floor = rfsm_pool_index(pool);
    const RfsmBuilder builder = {workflow, source, making->catalog, making->strict, err};

    if (!build_states(&builder) ||
        !(making->strict ? seal_floor(&builder, making->floor)
                         : add_floor(&builder, rfsm_json_get(source->root, "floor"), false,
                                     "the sealed floor")))
        return NULL;
    if (source->file) {
        if (!rfsm_model_check_names(workflow, err) || !check_reasons(&builder) ||
            !check_approval(&builder))
            return NULL;
        seal_reports(&builder);
    }
    RFSM_EACH (task, workflow->tasks)
        if (!lay_floor(&builder, task))
            return NULL;
    return rfsm_model_add_children(workflow, making, err) ? g_steal_pointer(&workflow) : NULL;
}

RfsmWorkflow *rfsm_workflow_load(const char *name, const RfsmFinder *finder, const cJSON *floor,
                                 RfsmCatalog catalog, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmSource *source = rfsm_source_load(pool, name, NULL, finder, catalog, err);
    const RfsmMaking making = {catalog, true, floor, finder, .count = &(int){0}};
    return source ? rfsm_model_build(g_steal_pointer(&pool), source, &making, err) : NULL;
}

RfsmWorkflow *rfsm_workflow_unseal(const cJSON *sealed, RfsmCatalog catalog, RfsmError **err)
{
    RfsmPool *pool = rfsm_pool_new();
    const RfsmMaking making = {catalog, .count = &(int){0}};
    return rfsm_model_build(pool, rfsm_source_wrap(pool, sealed), &making, err);
}

RfsmWorkflow *rfsm_workflow_adopt(const cJSON *sealed, const cJSON *floor, RfsmCatalog catalog,
                                  RfsmError **err)
{
    RfsmPool *pool = rfsm_pool_new();
    const RfsmMaking making = {catalog, true, floor, .count = &(int){0}};
    return rfsm_model_build(pool, rfsm_source_wrap(pool, sealed), &making, err);
}

const cJSON *rfsm_workflow_sealed(const RfsmWorkflow *workflow)
{
    return workflow->source->root;
}

char *rfsm_workflow_digest(const RfsmWorkflow *workflow)
{
    g_autoptr(cJSON) rules = cJSON_CreateObject();
    const cJSON *root = workflow->source->root;
    RFSM_EACH (key, RFSM_STRINGS("initial", "on_error", "always", "states"))
        rfsm_json_put_copy(rules, key, rfsm_json_get(root, key));
    /* These count only where given, so that a workflow without them keeps its digest. */
    RFSM_EACH (key, RFSM_STRINGS("on_stop", "approval_lasts", "failures", "reasons"))
        if (rfsm_json_get(root, key))
            rfsm_json_put_copy(rules, key, rfsm_json_get(root, key));
    RFSM_EACH (task, workflow->tasks) {
        if (!task->step.child)
            continue;
        g_autofree char *key = g_strconcat(
            "child ", rfsm_json_text(task->step.params, task->step.action->starts), NULL);
        g_autofree char *digest = rfsm_workflow_digest(task->step.child);
        rfsm_json_put_text(rules, key, digest);
    }
    return rfsm_json_digest(rules);
}

const char *rfsm_workflow_file(const RfsmWorkflow *workflow)
{
    return workflow->source->file;
}

bool rfsm_workflow_has_state(const RfsmWorkflow *workflow, const char *name)
{
    return g_hash_table_contains(workflow->by_name, name);
}

const RfsmStep *const *rfsm_workflow_steps_of(RfsmPool *pool, const RfsmWorkflow *workflow,
                                              unsigned traits)
{
    const RfsmStep *const *steps = NULL;
    RFSM_EACH (task, workflow->tasks)
        if (task->step.action->traits & traits)
            RFSM_APPEND(pool, steps, &task->step);
    return steps;
}

bool rfsm_workflow_has_step(const RfsmWorkflow *workflow, unsigned traits)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    return rfsm_workflow_steps_of(pool, workflow, traits) != NULL;
}

bool rfsm_workflow_has_fact(const RfsmWorkflow *workflow, const char *fact)
{
    const RfsmFact *found = rfsm_facts_find(&workflow->facts, fact);
    return found && !found->hidden;
}

bool rfsm_workflow_reads(const RfsmWorkflow *workflow, const char *fact)
{
    const RfsmFact *wanted = rfsm_facts_find(&workflow->facts, fact);
    RFSM_EACH (task, wanted ? workflow->tasks : NULL)
        if (rfsm_guard_reads(task->when.guard, wanted))
            return true;
    const RfsmRow *row;
    RFSM_EACH (state, wanted ? workflow->states : NULL)
        for (int i = 0; (row = rfsm_model_row(workflow, state, i)); i++)
            if (row->when.guard && rfsm_guard_reads(row->when.guard, wanted))
                return true;
    return false;
}

void rfsm_workflow_free(RfsmWorkflow *workflow)
{
    rfsm_pool_free(workflow ? workflow->pool : NULL);
}
