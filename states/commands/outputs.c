#include "states/commands/outputs.h"

#include "states/record/trail.h"

enum { ANSWER_BYTES = 32 << 10 };

static RfsmField describe(RfsmPool *pool, const cJSON *output, int64_t least)
{
    RfsmField field = {output->string, RFSM_TYPE_TEXT, .required = true};
    const char *type = cJSON_GetStringValue(output);
    if (!type) {
        field.type = RFSM_TYPE_ENUM;
        field.values = rfsm_pool_texts(pool, rfsm_json_to_strv(output));
    } else if (g_str_equal(type, "bool")) {
        field.type = RFSM_TYPE_BOOL;
    } else if (g_str_equal(type, "int")) {
        field.type = RFSM_TYPE_INT;
        field.min = least;
        field.max = INT32_MAX;
    } else if (g_str_equal(type, "list")) {
        field.type = RFSM_TYPE_LIST;
        field.item = &rfsm_field_text;
    }
    return field;
}

const RfsmField *rfsm_outputs_form(const RfsmCall *call, int64_t least)
{
    RfsmPool *pool = rfsm_call_pool(call);
    const cJSON *outputs = rfsm_json_get(rfsm_call_params(call), "outputs");
    RfsmField *fields = RFSM_ZEROS(pool, RfsmField, cJSON_GetArraySize(outputs) + 1),
              *next = fields;
    RFSM_JSON_EACH (output, outputs)
        *next++ = describe(pool, output, least);
    return RFSM_NEW(pool, RfsmField, .type = RFSM_TYPE_OBJECT, .open = true, .fields = fields);
}

/* Masked and bounded. What is missing is empty, and a list has no blank item. */
static cJSON *tidy(const cJSON *value, RfsmType type)
{
    if (type == RFSM_TYPE_TEXT) {
        g_autofree char *text =
            rfsm_secrets_excerpt(value ? value->valuestring : "", -1, ANSWER_BYTES);
        return cJSON_CreateString(text);
    }
    if (type != RFSM_TYPE_LIST)
        return rfsm_json_copy(value);
    cJSON *list = cJSON_CreateArray();
    RFSM_JSON_EACH (item, value) {
        g_autofree char *text = rfsm_secrets_excerpt(item->valuestring, -1, ANSWER_BYTES);
        if (*g_strstrip(text))
            rfsm_json_add_text(list, text);
    }
    return list;
}

bool rfsm_outputs_note(RfsmCall *call, const cJSON *answer, const char *problem, const char *hint,
                       RfsmError **err)
{
    const char *name = rfsm_call_name(call);
    const cJSON *given = answer ? answer : rfsm_json_get(rfsm_call_params(call), "fallback");
    if (!given)
        return rfsm_fail(err, RFSM_ERROR_AGENT, hint, "`%s` got no valid answer: %s", name,
                         problem);
    g_autoptr(cJSON) answers = cJSON_CreateObject();
    for (const RfsmField *field = rfsm_outputs_form(call, 0)->fields; field->name; field++)
        rfsm_json_put(answers, field->name,
                      tidy(cJSON_GetObjectItemCaseSensitive(given, field->name), field->type));
    const RfsmAnswerNote note = {.answers = answers, .fallback = !answer};
    return (answer ||
            rfsm_call_notice(call, err, "`%s` got no valid answer, so its `fallback` holds: %s",
                             name, problem)) &&
           RFSM_CALL_NOTE(call, RfsmAnswerNote, &note, err);
}

void rfsm_outputs_derive(const RfsmTrail *trail, cJSON *facts)
{
    const RfsmAnswerNote *note = RFSM_TRAIL_LAST(trail, RfsmAnswerNote);
    RFSM_JSON_EACH (output, rfsm_json_get(trail->step->params, "outputs"))
        rfsm_json_put_copy(facts, output->string,
                           note ? rfsm_json_get(note->answers, output->string) : NULL);
}
