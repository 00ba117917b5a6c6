#include "adapters/agents/reply.h"

#include <string.h>

/* The inside of the last fenced block, or NULL. Only a fence that starts a line counts, and a JSON
 * string holds no line break, so a fence that is quoted in the object cannot end the block. */
static char *last_block(const char *text)
{
    const char *body = NULL, *start = NULL, *end = NULL;
    size_t opened = 0;
    for (const char *line = text, *next; *line; line = next) {
        next = strchrnul(line, '\n');
        next += *next != '\0';
        const char *fence = line + strspn(line, " \t");
        size_t width = strspn(fence, *fence == '~' ? "~" : "`");
        if (width < 3)
            continue;
        if (!body) {
            body = next;
            opened = width;
        } else if (width >= opened && fence + width + strspn(fence + width, " \t\r\n") >= next) {
            start = g_steal_pointer(&body);
            end = line;
        }
    }
    /* A block that was never closed is still the last one: an earlier draft must not stand in. */
    if (body)
        return g_strdup(body);
    return start ? g_strndup(start, end - start) : NULL;
}

cJSON *rfsm_reply_read(const char *text, const RfsmField *field, RfsmError **err)
{
    g_autofree char *block = last_block(text);
    const char *json = block ? block : text;
    json += strspn(json, " \t\r\n");
    if (*json != '{')
        return RFSM_NULL(rfsm_fail(
            err, RFSM_ERROR_INVALID, NULL,
            "the reply is not a JSON object, and does not have one as its last fenced block"));
    g_autoptr(cJSON) value = rfsm_json_parse(json, strlen(json), err);
    if (!value || !rfsm_fields_check(field, value, NULL, err))
        return NULL;
    return g_steal_pointer(&value);
}

static char *without_space(const char *text)
{
    char *bare = g_malloc(strlen(text) + 1), *to = bare;
    for (; *text; text++)
        if (!g_ascii_isspace(*text))
            *to++ = *text;
    *to = '\0';
    return bare;
}

bool rfsm_reply_is_own(const char *text, const char *prompt, RfsmError **err)
{
    g_autofree char *block = last_block(text);
    g_autofree char *said = without_space(block ? block : text);
    g_autofree char *shown = without_space(prompt);
    return *said != '{' || !strstr(shown, said) ||
           rfsm_fail(err, RFSM_ERROR_INVALID, "give your own, and quote no other",
                     "the reply's JSON is a copy of some that was shown to you");
}

static cJSON *plain_schema(const RfsmField *field, bool optional, bool strict)
{
    if (field->type == RFSM_TYPE_ONE_OF)
        return plain_schema(field->fields, optional, strict);
    static const char *const names[] = {
        [RFSM_TYPE_BOOL] = "boolean", [RFSM_TYPE_INT] = "integer", [RFSM_TYPE_TEXT] = "string",
        [RFSM_TYPE_ENUM] = "string",  [RFSM_TYPE_LIST] = "array",  [RFSM_TYPE_OBJECT] = "object",
    };
    g_assert(field->type < G_N_ELEMENTS(names) && names[field->type]);
    cJSON *schema = cJSON_CreateObject();
    if (optional)
        rfsm_json_put(schema, "type",
                      rfsm_json_from_strv(RFSM_STRINGS(names[field->type], "null")));
    else
        rfsm_json_put_text(schema, "type", names[field->type]);
    if (field->doc)
        rfsm_json_put_text(schema, "description", field->doc);
    if (field->type == RFSM_TYPE_ENUM)
        rfsm_json_put(schema, "enum", rfsm_json_from_strv(field->values));
    if (field->type == RFSM_TYPE_LIST)
        rfsm_json_put(schema, "items", plain_schema(field->item, false, strict));
    if (field->type == RFSM_TYPE_OBJECT) {
        cJSON *properties = rfsm_json_put(schema, "properties", cJSON_CreateObject());
        cJSON *required = rfsm_json_put(schema, "required", cJSON_CreateArray());
        for (const RfsmField *key = field->fields; key->name; key++) {
            rfsm_json_put(properties, key->name, plain_schema(key, !key->required, strict));
            if (strict || key->required)
                rfsm_json_add_text(required, key->name);
        }
        rfsm_json_put_bool(schema, "additionalProperties", !strict);
    }
    return schema;
}

cJSON *rfsm_reply_schema(const RfsmField *field, bool strict)
{
    return field ? plain_schema(field, false, strict) : NULL;
}
