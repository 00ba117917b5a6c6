/* Brings a delivery into the child run that publishes it. Only publishing seals a plan with a
 * `delivery`, and the run's first event must name the same parent, so no workflow gains anything by
 * using this action in place of `deliver`. */

#include "engine/run/call.h"
#include "states/record/record.h"

static RfsmEnding run(RfsmCall *call, cJSON *facts, G_GNUC_UNUSED RfsmError **err)
{
    const RfsmDelivery *delivery = rfsm_call_plan(call)->delivery;
    const RfsmLink *parent = rfsm_call_sealed(call)->sealed->parent;
    const RfsmLink *claimed = delivery ? delivery->parent : NULL;
    rfsm_json_put_bool(facts, "ok",
                       parent && claimed && rfsm_same(parent->run, claimed->run) &&
                           rfsm_same(parent->hash, claimed->hash));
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
