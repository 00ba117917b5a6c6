#include "engine/run/call.h"
#include "states/record/record.h"

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err)
{
    const char *digest = rfsm_call_record(call)->history->digest;
    const RfsmQuestion question = {"The plan needs your approval."};
    RfsmEnding ending =
        rfsm_call_decide(call, "approval", digest, &question, &(RfsmAnswered){0}, err);
    rfsm_call_report_answer(call, facts);
    return ending;
}

const RfsmAction rfsm_action_approve = {
    .name = "approve",
    .summary = "Wait for a person's decision on the plan's digest.",
    .prefix = "approval",
    .facts = RFSM_FIELDS(RFSM_ANSWER_FACTS("The plan was approved.")),
    .traits = RFSM_TRAIT_APPROVES_PLAN,
    .run = run,
};
