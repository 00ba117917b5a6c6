#include "states/record/trail.h"
#include "states/workspace/workspace.h"

static RfsmEnding run(RfsmCall *call, cJSON *facts G_GNUC_UNUSED, RfsmError **err)
{
    if (!rfsm_call_plan(call)->parent) {
        rfsm_fail(err, RFSM_ERROR_INVALID, "name this workflow in an `each` or a `best`",
                  "`hand_over` is for a child run, and this run has no parent");
        return RFSM_FAILED;
    }
    g_autofree char *tree = rfsm_workspace_candidate(call, err);
    const RfsmDeliveryNote note = {.tree = tree, .to_parent = true};
    return tree && RFSM_CALL_NOTE(call, RfsmDeliveryNote, &note, err) ? RFSM_REPORTED : RFSM_FAILED;
}

const RfsmAction rfsm_action_hand_over = {
    .name = "hand_over",
    .summary =
        "In a child run, give the parent a candidate that has passed the gates, whatever its "
        "tests say.",
    .prefix = "hand_over",
    .facts = RFSM_FIELDS({"ok", RFSM_TYPE_BOOL, "The parent has it."}),
    .shape = {.evidence = true},
    .run = run,
    .derive = rfsm_trail_derive_delivery,
};
