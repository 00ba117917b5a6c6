#include "states/agents/proof.h"
#include "states/agents/step_agents.h"

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err)
{
    const cJSON *plan = rfsm_call_plan(call);
    g_autoptr(cJSON) agents = rfsm_step_agents(plan, rfsm_call_history(call)->workflow, err);
    if (!agents)
        return RFSM_FAILED;
    RfsmProof all = {true, true};
    RFSM_JSON_EACH (member, agents) {
        const cJSON *agent = rfsm_json_get(member, "agent");
        bool writes = rfsm_json_true(member, "writes");
        RfsmProof proof = {0};
        if (!rfsm_proof_make(call, agent, writes, &proof, err))
            return RFSM_FAILED;
        all.read_only &= proof.read_only;
        all.policy_met &= proof.policy_met;
        if (rfsm_json_get(plan, "budget.cost") && !rfsm_json_true(agent, "priced") &&
            !rfsm_call_notice(call, err,
                              "The %s, %s, reports no cost, so the cost budget cannot hold it.",
                              writes ? "writer" : "reviewer", rfsm_json_text(agent, "name")))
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
