#include "states/agents/brief.h"
#include "states/agents/consult.h"
#include "states/agents/validation.h"
#include "states/record/traits.h"

/* This step's last finished call, unless it asked a question that has since been answered. Text
 * that was sent `unasked` is no answer. */
static const cJSON *standing_call(const RfsmCall *call)
{
    g_autoptr(GPtrArray) notes = rfsm_call_notes(call, NULL, RFSM_SPAN_STEP);
    const cJSON *standing = NULL;
    for (unsigned i = 0; i < notes->len; i++) {
        const cJSON *note = notes->pdata[i];
        if (rfsm_json_is(note, "kind", "call") && rfsm_consult_is_finished(note))
            standing = note;
        else if (rfsm_json_is(note, "kind", "steer") && !rfsm_json_true(note, "unasked") &&
                 rfsm_json_text(standing, "question"))
            standing = NULL;
    }
    return standing;
}

/* Whether the round must go on, as there is steering that this call has not had. */
static bool is_behind(const RfsmCall *call, const cJSON *note)
{
    g_autoptr(GPtrArray) steers = rfsm_call_notes(call, "steer", RFSM_SPAN_RUN);
    return rfsm_json_int(note, "heard", 0) < steers->len && rfsm_consult_can_afford(call) &&
           rfsm_consult_end(note) != RFSM_END_MISMATCH;
}

static RfsmEnding call_writer(RfsmCall *call, RfsmError **err)
{
    g_autofree char *prompt =
        rfsm_brief_write(call,
                         RFSM_STRINGS("order", "criteria", "rules", "conventions", "instructions",
                                      "answers", "feedback"),
                         NULL, err);
    g_autoptr(RfsmValidation) validation = prompt ? rfsm_validation_start(call, err) : NULL;
    return validation ? rfsm_consult_writer(call, prompt, err) : RFSM_FAILED;
}

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err)
{
    const cJSON *note = NULL;
    for (;;) {
        if (!rfsm_call_close_inbox(call, err))
            return RFSM_FAILED;
        note = standing_call(call);
        if (rfsm_json_text(note, "question")) {
            g_autofree char *message =
                g_strconcat("The writer asks: ", rfsm_json_text(note, "question"), NULL);
            g_autofree char *hint =
                g_strdup_printf("answer with: rfsm steer %s TEXT", rfsm_call_run(call));
            return rfsm_call_pause(call, "question", message, hint);
        }
        if (note && !is_behind(call, note))
            break;
        rfsm_call_open_inbox(call);
        RfsmEnding ending = call_writer(call, err);
        if (ending != RFSM_REPORTED)
            return ending;
    }
    bool kept = rfsm_consult_end(note) != RFSM_END_MISMATCH;
    if (!kept && !rfsm_call_notice(call, err, "The writer, %s, did not keep to its policy: %s",
                                   rfsm_json_text(note, "agent"), rfsm_json_text(note, "problem")))
        return RFSM_FAILED;
    rfsm_json_put_bool(facts, "ok", rfsm_json_true(note, "ok"));
    rfsm_json_put_bool(facts, "policy_met", kept);
    return RFSM_REPORTED;
}

const RfsmAction rfsm_action_write = {
    .name = "write",
    .summary = "Give the writer one round, with what went wrong in the last.",
    .prefix = "writer",
    .params = RFSM_FIELDS(RFSM_CONSULT_PARAMS),
    .facts = RFSM_FIELDS({"ok", RFSM_TYPE_BOOL, "The writer finished, within its limits."},
                         {"policy_met", RFSM_TYPE_BOOL, "It kept to its model and its settings."}),
    .shape = {.writes = true},
    .prompt = "workflows/prompts/write.md",
    .placeholders = rfsm_brief_placeholders,
    .traits = RFSM_TRAIT_CALLS_WRITER,
    .run = run,
};
