#include "engine/workflow/fact.h"

#include <string.h>

#include "engine/base/text.h"
#include "engine/workflow/workflow.h"

RfsmFactTable rfsm_facts_new(RfsmPool *pool)
{
    return (RfsmFactTable){pool, rfsm_pool_index(pool), rfsm_pool_index(pool)};
}

const RfsmFact *rfsm_facts_find(const RfsmFactTable *table, const char *name)
{
    return g_hash_table_lookup(table->by_name, name);
}

static RfsmFact *add(RfsmFactTable *table, const char *name, RfsmFact model, RfsmError **err)
{
    if (table->count >= RFSM_WORKFLOW_MAX_FACTS)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_LIMIT, "split the workflow",
                                   "the workflow has more than %d facts", RFSM_WORKFLOW_MAX_FACTS));
    RfsmFact *fact = RFSM_COPY(table->pool, RfsmFact, &model);
    fact->id = table->count++;
    fact->name = rfsm_pool_text(table->pool, g_strdup(name));
    RFSM_APPEND(table->pool, table->all, fact);
    g_hash_table_insert(table->by_name, (void *)fact->name, fact);
    return fact;
}

static RfsmFact describe(const RfsmField *field, bool evidence)
{
    RfsmFact fact = {.type = field->type, .evidence = evidence};
    if (field->type == RFSM_TYPE_BOOL) {
        fact.max = 1;
    } else if (field->type == RFSM_TYPE_ENUM) {
        fact.values = field->values;
        fact.max = (int64_t)RFSM_COUNT(fact.values) - 1;
    } else if (field->type == RFSM_TYPE_INT) {
        fact.min = MAX(field->min, -RFSM_FACT_MAX);
        fact.max = field->max ? MIN(field->max, RFSM_FACT_MAX) : RFSM_FACT_MAX;
    }
    return fact;
}

static bool agree(const RfsmFact *a, const RfsmFact *b)
{
    return a->type == b->type && a->min == b->min && a->max == b->max &&
           a->evidence == b->evidence && (!a->values || g_strv_equal(a->values, b->values));
}

RfsmFact *rfsm_facts_declare(RfsmFactTable *table, const char *prefix, const RfsmField *field,
                             bool evidence, RfsmError **err)
{
    g_autofree char *name = g_strconcat(prefix, ".", field->name, NULL);
    RfsmFact model = describe(field, evidence);
    RfsmFact *fact = g_hash_table_lookup(table->by_name, name);
    if (fact && !agree(fact, &model))
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_INVALID, "give this step another name with `as`",
                                   "another step reports %s with another type or lifetime", name));
    if (!fact && !(fact = add(table, name, model, err)))
        return NULL;
    g_hash_table_add(table->prefixes, (void *)prefix);
    return fact;
}

const RfsmFact *rfsm_facts_touches(RfsmFactTable *table, const char *glob, RfsmError **err)
{
    g_autofree char *name = g_strdup_printf("touches(\"%s\")", glob);
    const RfsmFact *fact = rfsm_facts_find(table, name);
    RfsmFact model = {.type = RFSM_TYPE_BOOL,
                      .max = 1,
                      .evidence = table->paths->evidence,
                      .glob = glob,
                      .hidden = true};
    return fact ? fact : add(table, name, model, err);
}

const RfsmFact *rfsm_facts_switch(RfsmFactTable *table, RfsmError **err)
{
    g_autofree char *name = g_strdup_printf("when(%d)", table->count);
    RfsmFact model = {.type = RFSM_TYPE_BOOL, .max = 1, .hidden = true, .given = {true}};
    return add(table, name, model, err);
}

const RfsmFact *rfsm_facts_unknown(RfsmFactTable *table, const char *name, RfsmError **err)
{
    return add(table, name, (RfsmFact){.type = RFSM_TYPE_ANY, .hidden = true}, err);
}

char *rfsm_facts_suggest(const RfsmFactTable *table, const char *name)
{
    /* Under a known prefix, only its own facts are worth naming. */
    g_autofree char *prefix = g_strndup(name, strcspn(name, "."));
    size_t shared = g_hash_table_contains(table->prefixes, prefix) ? strlen(prefix) : 0;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    RFSM_EACH (fact, table->all) {
        bool related = !shared || (!strncmp(fact->name, name, shared) && fact->name[shared] == '.');
        if (related && !fact->hidden)
            g_ptr_array_add(names, (void *)fact->name);
    }
    g_ptr_array_add(names, NULL);
    return rfsm_text_suggest(name, (const char *const *)names->pdata);
}

static bool enum_number(const RfsmFact *fact, const cJSON *value, int64_t *number, RfsmError **err)
{
    for (*number = 0; fact->values[*number]; ++*number)
        if (rfsm_same(fact->values[*number], cJSON_GetStringValue(value)))
            return true;
    g_autofree char *values = rfsm_texts_join(fact->values, ", ");
    return rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "%s must be one of: %s", fact->name, values);
}

bool rfsm_fact_number(const RfsmFact *fact, const cJSON *value, int64_t *number, RfsmError **err)
{
    static const RfsmField texts = {.type = RFSM_TYPE_LIST, .item = &rfsm_field_text};
    *number = 0;
    switch (fact->type) {
    case RFSM_TYPE_BOOL:
        *number = cJSON_IsTrue(value);
        return cJSON_IsBool(value) ||
               rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "%s must be true or false", fact->name);
    case RFSM_TYPE_ENUM:
        return enum_number(fact, value, number, err);
    case RFSM_TYPE_INT: {
        double real = cJSON_GetNumberValue(value);
        if (!(real >= (double)fact->min && real <= (double)fact->max) ||
            real != (double)(int64_t)real)
            return rfsm_fail(err, RFSM_ERROR_INVALID, NULL,
                             "%s must be an integer from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT,
                             fact->name, fact->min, fact->max);
        *number = (int64_t)real;
        return true;
    }
    case RFSM_TYPE_LIST:
        return rfsm_fields_verify(&texts, value, NULL) ||
               rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "%s must be a list of text", fact->name);
    default:
        return cJSON_IsString(value) ||
               rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "%s must be text", fact->name);
    }
}

cJSON *rfsm_fact_json(const RfsmFact *fact, int64_t number)
{
    switch (fact->type) {
    case RFSM_TYPE_BOOL:
        return cJSON_CreateBool(number != 0);
    case RFSM_TYPE_ENUM:
        return cJSON_CreateString(fact->values[number]);
    case RFSM_TYPE_INT:
        return cJSON_CreateNumber((double)number);
    case RFSM_TYPE_LIST:
        return cJSON_CreateArray();
    default:
        return cJSON_CreateString("");
    }
}

char *rfsm_fact_text(const cJSON *value)
{
    if (!value || cJSON_IsString(value))
        return g_strdup(value ? value->valuestring : "(not known yet)");
    if (!cJSON_IsArray(value))
        return rfsm_json_canonical(value);
    GString *lines = g_string_new(NULL);
    RFSM_JSON_EACH (item, value)
        rfsm_text_indent(lines, "- ", "  ", item->valuestring);
    return g_strchomp(g_string_free(lines, false));
}

bool rfsm_is_word(const char *text)
{
    if (!text || !g_ascii_isalpha(text[0]))
        return false;
    size_t length = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-");
    return length <= 64 && !text[length];
}
