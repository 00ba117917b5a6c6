#include "states/agents/agent_call.h"
#include "states/agents/prompt.h"

/* This step's last finished call, unless it asked a question that has since been answered. Text
 * that was sent `unasked` is no answer. */
static const RfsmCallNote *standing_call(RfsmCall *call)
{
    const RfsmCallNote *standing = NULL;
    RFSM_EACH (note, RFSM_CALL_NOTES(call, RfsmCallNote))
        if (rfsm_agent_call_is_finished(note))
            standing = note;
    RFSM_EACH (steer,
               standing && standing->question.value ? RFSM_CALL_NOTES(call, RfsmSteer) : NULL)
        if (steer->note.seq > standing->note.seq && !RFSM_OR(steer->unasked, false))
            return NULL;
    return standing;
}

static RfsmEnding call_writer(RfsmCall *call, RfsmError **err)
{
    g_autofree char *prompt =
        rfsm_prompt_write(call,
                          RFSM_STRINGS("order", "criteria", "rules", "conventions", "instructions",
                                       "answers", "feedback"),
                          NULL, err);
    return prompt ? rfsm_agent_call_writer(call, prompt, err) : RFSM_FAILED;
}

static RfsmEnding run(RfsmCall *call, cJSON *facts G_GNUC_UNUSED, RfsmError **err)
{
    /* The person has done this step. So a recheck takes the path of any other run, in any workflow.
     */
    if (rfsm_plan_is_recheck(rfsm_call_plan(call)))
        return RFSM_REPORTED;
    const RfsmCallNote *note = NULL;
    for (;;) {
        if (!rfsm_call_close_inbox(call, err))
            return RFSM_FAILED;
        note = standing_call(call);
        if (note && note->question.value) {
            g_autofree char *message = g_strconcat("The writer asks: ", note->question.value, NULL);
            g_autofree char *hint =
                g_strdup_printf("answer with: rfsm steer %s TEXT", rfsm_call_run(call));
            return rfsm_call_pause(call, "question", message, hint);
        }
        if (note && !rfsm_agent_call_is_behind(call, note))
            break;
        rfsm_call_open_inbox(call);
        RfsmEnding ending = call_writer(call, err);
        if (ending != RFSM_REPORTED)
            return ending;
    }
    if (note->end == RFSM_END_MISMATCH &&
        !rfsm_call_notice(call, err, "The writer, %s, did not keep to its policy: %s", note->agent,
                          note->problem))
        return RFSM_FAILED;
    return RFSM_REPORTED;
}

static void derive(const RfsmTrail *trail, cJSON *facts)
{
    RfsmCallNote last = {.ok = rfsm_plan_is_recheck(trail->history->plan), .end = RFSM_END_DONE};
    RFSM_EACH (note, trail->notes) {
        const RfsmCallNote *call = RFSM_NOTE_AS(RfsmCallNote, note);
        if (call && rfsm_agent_call_is_finished(call))
            last = *call;
    }
    rfsm_json_put_bool(facts, "ok", last.ok && last.end == RFSM_END_DONE);
    rfsm_json_put_bool(facts, "policy_met", last.end != RFSM_END_MISMATCH);
    rfsm_json_put_int(facts, "already_met", last.already_met != NULL);
}

const RfsmAction rfsm_action_write = {
    .name = "write",
    .summary =
        "Give the writer one round, with what went wrong in the last. In a recheck, do nothing.",
    .prefix = "writer",
    .params = RFSM_FIELDS(RFSM_AGENT_PARAMS,
                          {"fresh", RFSM_TYPE_BOOL, "Start a new conversation in each round."}),
    .facts = RFSM_FIELDS({"ok", RFSM_TYPE_BOOL, "The writer finished, within its limits."},
                         {"policy_met", RFSM_TYPE_BOOL, "It kept to its model and its settings."},
                         {"already_met", RFSM_TYPE_INT,
                          "1 if it says that the order needs no change, else 0.", .max = 1}),
    .shape = {.writes = true, .round = true},
    .prompt = "workflows/prompts/write.md",
    .placeholders = rfsm_prompt_placeholders,
    .traits = RFSM_TRAIT_CALLS_WRITER | RFSM_TRAIT_TAKES_STEERING,
    .run = run,
    .derive = derive,
};
