#include "engine/base/fields.h"

#include <math.h>
#include <string.h>

#include "engine/base/text.h"

const RfsmField rfsm_field_text = {.name = "text", .type = RFSM_TYPE_TEXT};

static const struct {
    const char *english, *schema;
} types[] = {
    [RFSM_TYPE_BOOL] = {"true or false", "boolean"},
    [RFSM_TYPE_INT] = {"a whole number", "integer"},
    [RFSM_TYPE_NUMBER] = {"a number", "number"},
    [RFSM_TYPE_TEXT] = {"text", "string"},
    [RFSM_TYPE_ENUM] = {"a word", "string"},
    [RFSM_TYPE_DURATION] = {"a duration with a unit, such as 90s, 20m or 2h", "string"},
    [RFSM_TYPE_LIST] = {"a list", "array"},
    [RFSM_TYPE_MAP] = {"a map of `key: value`", "object"},
    [RFSM_TYPE_OBJECT] = {"a map of `key: value`", "object"},
    [RFSM_TYPE_ONE_OF] = {NULL, NULL},
};

/* A value under check. */
typedef struct Subject {
    cJSON *value;
    const RfsmDocument *document;
    bool stored;
    const char *name;           /* what messages call it, if not by its key */
    const struct Subject *list; /* of which it is an item, or NULL */
} Subject;

static char *name_of(const Subject *subject)
{
    if (!subject->list)
        return subject->name ? g_strdup(subject->name)
                             : g_strdup_printf("'%.80s'", subject->value->string);
    g_autofree char *list = name_of(subject->list);
    return g_strconcat("each item of ", list, NULL);
}

/* Fails with a message that follows the subject's name. */
G_GNUC_PRINTF(4, 5)
static bool refuse(Subject subject, RfsmError **err, const char *hint, const char *format, ...)
{
    g_autofree char *name = name_of(&subject);
    g_autofree char *text = RFSM_VFORMAT(format);
    return rfsm_document_fail(subject.document, subject.value, err, hint, "%s %s", name, text);
}

static bool check(const RfsmField *field, Subject subject, RfsmError **err);

static void become(cJSON *value, int type, const char *text)
{
    g_autoptr(cJSON) donor = text ? cJSON_CreateString(text) : NULL;
    cJSON_free(value->valuestring);
    value->valuestring = donor ? g_steal_pointer(&donor->valuestring) : NULL;
    value->type = type;
}

static int truth_of(const char *word)
{
    static const char *const words[] = {"no", "yes", "off", "on", "false", "true"};
    for (int i = 0; word && i < (int)G_N_ELEMENTS(words); i++)
        if (g_ascii_strcasecmp(word, words[i]) == 0)
            return i % 2;
    return -1;
}

static bool has_shape(const RfsmField *field, Subject subject)
{
    const cJSON *value = subject.value;
    switch (field->type) {
    case RFSM_TYPE_BOOL:
        return cJSON_IsBool(value) || (subject.document && truth_of(value->valuestring) >= 0);
    case RFSM_TYPE_INT:
        return cJSON_IsNumber(value) && value->valuedouble == trunc(value->valuedouble);
    case RFSM_TYPE_NUMBER:
        return cJSON_IsNumber(value);
    case RFSM_TYPE_TEXT:
    case RFSM_TYPE_ENUM:
        return cJSON_IsString(value) || rfsm_document_spelling(subject.document, value);
    case RFSM_TYPE_DURATION: /* plain JSON has been checked before, and holds milliseconds */
        return (!subject.stored && cJSON_IsString(value)) ||
               (!subject.document && cJSON_IsNumber(value));
    case RFSM_TYPE_LIST:
        return cJSON_IsArray(value);
    case RFSM_TYPE_MAP:
    case RFSM_TYPE_OBJECT:
        return cJSON_IsObject(value);
    case RFSM_TYPE_ONE_OF:
        for (const RfsmField *choice = field->fields; choice->name; choice++)
            if (has_shape(choice, subject))
                return true;
        return false;
    default:
        return true;
    }
}

static bool wrong_type(const RfsmField *field, Subject subject, RfsmError **err)
{
    g_autoptr(GString) wanted = g_string_new(types[field->type].english);
    if (field->type == RFSM_TYPE_ONE_OF)
        for (const RfsmField *choice = field->fields; choice->name; choice++)
            g_string_append_printf(wanted, "%s%s", wanted->len ? ", or " : "",
                                   types[choice->type].english);
    const char *hint = NULL, *text = cJSON_GetStringValue(subject.value);
    if (subject.document && cJSON_IsObject(subject.value) && field->type == RFSM_TYPE_TEXT)
        hint = "quote text that holds ': '";
    if (text && (field->type == RFSM_TYPE_INT || field->type == RFSM_TYPE_NUMBER))
        hint = "write digits alone, with no quotes, separators or unit";
    return refuse(subject, err, hint, "must be %s", wanted->str);
}

static bool check_range(const RfsmField *field, Subject subject, RfsmError **err)
{
    int64_t max = field->max && !subject.stored ? field->max : INT64_C(1) << 53;
    bool low = subject.value->valuedouble < (double)field->min;
    if (!low && subject.value->valuedouble <= (double)max)
        return true;
    return refuse(subject, err, NULL, "must be at %s %lld", low ? "least" : "most",
                  (long long)(low ? field->min : max));
}

static bool check_word(const RfsmField *field, Subject subject, RfsmError **err)
{
    cJSON *value = subject.value;
    if (!cJSON_IsString(value))
        become(value, cJSON_String, rfsm_document_spelling(subject.document, value));
    if (field->type == RFSM_TYPE_TEXT || g_strv_contains(field->values, value->valuestring))
        return true;
    g_autofree char *hint = rfsm_text_suggest(value->valuestring, field->values);
    return refuse(subject, err, hint, "cannot be '%.80s'", value->valuestring);
}

static bool check_duration(const RfsmField *field, Subject subject, RfsmError **err)
{
    int64_t ms = 0;
    if (cJSON_IsNumber(subject.value))
        return check_range(field, subject, err);
    if (!rfsm_duration_parse(subject.value->valuestring, &ms))
        return wrong_type(field, subject, err);
    if (ms == 0)
        return refuse(subject, err, NULL, "must be longer than zero");
    become(subject.value, cJSON_Number, NULL);
    cJSON_SetNumberValue(subject.value, ms);
    return true;
}

static bool check_items(const RfsmField *field, Subject subject, RfsmError **err)
{
    for (cJSON *item = subject.value->child; item && field->item; item = item->next)
        if (!check(field->item, (Subject){item, subject.document, subject.stored, .list = &subject},
                   err))
            return false;
    return true;
}

static bool unknown_key(const RfsmField *field, const cJSON *item, const RfsmDocument *document,
                        RfsmError **err)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (const RfsmField *other = field->fields; other && other->name; other++)
        g_ptr_array_add(known, (void *)other->name);
    g_ptr_array_add(known, NULL);
    g_autofree char *hint = rfsm_text_suggest(item->string, (const char *const *)known->pdata);
    return rfsm_document_fail(document, item, err, hint, "unknown key '%.80s'", item->string);
}

static bool check_members(const RfsmField *field, Subject subject, RfsmError **err)
{
    bool map = field->type == RFSM_TYPE_MAP;
    for (cJSON *item = subject.value->child, *next = NULL; item; item = next) {
        next = item->next;
        const RfsmField *member = map ? field->item : rfsm_fields_find(field->fields, item->string);
        if (!member && (map || field->open || subject.stored))
            continue;
        if (!member)
            return unknown_key(field, item, subject.document, err);
        if (cJSON_IsNull(item) && subject.stored && !member->required)
            continue;
        if (cJSON_IsNull(item) && !member->nullable && !subject.stored) {
            if (!map || member->type != RFSM_TYPE_OBJECT) {
                cJSON_Delete(cJSON_DetachItemViaPointer(subject.value, item));
                continue;
            }
            become(item, cJSON_Object, NULL); /* `name:` alone names an entry with no settings */
        }
        if (!check(member, (Subject){item, subject.document, subject.stored}, err))
            return false;
    }
    for (const RfsmField *member = field->fields; !map && member && member->name; member++)
        if (member->required && !cJSON_GetObjectItemCaseSensitive(subject.value, member->name))
            return refuse(subject, err, member->doc, "needs the key '%s'", member->name);
    return true;
}

/* People write `scope: src/` for a list of one. */
static bool check_lone_item(const RfsmField *field, Subject subject, RfsmError **err)
{
    if (!check(field->item, subject, err))
        return false;
    cJSON *item = cJSON_CreateString(subject.value->valuestring);
    become(subject.value, cJSON_Array, NULL);
    cJSON_AddItemToArray(subject.value, item);
    return true;
}

static bool is_lone_item(const RfsmField *field, Subject subject)
{
    return field->type == RFSM_TYPE_LIST && subject.document && cJSON_IsString(subject.value) &&
           field->item && field->item->type != RFSM_TYPE_BOOL &&
           field->item->type != RFSM_TYPE_DURATION && has_shape(field->item, subject);
}

static bool check(const RfsmField *field, Subject subject, RfsmError **err)
{
    if (field->nullable && cJSON_IsNull(subject.value))
        return true;
    if (is_lone_item(field, subject))
        return check_lone_item(field, subject, err);
    if (!has_shape(field, subject))
        return wrong_type(field, subject, err);
    switch (field->type) {
    case RFSM_TYPE_BOOL:
        if (cJSON_IsString(subject.value))
            become(subject.value, truth_of(subject.value->valuestring) ? cJSON_True : cJSON_False,
                   NULL);
        return true;
    case RFSM_TYPE_INT:
    case RFSM_TYPE_NUMBER:
        return check_range(field, subject, err);
    case RFSM_TYPE_TEXT:
    case RFSM_TYPE_ENUM:
        return check_word(field, subject, err);
    case RFSM_TYPE_DURATION:
        return check_duration(field, subject, err);
    case RFSM_TYPE_LIST:
        return check_items(field, subject, err);
    case RFSM_TYPE_MAP:
    case RFSM_TYPE_OBJECT:
        return check_members(field, subject, err);
    case RFSM_TYPE_ONE_OF:
        for (field = field->fields; !has_shape(field, subject);)
            field++;
        return check(field, subject, err);
    default:
        return true;
    }
}

static bool check_whole(const RfsmField *field, Subject subject, RfsmError **err)
{
    const char *key = subject.value && subject.value->string ? subject.value->string : field->name;
    g_autofree char *name = key ? g_strdup_printf("'%.80s'", key) : NULL;
    bool root = subject.document && subject.value == subject.document->root;
    subject.name = root ? "the file" : name ? name : "the value";
    return subject.value ? check(field, subject, err) : refuse(subject, err, NULL, "is missing");
}

bool rfsm_fields_check(const RfsmField *field, cJSON *value, const RfsmDocument *document,
                       RfsmError **err)
{
    return check_whole(field, (Subject){value, document}, err);
}

bool rfsm_fields_verify(const RfsmField *field, const cJSON *value, RfsmError **err)
{
    return check_whole(field, (Subject){(cJSON *)value, .stored = true}, err);
}

RfsmDocument *rfsm_fields_parse(const RfsmField *field, const char *text, size_t length,
                                const char *file, RfsmError **err)
{
    g_autoptr(RfsmDocument) document = rfsm_yaml_parse(text, length, file, 1, err);
    if (!document || !rfsm_fields_check(field, document->root, document, err))
        return NULL;
    return g_steal_pointer(&document);
}

const RfsmField *rfsm_fields_find(const RfsmField *fields, const char *name)
{
    for (; fields && fields->name; fields++)
        if (*fields->name == *name && g_str_equal(fields->name, name))
            return fields;
    return NULL;
}

bool rfsm_fields_stores_null(const RfsmField *field)
{
    return field->nullable || (field->storage == RFSM_IN_MAYBE && field->type == RFSM_TYPE_TEXT);
}

static cJSON *describe(const RfsmField *field, bool stored);

static void describe_members(const RfsmField *field, bool stored, cJSON *schema)
{
    cJSON *properties = cJSON_AddObjectToObject(schema, "properties");
    g_autoptr(cJSON) required = cJSON_CreateArray();
    for (const RfsmField *member = field->fields; member && member->name; member++) {
        rfsm_json_put(properties, member->name, describe(member, stored));
        if (member->required)
            rfsm_json_add_text(required, member->name);
    }
    if (required->child)
        rfsm_json_put(schema, "required", g_steal_pointer(&required));
    if (!field->open && !stored)
        rfsm_json_put_bool(schema, "additionalProperties", false);
}

static void describe_choices(const RfsmField *field, bool stored, cJSON *schema)
{
    cJSON *choices = cJSON_AddArrayToObject(schema, "anyOf");
    for (const RfsmField *choice = field->fields; choice->name; choice++)
        cJSON_AddItemToArray(choices, describe(choice, stored));
    if (field->nullable)
        rfsm_json_put_text(rfsm_json_add_object(choices), "type", "null");
}

static cJSON *describe(const RfsmField *field, bool stored)
{
    cJSON *schema = cJSON_CreateObject();
    RfsmType kind = stored && field->type == RFSM_TYPE_DURATION ? RFSM_TYPE_INT : field->type;
    const char *type = types[kind].schema;
    if (field->doc)
        rfsm_json_put_text(schema, "description", field->doc);
    if (type && (stored ? rfsm_fields_stores_null(field) : field->nullable))
        rfsm_json_put(schema, "type", rfsm_json_from_strv(RFSM_STRINGS(type, "null")));
    else if (type)
        rfsm_json_put_text(schema, "type", type);

    switch (kind) {
    case RFSM_TYPE_INT:
    case RFSM_TYPE_NUMBER:
        rfsm_json_put_int(schema, "minimum", field->min);
        if (field->max && !stored)
            rfsm_json_put_int(schema, "maximum", field->max);
        break;
    case RFSM_TYPE_ENUM: {
        cJSON *values = rfsm_json_put(schema, "enum", rfsm_json_from_strv(field->values));
        if (field->nullable)
            cJSON_AddItemToArray(values, cJSON_CreateNull());
        break;
    }
    case RFSM_TYPE_DURATION:
        rfsm_json_put_text(schema, "pattern", "^([0-9]+(\\.[0-9]+)? ?(ms|s|m|h|d) ?)+$");
        break;
    case RFSM_TYPE_LIST:
    case RFSM_TYPE_MAP:
        if (field->item)
            rfsm_json_put(schema, field->type == RFSM_TYPE_LIST ? "items" : "additionalProperties",
                          describe(field->item, stored));
        break;
    case RFSM_TYPE_OBJECT:
        describe_members(field, stored, schema);
        break;
    case RFSM_TYPE_ONE_OF:
        describe_choices(field, stored, schema);
        break;
    default:
        break;
    }
    return schema;
}

cJSON *rfsm_fields_schema(const RfsmField *field)
{
    return describe(field, false);
}

cJSON *rfsm_fields_stored_schema(const RfsmField *field)
{
    return describe(field, true);
}
