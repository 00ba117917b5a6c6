#include "engine/run/call.h"
#include "states/record/record.h"

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err)
{
    const RfsmOutgoingNote *preview = rfsm_call_record(call)->outgoing;
    if (!preview) {
        rfsm_fail(err, RFSM_ERROR_CONFLICT, "put `preview` before it",
                  "there is nothing to authorize");
        return RFSM_FAILED;
    }
    const RfsmQuestion question = {"Publish this?", .items = preview->items};
    RfsmAnswered answer = {0};
    RfsmEnding ending =
        rfsm_call_decide(call, "authorize", preview->digest, &question, &answer, err);
    if (ending != RFSM_REPORTED)
        return ending;

    rfsm_call_report_answer(call, facts);
    /* The fact alone would outlive a second preview of something else. */
    const RfsmAuthorizationNote note = {.digest = preview->digest, .granted = answer.granted};
    return RFSM_CALL_NOTE(call, RfsmAuthorizationNote, &note, err) ? RFSM_REPORTED : RFSM_FAILED;
}

const RfsmAction rfsm_action_authorize = {
    .name = "authorize",
    .summary = "Wait for a person's decision on the digest of the preview.",
    .prefix = "outgoing",
    .facts = RFSM_FIELDS(RFSM_ANSWER_FACTS("They agreed to publish exactly that.")),
    .shape = {.evidence = true},
    .run = run,
};
