#include "engine/workflow/fact.h"

#include <string.h>

#include "engine/base/text.h"
#include "engine/workflow/workflow.h"

RfsmFactTable rfsm_facts_new(RfsmPool *pool)
{
    RfsmFactTable table = {pool, g_ptr_array_new(), g_hash_table_new(g_str_hash, g_str_equal),
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    rfsm_pool_keep(pool, table.all, (GDestroyNotify)g_ptr_array_unref);
    rfsm_pool_keep(pool, table.by_name, (GDestroyNotify)g_hash_table_unref);
    rfsm_pool_keep(pool, table.prefixes, (GDestroyNotify)g_hash_table_unref);
    return table;
}

const RfsmFact *rfsm_facts_find(const RfsmFactTable *table, const char *name)
{
    return g_hash_table_lookup(table->by_name, name);
}

static RfsmFact *add(RfsmFactTable *table, const char *name, RfsmFact model, RfsmError **err)
{
    if (table->all->len >= RFSM_WORKFLOW_MAX_FACTS)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_LIMIT, "split the workflow",
                                   "the workflow has more than %d facts", RFSM_WORKFLOW_MAX_FACTS));
    RfsmFact *fact = RFSM_COPY(table->pool, RfsmFact, &model);
    fact->id = table->all->len;
    fact->name = rfsm_pool_text(table->pool, g_strdup(name));
    fact->values = (GStrv)rfsm_pool_texts(table->pool, g_strdupv(model.values));
    fact->glob = rfsm_pool_text(table->pool, g_strdup(model.glob));
    g_ptr_array_add(table->all, fact);
    g_hash_table_insert(table->by_name, fact->name, fact);
    return fact;
}

static RfsmFact describe(const RfsmField *field, bool evidence)
{
    RfsmFact fact = {.type = field->type, .evidence = evidence};
    if (field->type == RFSM_TYPE_BOOL) {
        fact.max = 1;
    } else if (field->type == RFSM_TYPE_ENUM) {
        fact.values = (GStrv)field->values;
        fact.max = (int64_t)g_strv_length(fact.values) - 1;
    } else if (field->type == RFSM_TYPE_INT) {
        fact.min = MAX(field->min, -RFSM_FACT_MAX);
        fact.max = field->max ? MIN(field->max, RFSM_FACT_MAX) : RFSM_FACT_MAX;
    }
    return fact;
}

static bool agree(const RfsmFact *a, const RfsmFact *b)
{
    return a->type == b->type && a->min == b->min && a->max == b->max &&
           a->evidence == b->evidence &&
           (!a->values ||
            g_strv_equal((const char *const *)a->values, (const char *const *)b->values));
}

const RfsmFact *rfsm_facts_declare(RfsmFactTable *table, const char *prefix, const RfsmField *field,
                                   bool evidence, RfsmError **err)
{
    g_autofree char *name = g_strconcat(prefix, ".", field->name, NULL);
    RfsmFact model = describe(field, evidence);
    const RfsmFact *fact = rfsm_facts_find(table, name);
    if (fact && !agree(fact, &model))
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_INVALID, "give this step another name with `as`",
                                   "another step reports %s with another type or lifetime", name));
    if (!fact && !(fact = add(table, name, model, err)))
        return NULL;
    g_hash_table_add(table->prefixes, g_strdup(prefix));
    if (fact->type == RFSM_TYPE_LIST && !table->paths)
        table->paths = fact;
    return fact;
}

const RfsmFact *rfsm_facts_touches(RfsmFactTable *table, const char *glob, RfsmError **err)
{
    g_autofree char *name = g_strdup_printf("touches(\"%s\")", glob);
    const RfsmFact *fact = rfsm_facts_find(table, name);
    RfsmFact model = {
        .type = RFSM_TYPE_BOOL, .max = 1, .evidence = table->paths->evidence, .glob = (char *)glob};
    return fact ? fact : add(table, name, model, err);
}

const RfsmFact *rfsm_facts_unknown(RfsmFactTable *table, const char *name, RfsmError **err)
{
    return add(table, name, (RfsmFact){.type = RFSM_TYPE_ANY}, err);
}

char *rfsm_facts_suggest(const RfsmFactTable *table, const char *name)
{
    /* Under a known prefix, only its own facts are worth naming. */
    g_autofree char *prefix = g_strndup(name, strcspn(name, "."));
    size_t shared = g_hash_table_contains(table->prefixes, prefix) ? strlen(prefix) : 0;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < table->all->len; i++) {
        const RfsmFact *fact = table->all->pdata[i];
        bool related = !shared || (!strncmp(fact->name, name, shared) && fact->name[shared] == '.');
        if (related && !fact->glob && fact->type != RFSM_TYPE_ANY)
            g_ptr_array_add(names, fact->name);
    }
    g_ptr_array_add(names, NULL);
    return rfsm_text_suggest(name, (const char *const *)names->pdata);
}

static bool is_list_of_text(const cJSON *value)
{
    RFSM_JSON_EACH (item, value)
        if (!cJSON_IsString(item))
            return false;
    return cJSON_IsArray(value);
}

static bool enum_number(const RfsmFact *fact, const cJSON *value, int64_t *number, RfsmError **err)
{
    for (int i = 0; cJSON_IsString(value) && fact->values[i]; i++) {
        if (g_str_equal(fact->values[i], value->valuestring)) {
            *number = i;
            return true;
        }
    }
    g_autofree char *values = g_strjoinv(", ", fact->values);
    return rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "%s must be one of: %s", fact->name, values);
}

bool rfsm_fact_number(const RfsmFact *fact, const cJSON *value, int64_t *number, RfsmError **err)
{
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
        return is_list_of_text(value) ||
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

bool rfsm_is_word(const char *text)
{
    if (!text || !g_ascii_isalpha(text[0]))
        return false;
    size_t length = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-");
    return length <= 64 && !text[length];
}
