#include "engine/run/call.h"
#include "states/record/record.h"

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err G_GNUC_UNUSED)
{
    const char *digest = rfsm_call_record(call)->history->digest;
    const RfsmQuestion question = {"The plan needs your approval."};
    bool granted = false;
    RfsmEnding ending = rfsm_call_decide(call, "approval", digest, &question, &granted);
    rfsm_json_put_bool(facts, "granted", granted);
    return ending;
}

const RfsmAction rfsm_action_approve = {
    .name = "approve",
    .summary = "Wait for a person's decision on the plan's digest.",
    .prefix = "approval",
    .facts = RFSM_FIELDS({"granted", RFSM_TYPE_BOOL, "The plan was approved."}),
    .traits = RFSM_TRAIT_APPROVES_PLAN,
    .run = run,
};
