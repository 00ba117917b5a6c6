#include "states/record/trail.h"
#include "states/testing/judge.h"
#include "states/workspace/workspace.h"

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err)
{
    bool ready = false;
    /* The writer starts from what the base's tests have built. */
    if (!rfsm_workspace_set_up(call, rfsm_call_plan(call)->base.commit, &ready, err) ||
        (ready && !rfsm_judge_base(call, &ready, err)) ||
        (ready && !rfsm_workspace_prepare(call, &ready, err)))
        return RFSM_FAILED;
    rfsm_json_put_bool(facts, "ready", ready);
    return RFSM_REPORTED;
}

/* A failure that was overcome has a later command after it. */
static void derive(const RfsmTrail *trail, cJSON *facts)
{
    const RfsmCommandNote *last = RFSM_TRAIL_LAST(trail, RfsmCommandNote);
    if (last && rfsm_record_is_failure(last) &&
        rfsm_same(last->tree, trail->history->plan->base.commit) &&
        (last->purpose == RFSM_PURPOSE_SETUP || RFSM_OR(last->unstarted, false)))
        rfsm_json_put_bool(facts, "ready", false);
}

const RfsmAction rfsm_action_prepare = {
    .name = "prepare",
    .summary = "Make the workspace and run `setup`.",
    .prefix = "workspace",
    .facts = RFSM_FIELDS({"ready", RFSM_TYPE_BOOL, "Set-up succeeded, and the tests can start."}),
    .shape = {.writes = true},
    .run = run,
    .derive = derive,
};
