#include "states/agents/agent_call.h"
#include "states/agents/prompt.h"
#include "states/commands/outputs.h"

static RfsmEnding ask(RfsmCall *call, RfsmError **err)
{
    RfsmInquiry question = {.form = rfsm_outputs_form(call, 0),
                            .read = rfsm_agent_call_read_json,
                            .heard = {true, (int64_t)RFSM_COUNT(rfsm_call_record(call)->steers)}};
    const char *diff = rfsm_json_is(rfsm_call_params(call), "about", "order") ? NULL : "diff";
    g_autofree char *brief = rfsm_prompt_write(
        call, RFSM_STRINGS("order", "earlier", "guidance", "instructions", "answers", diff), NULL,
        err);
    if (!brief)
        return RFSM_FAILED;
    g_autoptr(GString) prompt = g_string_new(brief);
    rfsm_prompt_ask_for(prompt, question.form);
    question.prompt = prompt->str;

    const void *reply = NULL;
    const char *problem = NULL;
    RfsmEnding ending = rfsm_agent_call_reader(call, &question, &reply, &problem, err);
    if (ending != RFSM_REPORTED)
        return ending;
    return rfsm_outputs_note(call, reply, problem, "make the question or its `outputs` clearer",
                             err)
               ? RFSM_REPORTED
               : RFSM_FAILED;
}

/* Steering that comes while the agent is at work has it answer again. */
static RfsmEnding run(RfsmCall *call, cJSON *facts G_GNUC_UNUSED, RfsmError **err)
{
    for (;;) {
        if (!rfsm_call_close_inbox(call, err))
            return RFSM_FAILED;
        const RfsmAnswerNote *answer = RFSM_LAST(RFSM_CALL_NOTES(call, RfsmAnswerNote));
        const RfsmCallNote *last = RFSM_LAST(RFSM_CALL_NOTES(call, RfsmCallNote));
        if (answer && answer->note.seq > last->note.seq && !rfsm_agent_call_is_behind(call, last))
            break;
        rfsm_call_open_inbox(call);
        RfsmEnding ending = ask(call, err);
        if (ending != RFSM_REPORTED)
            return ending;
    }
    return RFSM_REPORTED;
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
    .params = RFSM_FIELDS(RFSM_AGENT_PARAMS, RFSM_OUTPUT_PARAMS(true),
                          {"validate", RFSM_TYPE_BOOL,
                           "Let it run commands in a throw-away copy, as a reviewer can."}),
    .facts = (const RfsmField[]){{0}},
    .shape = {.evidence = true, .outputs = "outputs"},
    .placeholders = rfsm_prompt_placeholders,
    .adapt = adapt,
    .traits = RFSM_TRAIT_CALLS_REVIEWER | RFSM_TRAIT_TAKES_STEERING,
    .run = run,
    .derive = rfsm_outputs_derive,
};
