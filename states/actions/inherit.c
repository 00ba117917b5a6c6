/* Brings a delivery into the child run that publishes it. Only publishing seals a plan with a
 * `delivery`, and the run's first event must name the same parent, so no workflow gains anything by
 * using this action in place of `deliver`. */

#include "engine/run/call.h"
#include "states/record/traits.h"

static RfsmEnding run(RfsmCall *call, cJSON *facts, G_GNUC_UNUSED RfsmError **err)
{
    const cJSON *parent = rfsm_call_parent(call);
    const cJSON *claimed = rfsm_json_get(rfsm_call_plan(call), "delivery.parent");
    rfsm_json_put_bool(facts, "ok", parent && cJSON_Compare(parent, claimed, true));
    return RFSM_REPORTED;
}

const RfsmAction rfsm_action_inherit = {
    .name = "inherit",
    .summary = "Take over the delivery of the run that this one publishes.",
    .prefix = "deliver",
    .facts = RFSM_FIELDS({"ok", RFSM_TYPE_BOOL, "This run publishes a parent that delivered."}),
    .shape = {.evidence = true},
    .traits = RFSM_TRAIT_INHERITS_DELIVERY,
    .run = run,
};
