#include "engine/workflow/workflow.h"

#include <string.h>

#include "engine/base/text.h"
#include "engine/workflow/defaults.h"
#include "engine/workflow/model.h"
#include "engine/workflow/syntax.h"

/* Sealed JSON can come from anywhere, so nothing here relies on the checks of a file's syntax. */
typedef struct Builder {
    RfsmWorkflow *workflow;
    const RfsmSource *source;
    RfsmCatalog catalog;
    bool strict;      /* under this build's naming rules */
    GHashTable *used; /* the actions that have a step */
    RfsmError **err;
} Builder;

static const RfsmFact *give(const Builder *builder, const char *prefix, RfsmField field,
                            int64_t number)
{
    RfsmWorkflow *workflow = builder->workflow;
    const RfsmFact *fact =
        rfsm_facts_declare(&workflow->facts, prefix, &field, false, builder->err);
    if (fact) {
        g_array_set_size(workflow->given, workflow->facts.all->len);
        g_array_index(workflow->given, RfsmValue, fact->id) = (RfsmValue){true, number};
    }
    return fact;
}

static bool add_state(const Builder *builder, const cJSON *node)
{
    RfsmWorkflow *workflow = builder->workflow;
    if (!rfsm_is_word(node->string) || g_str_equal(node->string, "always"))
        return rfsm_source_fail(builder->source, node, builder->err,
                                RFSM_WORD_HINT ", other than `always`",
                                "'%.100s' cannot name a state", node->string);
    RfsmState *state = &workflow->states[workflow->state_count];
    state->number = workflow->state_count++;
    state->name = node->string;
    state->origin = rfsm_source_origin(builder->source, node);
    state->outcome = rfsm_json_text(node, "end");
    if (state->outcome && !g_strv_contains(rfsm_outcomes, state->outcome))
        return rfsm_source_fail(builder->source, node, builder->err, NULL,
                                "the state '%s' has an unknown outcome", state->name);
    g_hash_table_insert(workflow->by_name, node->string, state);
    if (!(state->visits = give(builder, "visits", (RfsmField){state->name, RFSM_TYPE_INT}, 0)))
        return rfsm_source_blame(builder->source, node, builder->err);
    if (!rfsm_model_add_tasks(workflow, state, rfsm_json_get(node, "do"), builder->catalog,
                              builder->strict, builder->err))
        return false;
    for (int i = 0; i < state->task_count; i++)
        g_hash_table_add(builder->used, (void *)state->tasks[i].step.action);
    return true;
}

/* A guard may name the facts of an action that has no step here. They are never present. */
static bool declare_catalog(const Builder *builder)
{
    RfsmFactTable *facts = &builder->workflow->facts;
    for (RfsmCatalog entry = builder->catalog; *entry; entry++) {
        const RfsmAction *action = *entry;
        for (const RfsmField *field = action->facts; action->prefix && field && field->name;
             field++) {
            g_autofree char *name = g_strconcat(action->prefix, ".", field->name, NULL);
            if (!rfsm_facts_find(facts, name) &&
                !rfsm_facts_declare(facts, action->prefix, field, action->shape.evidence,
                                    builder->err))
                return false;
        }
        if (action->marks && !give(builder, "plan", (RfsmField){action->marks, RFSM_TYPE_BOOL},
                                   g_hash_table_contains(builder->used, action)))
            return false;
    }
    return true;
}

static const RfsmState *find_state(const Builder *builder, const cJSON *parent, const char *key)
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

static bool build_rule(const Builder *builder, const cJSON *parent, const char *key, RfsmRule *rule)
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

static bool build_rows(const Builder *builder, const char *owner, const cJSON *list, RfsmRow **rows,
                       int *count)
{
    RfsmWorkflow *workflow = builder->workflow;
    *rows = rfsm_pool_keep(workflow->pool, g_new0(RfsmRow, cJSON_GetArraySize(list)), g_free);
    RFSM_JSON_EACH (node, list) {
        RfsmRow *row = &(*rows)[(*count)++];
        row->id = rfsm_pool_printf(workflow->pool, "%s.%d", owner, *count);
        row->number = workflow->row_count++;
        row->reason = rfsm_json_text(node, "reason");
        if (!(row->to = find_state(builder, node, "to")) ||
            !build_rule(builder, node, "when", &row->when))
            return false;
        row->winds_up = row->to->outcome && rfsm_guard_reads(row->when.guard, workflow->exhausted);
    }
    return true;
}

static bool link_state(const Builder *builder, RfsmState *state, const cJSON *node)
{
    const cJSON *rows = rfsm_json_get(node, "next");
    if (state->outcome && rfsm_json_first(rows))
        return rfsm_source_fail(builder->source, node, builder->err,
                                "remove `end` or `next`; `null` removes an inherited one",
                                "the end state '%s' has rows", state->name);
    return build_rule(builder, node, "requires", &state->condition) &&
           build_rows(builder, state->name, rows, &state->rows, &state->row_count);
}

static bool is_plain_end(const RfsmState *state)
{
    return state->outcome && !state->task_count && !state->condition.guard;
}

/* A run goes there past every row, so it must do nothing and claim nothing. */
static const RfsmState *find_way_out(const Builder *builder, const char *key)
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

static bool link_ends(const Builder *builder)
{
    RfsmWorkflow *workflow = builder->workflow;
    if (!(workflow->on_error = find_way_out(builder, "on_error")))
        return false;
    if (rfsm_json_get(builder->source->root, "on_stop"))
        return (workflow->on_stop = find_way_out(builder, "on_stop")) != NULL;
    /* The first by name, since the journal does not keep the order of keys. */
    for (int i = 0; i < workflow->state_count; i++) {
        const RfsmState *state = &workflow->states[i];
        if (is_plain_end(state) && g_str_equal(state->outcome, "cancelled") &&
            (!workflow->on_stop || strcmp(state->name, workflow->on_stop->name) < 0))
            workflow->on_stop = state;
    }
    if (!workflow->on_stop)
        workflow->on_stop = workflow->on_error;
    return true;
}

static bool build_states(const Builder *builder)
{
    RfsmWorkflow *workflow = builder->workflow;
    const cJSON *root = builder->source->root, *states = rfsm_json_get(root, "states");
    if (!cJSON_IsObject(states) || !states->child)
        return rfsm_source_fail(builder->source, root, builder->err,
                                "add `states`, or start from `extends: standard`",
                                "the workflow has no states");
    int count = cJSON_GetArraySize(states);
    if (count > RFSM_WORKFLOW_MAX_STATES) {
        rfsm_fail(builder->err, RFSM_ERROR_LIMIT, "split the workflow",
                  "the workflow has more than %d states", RFSM_WORKFLOW_MAX_STATES);
        return rfsm_source_blame(builder->source, root, builder->err);
    }
    workflow->rounds = give(builder, "budget", (RfsmField){"rounds", RFSM_TYPE_INT, .min = 1}, 1);
    workflow->exhausted = give(builder, "budget", (RfsmField){"exhausted", RFSM_TYPE_BOOL}, 0);
    workflow->states = rfsm_pool_keep(workflow->pool, g_new0(RfsmState, count), g_free);
    RFSM_JSON_EACH (node, states)
        if (!add_state(builder, node))
            return false;
    if (!declare_catalog(builder))
        return rfsm_source_blame(builder->source, root, builder->err);
    if (!(workflow->initial = find_state(builder, root, "initial")))
        return false;
    RfsmState *state = workflow->states;
    RFSM_JSON_EACH (node, states)
        if (!link_state(builder, state++, node))
            return false;
    return build_rows(builder, "always", rfsm_json_get(root, "always"), &workflow->always,
                      &workflow->always_count) &&
           link_ends(builder);
}

static GPtrArray *rules_of(RfsmWorkflow *workflow, const RfsmAction *action)
{
    GPtrArray *rules = g_hash_table_lookup(workflow->floor, action->name);
    if (!rules) {
        rules =
            rfsm_pool_keep(workflow->pool, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
        g_hash_table_insert(workflow->floor, (char *)action->name, rules);
    }
    return rules;
}

/* `floor` is {action: guard or [guard]}. With `exact`, it may name only actions that exist. */
static bool add_floor(const Builder *builder, const cJSON *floor, bool exact, const char *whose)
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
            g_ptr_array_add(rules_of(builder->workflow, action), guard);
        }
    }
    return true;
}

/* Lays this build's floor and the user's, and writes into the sealed form the rules of the
 * actions that are used. */
static bool seal_floor(const Builder *builder, const cJSON *extra)
{
    g_autoptr(RfsmDocument) document = rfsm_source_floor(builder->err);
    if (!document || !add_floor(builder, document->root, false, document->file) ||
        !add_floor(builder, extra, true, "the `floor` of your policy"))
        return false;
    cJSON *floor = rfsm_json_put(builder->source->root, "floor", cJSON_CreateObject());
    for (RfsmCatalog action = builder->catalog; *action; action++) {
        const GPtrArray *rules = rules_of(builder->workflow, *action);
        if (!rules->len || !g_hash_table_contains(builder->used, *action))
            continue;
        cJSON *list = cJSON_AddArrayToObject(floor, (*action)->name);
        for (guint i = 0; i < rules->len; i++)
            rfsm_json_add_text(list, ((const RfsmGuard *)rules->pdata[i])->text);
    }
    return true;
}

static void seal_reports(const Builder *builder)
{
    cJSON *reports = rfsm_json_put(builder->source->root, "reports", cJSON_CreateObject());
    for (RfsmCatalog action = builder->catalog; *action; action++) {
        if (!g_hash_table_contains(builder->used, *action))
            continue;
        cJSON *names = cJSON_AddArrayToObject(reports, (*action)->name);
        for (const RfsmField *fact = (*action)->facts; fact && fact->name; fact++)
            rfsm_json_add_text(names, fact->name);
    }
}

/* Refuses words for a reason that nothing gives, unless they are inherited. */
static bool check_reasons(const Builder *builder)
{
    const RfsmWorkflow *workflow = builder->workflow;
    const cJSON *root = builder->source->root;
    g_autoptr(GHashTable) given = g_hash_table_new(g_str_hash, g_str_equal);
    RFSM_JSON_EACH (reason, rfsm_json_get(rfsm_defaults(), "reasons"))
        g_hash_table_add(given, reason->string);
    RFSM_JSON_EACH (reason, rfsm_json_get(root, "failures"))
        g_hash_table_add(given, reason->valuestring);
    const RfsmRow *row;
    for (int i = 0; i < workflow->state_count; i++)
        for (int j = 0; (row = rfsm_model_row(workflow, &workflow->states[i], j)); j++)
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

static bool check_approval(const Builder *builder)
{
    const cJSON *lasts = rfsm_json_get(builder->source->root, "approval_lasts");
    g_autofree char *most = rfsm_approval_text(NULL);
    return !lasts || lasts->valuedouble <= (double)rfsm_approval_ms(NULL) ||
           rfsm_source_fail(builder->source, lasts, builder->err,
                            "a workflow can shorten an approval, and never lengthen it",
                            "`approval_lasts` must be at most %s", most);
}

/* Takes `pool`, which has `source`. With `strict` the floor is this build's and `floor`; otherwise
 * the source's. */
static RfsmWorkflow *build(RfsmPool *pool, RfsmSource *source, bool strict, const cJSON *floor,
                           RfsmCatalog catalog, RfsmError **err)
{
    g_autoptr(RfsmWorkflow) workflow =
        RFSM_NEW(pool, RfsmWorkflow, pool, source, rfsm_facts_new(pool));
    workflow->given = g_array_new(false, true, sizeof(RfsmValue));
    workflow->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    workflow->floor = g_hash_table_new(g_str_hash, g_str_equal);
    rfsm_pool_keep(pool, workflow->given, (GDestroyNotify)g_array_unref);
    rfsm_pool_keep(pool, workflow->by_name, (GDestroyNotify)g_hash_table_unref);
    rfsm_pool_keep(pool, workflow->floor, (GDestroyNotify)g_hash_table_unref);
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    const Builder builder = {workflow, source, catalog, strict, used, err};

    if (!build_states(&builder) ||
        !(strict ? seal_floor(&builder, floor)
                 : add_floor(&builder, rfsm_json_get(source->root, "floor"), false,
                             "the sealed floor")))
        return NULL;
    if (source->file) {
        if (!rfsm_model_check_names(workflow, err) || !check_reasons(&builder) ||
            !check_approval(&builder))
            return NULL;
        seal_reports(&builder);
    }
    for (int i = 0; i < workflow->state_count; i++) {
        const RfsmState *state = &workflow->states[i];
        for (int j = 0; j < state->task_count; j++)
            state->tasks[j].floor = rules_of(workflow, state->tasks[j].step.action);
    }
    g_array_set_size(workflow->given, workflow->facts.all->len);
    return g_steal_pointer(&workflow);
}

RfsmWorkflow *rfsm_workflow_load(const char *name, const RfsmFinder *finder, const cJSON *floor,
                                 RfsmCatalog catalog, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmSource *source = rfsm_source_load(pool, name, finder, catalog, err);
    return source ? build(g_steal_pointer(&pool), source, true, floor, catalog, err) : NULL;
}

RfsmWorkflow *rfsm_workflow_unseal(const cJSON *sealed, RfsmCatalog catalog, RfsmError **err)
{
    RfsmPool *pool = rfsm_pool_new();
    return build(pool, rfsm_source_wrap(pool, sealed), false, NULL, catalog, err);
}

RfsmWorkflow *rfsm_workflow_adopt(const cJSON *sealed, const cJSON *floor, RfsmCatalog catalog,
                                  RfsmError **err)
{
    RfsmPool *pool = rfsm_pool_new();
    return build(pool, rfsm_source_wrap(pool, sealed), true, floor, catalog, err);
}

const cJSON *rfsm_workflow_sealed(const RfsmWorkflow *workflow)
{
    return workflow->source->root;
}

char *rfsm_workflow_digest(const RfsmWorkflow *workflow)
{
    g_autoptr(cJSON) rules = cJSON_CreateObject();
    for (const char *const *key = RFSM_STRINGS("initial", "on_error", "always", "states"); *key;
         key++)
        rfsm_json_put_copy(rules, *key, rfsm_json_get(workflow->source->root, *key));
    /* These count only where given, so that a workflow without them keeps its digest. */
    for (const char *const *key = RFSM_STRINGS("on_stop", "approval_lasts", "failures", "reasons");
         *key; key++)
        if (rfsm_json_get(workflow->source->root, *key))
            rfsm_json_put_copy(rules, *key, rfsm_json_get(workflow->source->root, *key));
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

GPtrArray *rfsm_workflow_steps_of(const RfsmWorkflow *workflow, unsigned traits)
{
    GPtrArray *steps = g_ptr_array_new();
    for (int i = 0; i < workflow->state_count; i++) {
        for (int j = 0; j < workflow->states[i].task_count; j++) {
            const RfsmStep *step = &workflow->states[i].tasks[j].step;
            if (step->action->traits & traits)
                g_ptr_array_add(steps, (void *)step);
        }
    }
    return steps;
}

bool rfsm_workflow_has_step(const RfsmWorkflow *workflow, unsigned traits)
{
    g_autoptr(GPtrArray) steps = rfsm_workflow_steps_of(workflow, traits);
    return steps->len > 0;
}

void rfsm_workflow_free(RfsmWorkflow *workflow)
{
    rfsm_pool_free(workflow ? workflow->pool : NULL);
}
