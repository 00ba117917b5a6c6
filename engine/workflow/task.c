/* From a state's `do` list to its tasks, and the facts that they report. */

#include "engine/base/text.h"
#include "engine/workflow/model.h"
#include "engine/workflow/syntax.h"

static bool is_reserved(RfsmCatalog catalog, const char *name)
{
    RFSM_EACH (action, catalog)
        if (rfsm_same(action->prefix, name))
            return true;
    return false;
}

static bool check_name(const RfsmBuilder *builder, const RfsmAction *action, const char *as)
{
    if (!as)
        return action->prefix || rfsm_fail(builder->err, RFSM_ERROR_INVALID, "add `as: NAME`",
                                           "a step of `%s` needs a name", action->name);
    if (!rfsm_is_word(as))
        return rfsm_fail(builder->err, RFSM_ERROR_INVALID, RFSM_WORD_HINT,
                         "'%.100s' cannot name a step", as);
    if (action->prefix && !action->nameable)
        return rfsm_fail(builder->err, RFSM_ERROR_INVALID, NULL, "`%s` takes no `as`",
                         action->name);
    /* A prefix that was added after a workflow was sealed must not keep its log from replaying. */
    if (g_strv_contains(RFSM_STRINGS("visits", "budget", "plan"), as) ||
        (builder->strict && is_reserved(builder->catalog, as)))
        return rfsm_fail(builder->err, RFSM_ERROR_INVALID, "choose another name for `as`",
                         "'%s' is the prefix of built-in facts, which no other step may report",
                         as);
    return true;
}

static bool add_output(const RfsmBuilder *builder, RfsmTask *task, const RfsmShape *shape,
                       const RfsmField *field)
{
    RfsmFactTable *facts = &builder->workflow->facts;
    const char *prefix = task->step.action->prefix;
    const char *as = rfsm_json_text(task->step.params, "as");
    RfsmOutput output = {.key = field->name};
    output.fact = rfsm_facts_declare(facts, as ? as : prefix, field, shape->evidence, builder->err);
    if (!output.fact)
        return false;
    if (shape->pooled && prefix &&
        (field->type == RFSM_TYPE_ENUM || field->type == RFSM_TYPE_INT) &&
        !(output.pool = rfsm_facts_declare(facts, prefix, field, shape->evidence, builder->err)))
        return false;
    RFSM_APPEND(facts->pool, task->outputs, RFSM_COPY(facts->pool, RfsmOutput, &output));
    return true;
}

static bool check_values(const cJSON *list, RfsmError **err)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    const char *const *keywords = RFSM_STRINGS("and", "or", "not", "touches");
    RFSM_JSON_EACH (item, list) {
        const char *value = cJSON_GetStringValue(item);
        if (!rfsm_is_word(value) || g_strv_contains(keywords, value))
            return rfsm_fail(err, RFSM_ERROR_INVALID,
                             cJSON_IsBool(item) ? "use the type `bool`" : RFSM_WORD_HINT,
                             "the output '%s' has a value that a guard could not name",
                             list->string);
        if (!g_hash_table_add(seen, item->valuestring))
            return rfsm_fail(err, RFSM_ERROR_INVALID, "remove one",
                             "the output '%s' has the value '%s' twice", list->string, value);
    }
    return true;
}

static bool add_declared(const RfsmBuilder *builder, RfsmTask *task, const RfsmShape *shape,
                         const cJSON *output)
{
    if (!rfsm_is_word(output->string))
        return rfsm_fail(builder->err, RFSM_ERROR_INVALID, RFSM_WORD_HINT,
                         "'%.100s' cannot name an output", output->string ? output->string : "");
    if (rfsm_fields_find(task->step.action->facts, output->string))
        return rfsm_fail(builder->err, RFSM_ERROR_INVALID, "give the output another name",
                         "`%s` reports '%s' itself", task->step.action->name, output->string);
    const char *type = cJSON_GetStringValue(output);
    RfsmField field = {.name = output->string, .min = -RFSM_FACT_MAX};
    if (cJSON_IsArray(output) && output->child) {
        if (!check_values(output, builder->err))
            return false;
        field.type = RFSM_TYPE_ENUM;
        field.values = rfsm_pool_texts(builder->workflow->pool, rfsm_json_to_strv(output));
    } else if (!g_strcmp0(type, "bool")) {
        field.type = RFSM_TYPE_BOOL;
    } else if (!g_strcmp0(type, "int")) {
        field.type = RFSM_TYPE_INT;
    } else if (!g_strcmp0(type, "text")) {
        field.type = RFSM_TYPE_TEXT;
    } else if (!g_strcmp0(type, "list")) {
        field.type = RFSM_TYPE_LIST;
    } else {
        return rfsm_fail(builder->err, RFSM_ERROR_INVALID,
                         "write bool, int, text, list, or the values, such as [low, high]",
                         "the output '%s' has no known type", output->string);
    }
    return add_output(builder, task, shape, &field);
}

/* Nothing that a guard can read may be left to a default. */
static bool check_fallback(const RfsmTask *task, const cJSON *outputs, RfsmError **err)
{
    const cJSON *fallback = rfsm_json_get(task->step.params, "fallback");
    RFSM_JSON_EACH (value, fallback) {
        if (cJSON_GetObjectItemCaseSensitive(outputs, value->string))
            continue;
        g_autofree char *hint = rfsm_text_suggest_key(value->string, outputs);
        return rfsm_fail(err, RFSM_ERROR_INVALID, hint,
                         "`fallback` has '%.100s', which is no output", value->string);
    }
    RFSM_JSON_EACH (output, fallback ? outputs : NULL) {
        const RfsmFact *fact = RFSM_LOOKUP(task->outputs, output->string)->fact;
        const cJSON *value = cJSON_GetObjectItemCaseSensitive(fallback, output->string);
        if ((value || (fact->type != RFSM_TYPE_TEXT && fact->type != RFSM_TYPE_LIST)) &&
            !rfsm_fact_number(fact, value, &(int64_t){0}, err))
            return rfsm_error_prefix(err, "in `fallback`, ");
    }
    return true;
}

/* A sealed workflow lists what each action reported then, so that an action can gain a fact. */
static bool was_reported(const RfsmWorkflow *workflow, const RfsmAction *action, const char *fact)
{
    const cJSON *names =
        rfsm_json_get(rfsm_json_get(workflow->source->root, "reports"), action->name);
    RFSM_JSON_EACH (name, names)
        if (!g_strcmp0(cJSON_GetStringValue(name), fact))
            return true;
    return !names;
}

static bool build_task(const RfsmBuilder *builder, RfsmTask *task, const cJSON *params)
{
    const RfsmAction *action =
        rfsm_catalog_find(builder->catalog, rfsm_json_text_or(params, "action", ""), builder->err);
    const char *as = rfsm_json_text(params, "as");
    if (!action || !check_name(builder, action, as))
        return false;
    RfsmShape shape = action->shape;
    if (action->adapt && !action->adapt(params, &shape, builder->err))
        return false;
    task->step.action = action;
    task->step.name = as ? as : action->name;
    task->step.params = params;
    task->erases = shape.writes || shape.renews;
    task->alone = task->erases || shape.alone;
    task->round = shape.round;
    for (const RfsmField *field = action->facts; field && field->name; field++)
        if (was_reported(builder->workflow, action, field->name) &&
            !add_output(builder, task, &shape, field))
            return false;
    const cJSON *outputs = shape.outputs ? rfsm_json_get(params, shape.outputs) : NULL;
    RFSM_JSON_EACH (output, outputs)
        if (!add_declared(builder, task, &shape, output))
            return false;
    return check_fallback(task, outputs, builder->err);
}

/* Steps side by side finish in any order, which must make no difference to the facts. */
static bool check_parallel(const RfsmTask *task, GHashTable *reported, RfsmError **err)
{
    if (task->alone)
        return rfsm_fail(err, RFSM_ERROR_INVALID, "take it out of `parallel`",
                         "`%s` %s, so nothing can run beside it", task->step.name,
                         task->erases ? "changes the candidate" : "reads the whole log");
    RFSM_EACH (output, task->outputs)
        if (output->pool != output->fact && !g_hash_table_add(reported, (void *)output->fact))
            return rfsm_fail(err, RFSM_ERROR_INVALID, "give each its own name with `as`",
                             "two steps of one `parallel` report %s", output->fact->name);
    return true;
}

bool rfsm_model_add_tasks(const RfsmBuilder *builder, RfsmState *state, const cJSON *list)
{
    RfsmWorkflow *workflow = builder->workflow;
    int group = 0, index = 0;
    RFSM_JSON_EACH (entry, list) {
        const cJSON *first = rfsm_json_first(rfsm_json_get(entry, "parallel"));
        g_autoptr(GHashTable) reported = first ? g_hash_table_new(NULL, NULL) : NULL;
        for (const cJSON *step = first ? first : entry; step; step = first ? step->next : NULL) {
            RfsmTask *task = RFSM_NEW(workflow->pool, RfsmTask, {.index = index++, .group = group},
                                      rfsm_source_origin(builder->source, step));
            if (!build_task(builder, task, step) ||
                (first && !check_parallel(task, reported, builder->err)))
                return rfsm_source_blame(builder->source, step, builder->err);
            RFSM_APPEND(workflow->pool, state->tasks, task);
            RFSM_APPEND(workflow->pool, workflow->tasks, task);
        }
        group++;
    }
    return true;
}
