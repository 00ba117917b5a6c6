#include "engine/base/table.h"

#include <string.h>

#define AT(T, place) (*(T *)(place))

enum { MAYBE_VALUE = offsetof(RfsmMaybeInt, value) };

static void *read_struct(RfsmPool *pool, const RfsmField *form, const cJSON *json, void *into);

static const void *read_items(RfsmPool *pool, const RfsmField *field, const cJSON *json)
{
    const void **items = RFSM_ZEROS(pool, const void *, cJSON_GetArraySize(json) + 1);
    size_t count = 0;
    RFSM_JSON_EACH (item, json) {
        if (cJSON_IsNull(item))
            continue;
        void *value =
            field->item->size ? read_struct(pool, field->item, item, NULL) : item->valuestring;
        if (field->type == RFSM_TYPE_MAP)
            AT(const char *, value) = item->string;
        items[count++] = value;
    }
    return (const void *)items;
}

static void read_member(RfsmPool *pool, const RfsmField *field, const cJSON *json, char *place)
{
    if (field->storage == RFSM_IN_MAYBE) {
        AT(bool, place) = !cJSON_IsNull(json) || field->type == RFSM_TYPE_TEXT;
        place += MAYBE_VALUE;
    }
    if (cJSON_IsNull(json))
        return;
    if (field->storage == RFSM_IN_JSON)
        AT(const cJSON *, place) = json;
    else if (field->storage == RFSM_IN_POINTER)
        AT(void *, place) = read_struct(pool, field, json, NULL);
    else if (field->storage == RFSM_IN_ENUM)
        while (!g_str_equal(field->values[AT(unsigned, place)], json->valuestring))
            AT(unsigned, place)++;
    else if (field->type == RFSM_TYPE_OBJECT)
        read_struct(pool, field, json, place);
    else if (field->item)
        AT(const void *, place) = read_items(pool, field, json);
    else if (cJSON_IsString(json))
        AT(const char *, place) = json->valuestring;
    else if (cJSON_IsBool(json))
        AT(bool, place) = cJSON_IsTrue(json);
    else if (field->type == RFSM_TYPE_NUMBER)
        AT(double, place) = json->valuedouble;
    else
        AT(int64_t, place) = (int64_t)json->valuedouble;
}

static void *read_struct(RfsmPool *pool, const RfsmField *form, const cJSON *json, void *into)
{
    char *value = into ? into : rfsm_pool_keep(pool, g_malloc0(form->size), g_free);
    RFSM_JSON_EACH (member, json) {
        const RfsmField *field = rfsm_fields_find(form->fields, member->string);
        if (field && field->storage)
            read_member(pool, field, member, value + field->offset);
    }
    return value;
}

void *rfsm_table_read(RfsmPool *pool, const RfsmField *form, const cJSON *json, RfsmError **err)
{
    return rfsm_fields_verify(form, json, err) ? read_struct(pool, form, json, NULL) : NULL;
}

const void *rfsm_table_read_list(RfsmPool *pool, const RfsmField *form, const cJSON *json,
                                 RfsmError **err)
{
    const RfsmField list = {.type = RFSM_TYPE_LIST, .item = form};
    return rfsm_fields_verify(&list, json, err) ? read_items(pool, &list, json) : NULL;
}

bool rfsm_table_has(const RfsmField *field, const void *owner)
{
    const char *place = (const char *)owner + field->offset;
    if (field->storage == RFSM_IN_MAYBE)
        return AT(const bool, place);
    if (field->storage == RFSM_IN_PLACE && field->type == RFSM_TYPE_OBJECT) {
        for (const RfsmField *member = field->fields; member->name; member++)
            if (rfsm_table_has(member, place))
                return true;
        return false;
    }
    return field->storage == RFSM_IN_ENUM || memcmp(place, &(int64_t){0}, field->width) != 0;
}

static cJSON *write_items(const RfsmField *form, const void *list, bool map)
{
    cJSON *json = map ? cJSON_CreateObject() : cJSON_CreateArray();
    RFSM_EACH (item, (RfsmTexts)list) {
        cJSON *value = form->size ? rfsm_table_write(form, item) : cJSON_CreateString(item);
        if (map)
            cJSON_AddItemToObject(json, AT(const char *const, item), value);
        else
            cJSON_AddItemToArray(json, value);
    }
    return json;
}

/* NULL stands for null. */
static cJSON *write_member(const RfsmField *field, const char *place)
{
    if (field->storage == RFSM_IN_MAYBE && !AT(const bool, place))
        return NULL;
    if (field->storage == RFSM_IN_MAYBE)
        place += MAYBE_VALUE;
    if (field->storage == RFSM_IN_JSON)
        return rfsm_json_copy(AT(const cJSON *const, place));
    if (field->storage == RFSM_IN_ENUM)
        return cJSON_CreateString(field->values[AT(const unsigned, place)]);
    switch (field->type) {
    case RFSM_TYPE_BOOL:
        return cJSON_CreateBool(AT(const bool, place));
    case RFSM_TYPE_INT:
    case RFSM_TYPE_DURATION:
        return cJSON_CreateNumber((double)AT(const int64_t, place));
    case RFSM_TYPE_NUMBER:
        return cJSON_CreateNumber(AT(const double, place));
    case RFSM_TYPE_OBJECT:
        return rfsm_table_write(
            field, field->storage == RFSM_IN_POINTER ? AT(const void *const, place) : place);
    case RFSM_TYPE_LIST:
    case RFSM_TYPE_MAP:
        return write_items(field->item, AT(const void *const, place), field->type == RFSM_TYPE_MAP);
    default:
        return AT(const char *const, place) ? cJSON_CreateString(AT(const char *const, place))
                                            : NULL;
    }
}

cJSON *rfsm_table_write(const RfsmField *form, const void *value)
{
    cJSON *json = value ? cJSON_CreateObject() : NULL;
    for (const RfsmField *field = form->fields; value && field->name; field++) {
        bool has = rfsm_table_has(field, value);
        if (has || field->always || (field->required && !field->nullable))
            rfsm_json_put(json, field->name,
                          write_member(field, (const char *)value + field->offset));
        else if (field->nullable)
            rfsm_json_put(json, field->name, NULL);
    }
    return json;
}

cJSON *rfsm_table_write_list(const RfsmField *form, const void *list)
{
    return write_items(form, list, false);
}

void *rfsm_table_clone(RfsmPool *pool, const RfsmField *form, const void *value)
{
    const cJSON *json = rfsm_pool_json(pool, rfsm_table_write(form, value));
    return json ? read_struct(pool, form, json, NULL) : NULL;
}

void rfsm_table_overlay(const RfsmField *form, void *to, const void *from)
{
    for (const RfsmField *field = form->fields; from && field->name; field++)
        if (rfsm_table_has(field, from))
            memcpy((char *)to + field->offset, (const char *)from + field->offset, field->width);
}

static void mask_value(const RfsmField *field, cJSON *json, bool free_text, RfsmMask mask)
{
    if (field && field->verbatim)
        return;
    free_text |= !field || field->free_text;
    if (cJSON_IsString(json)) {
        g_autofree char *masked = mask(json->valuestring, free_text);
        if (!g_str_equal(masked, json->valuestring))
            cJSON_SetValuestring(json, masked);
    }
    bool keyed = field && field->type == RFSM_TYPE_OBJECT;
    const RfsmField *each = field && field->item ? field->item : field;
    for (cJSON *item = json->child; item; item = item->next)
        mask_value(keyed ? rfsm_fields_find(field->fields, item->string) : each, item, free_text,
                   mask);
}

void rfsm_table_mask(const RfsmField *form, cJSON *json, RfsmMask mask)
{
    mask_value(form, json, false, mask);
}
