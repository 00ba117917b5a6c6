#include "adapters/agents/reply.h"
#include "states/agents/agent_call.h"
#include "states/agents/prompt.h"

enum { ANSWER_BYTES = 32 << 10 };

/* The step's `outputs` as a table of fields, each also described in the prompt. */
static GArray *describe_outputs(RfsmPool *pool, const cJSON *outputs, GString *prompt)
{
    GArray *fields = g_array_new(true, true, sizeof(RfsmField));
    RFSM_JSON_EACH (output, outputs) {
        RfsmField field = {output->string, RFSM_TYPE_TEXT, .required = true};
        g_autofree char *choices = rfsm_json_canonical(output);
        const char *kind = "a string";
        if (cJSON_IsArray(output)) {
            field.type = RFSM_TYPE_ENUM;
            field.values = rfsm_pool_texts(pool, rfsm_json_to_strv(output));
            kind = "one of ";
        } else if (g_str_equal(output->valuestring, "bool")) {
            field.type = RFSM_TYPE_BOOL;
            kind = "true or false";
        } else if (g_str_equal(output->valuestring, "int")) {
            field.type = RFSM_TYPE_INT;
            field.max = INT32_MAX;
            kind = "a whole number, zero or more";
        }
        g_string_append_printf(prompt, "- \"%s\": %s%s\n", field.name, kind,
                               field.values ? choices : "");
        g_array_append_val(fields, field);
    }
    return fields;
}

static const void *read_answers(const RfsmCall *call, const char *reply, const RfsmField *form,
                                RfsmError **err)
{
    return rfsm_pool_json(rfsm_call_pool(call), rfsm_reply_read(reply, form, err));
}

static bool note_answers(RfsmCall *call, const RfsmField *fields, const cJSON *reply,
                         RfsmError **err)
{
    g_autoptr(cJSON) answers = cJSON_CreateObject();
    for (const RfsmField *field = fields; field->name; field++) {
        const cJSON *value = cJSON_GetObjectItemCaseSensitive(reply, field->name);
        g_autofree char *text = field->type == RFSM_TYPE_TEXT
                                    ? rfsm_secrets_excerpt(value->valuestring, -1, ANSWER_BYTES)
                                    : NULL;
        rfsm_json_put(answers, field->name,
                      text ? cJSON_CreateString(text) : rfsm_json_copy(value));
    }
    return RFSM_CALL_NOTE(call, RfsmAnswerNote, &(RfsmAnswerNote){.answers = answers}, err);
}

static RfsmEnding ask(RfsmCall *call, RfsmError **err)
{
    const cJSON *params = rfsm_call_params(call);
    const char *diff = rfsm_json_is(params, "about", "order") ? NULL : "diff";
    g_autofree char *brief =
        rfsm_prompt_write(call, RFSM_STRINGS("order", "guidance", "instructions", "answers", diff),
                          "workflows/prompts/answer.md", err);
    if (!brief)
        return RFSM_FAILED;
    g_autoptr(GString) prompt = g_string_new(brief);
    g_autoptr(GArray) fields =
        describe_outputs(rfsm_call_pool(call), rfsm_json_get(params, "outputs"), prompt);
    RfsmField form = {.type = RFSM_TYPE_OBJECT, .open = true, .fields = (void *)fields->data};

    const void *reply = NULL;
    const char *problem = NULL;
    RfsmInquiry question = {prompt->str, &form, read_answers};
    RfsmEnding ending = rfsm_agent_call_reader(call, &question, &reply, &problem, err);
    if (ending != RFSM_REPORTED)
        return ending;
    if (!reply)
        rfsm_fail(err, RFSM_ERROR_AGENT, "make the question or its `outputs` clearer",
                  "`%s` got no valid answer: %s", rfsm_call_name(call), problem);
    return reply && note_answers(call, form.fields, reply, err) ? RFSM_REPORTED : RFSM_FAILED;
}

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err)
{
    RfsmEnding ending = RFSM_CALL_NOTES(call, RfsmAnswerNote) ? RFSM_REPORTED : ask(call, err);
    const RfsmAnswerNote *note = RFSM_LAST(RFSM_CALL_NOTES(call, RfsmAnswerNote));
    RFSM_JSON_EACH (answer, note ? note->answers : NULL)
        rfsm_json_put_copy(facts, answer->string, answer);
    return ending;
}

static bool adapt(const cJSON *params, RfsmShape *shape, RfsmError **err)
{
    shape->evidence = !rfsm_json_is(params, "about", "order");
    return rfsm_json_text(params, "prompt") || rfsm_json_text(params, "prompt_file") ||
           rfsm_fail(err, RFSM_ERROR_INVALID, "add `prompt` or `prompt_file`",
                     "`ask` needs a question");
}

const RfsmAction rfsm_action_ask = {
    .name = "ask",
    .summary = "Put a question to a read-only agent, and take typed answers.",
    .nameable = true,
    .params = RFSM_FIELDS(RFSM_AGENT_PARAMS,
                          {"outputs", RFSM_TYPE_MAP,
                           "The answers, by name: bool, int, text or a list of values.",
                           .required = true, .item = &(const RfsmField){.type = RFSM_TYPE_ANY}},
                          {"about", RFSM_TYPE_ENUM,
                           "Answers about the order last; those about the change go with it.",
                           .values = RFSM_STRINGS("change", "order")}),
    .facts = (const RfsmField[]){{0}},
    .shape = {.evidence = true, .outputs = "outputs"},
    .placeholders = rfsm_prompt_placeholders,
    .adapt = adapt,
    .traits = RFSM_TRAIT_CALLS_REVIEWER,
    .run = run,
};
