#include "states/agents/probe.h"
#include "states/agents/step_agents.h"
#include "states/record/record.h"

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    const RfsmStepAgent *const *agents = rfsm_step_agents(
        rfsm_call_pool(call), plan, rfsm_call_record(call)->history->workflow, err);
    if (!agents)
        return RFSM_FAILED;
    RfsmProbe all = {true, true};
    RFSM_EACH (member, agents) {
        RfsmProbe probe = {0};
        if (!rfsm_probe_agent(call, member->agent, member->writes, &probe, err))
            return RFSM_FAILED;
        all.read_only &= probe.read_only;
        all.policy_met &= probe.policy_met;
        if (plan->budget.cost.known && !member->agent->priced &&
            !rfsm_call_notice(call, err,
                              "The %s, %s, reports no cost, so the cost budget cannot hold it.",
                              member->writes ? "writer" : "reviewer", member->agent->name))
            return RFSM_FAILED;
    }
    rfsm_json_put_bool(facts, "read_only", all.read_only);
    rfsm_json_put_bool(facts, "policy_met", all.policy_met);
    return RFSM_REPORTED;
}

const RfsmAction rfsm_action_probe = {
    .name = "probe",
    .summary = "Prove each reviewer read-only, and each agent's policy satisfiable.",
    .prefix = "probe",
    .facts = RFSM_FIELDS({"read_only", RFSM_TYPE_BOOL, "No reviewer can write in the checkout."},
                         {"policy_met", RFSM_TYPE_BOOL, "Each agent can work as its policy says."}),
    .run = run,
};
