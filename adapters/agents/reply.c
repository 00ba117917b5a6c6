#include "adapters/agents/reply.h"

#include <string.h>

static const RfsmField judgement = {
    .type = RFSM_TYPE_OBJECT,
    .open = true,
    .fields = RFSM_FIELDS(
        {"id", RFSM_TYPE_TEXT, "The criterion, such as AC1.", .required = true},
        {"verdict", RFSM_TYPE_ENUM, "Whether the change meets it.", .required = true,
         .values = RFSM_STRINGS("pass", "fail", "cannot_verify")},
        {"evidence", RFSM_TYPE_TEXT, "What shows it: a file and line, or a test and its result.",
         .required = true}),
};

static const RfsmField finding_fields[] = {
    {"severity", RFSM_TYPE_TEXT, "high, medium or low."},
    {"path", RFSM_TYPE_TEXT, "The file, from the repository's root."},
    {"line", RFSM_TYPE_INT, "The line in that file."},
    {"claim", RFSM_TYPE_TEXT, "What is wrong."},
    {"fix", RFSM_TYPE_TEXT, "What would put it right."},
    {0},
};

static const RfsmField finding = {
    .type = RFSM_TYPE_ONE_OF,
    .fields = RFSM_FIELDS({"finding", RFSM_TYPE_OBJECT, .open = true, .fields = finding_fields},
                          {"claim", RFSM_TYPE_TEXT}),
};

const RfsmField rfsm_verdict_field = {
    .name = "verdict",
    .type = RFSM_TYPE_OBJECT,
    .doc = "A reviewer's judgement of one change.",
    .open = true,
    .fields = RFSM_FIELDS({"criteria", RFSM_TYPE_LIST, "Every acceptance criterion, exactly once.",
                           .required = true, .item = &judgement},
                          {"findings", RFSM_TYPE_LIST, "Faults in the change.", .item = &finding}),
};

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
    if (*json != '{') {
        rfsm_fail(err, RFSM_ERROR_INVALID, NULL,
                  "the reply is not a JSON object, and does not have one as its last fenced block");
        return NULL;
    }
    g_autoptr(cJSON) value = rfsm_json_parse(json, strlen(json), err);
    if (!value || !rfsm_fields_check(field, value, NULL, err))
        return NULL;
    return g_steal_pointer(&value);
}

static bool judges_each_once(const cJSON *verdict, const cJSON *criteria, RfsmError **err)
{
    g_autoptr(GHashTable) due = g_hash_table_new(g_str_hash, g_str_equal);
    RFSM_JSON_EACH (criterion, criteria)
        g_hash_table_add(due, (char *)rfsm_json_text(criterion, "id"));
    RFSM_JSON_EACH (item, rfsm_json_get(verdict, "criteria")) {
        const char *id = rfsm_json_text(item, "id"), *evidence = rfsm_json_text(item, "evidence");
        if (!g_hash_table_remove(due, id))
            return rfsm_fail(err, RFSM_ERROR_INVALID, NULL,
                             "'%.40s' is judged twice, or is not a criterion", id);
        if (!evidence[strspn(evidence, " \t\r\n")])
            return rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "%s has no evidence", id);
    }
    RFSM_JSON_EACH (criterion, criteria) {
        const char *id = rfsm_json_text(criterion, "id");
        if (g_hash_table_contains(due, id))
            return rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "%s is not judged", id);
    }
    return true;
}

cJSON *rfsm_reply_verdict(const char *text, const cJSON *criteria, RfsmError **err)
{
    g_autoptr(cJSON) verdict = rfsm_reply_read(text, &rfsm_verdict_field, err);
    if (!verdict || !judges_each_once(verdict, criteria, err))
        return NULL;
    return g_steal_pointer(&verdict);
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
