#include "states/agents/probe.h"
#include "states/agents/step_agents.h"
#include "states/record/trail.h"

/* A spare agent that is out of reach is passed over: it is probed before any call in any case. But
 * someone of the role must have been. */
static bool probe_role(RfsmCall *call, const RfsmStepAgent *const *agents, bool writes,
                       RfsmProbe *all, RfsmError **err)
{
    g_autoptr(RfsmError) first = NULL;
    bool probed = false;
    RFSM_EACH (member, agents) {
        if (member->writes != writes)
            continue;
        RfsmProbe probe = {0};
        g_autoptr(RfsmError) cause = NULL;
        if (rfsm_probe_agent(call, member->agent, writes, &probe, &cause)) {
            probed = true;
            all->read_only &= probe.read_only;
            all->policy_met &= probe.policy_met;
        } else if (member->spare && probe.unreachable) {
            rfsm_error_pass(&first, &cause);
        } else {
            return rfsm_error_pass(err, &cause);
        }
    }
    return probed || !first || rfsm_error_pass(err, &first);
}

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    const RfsmStepAgent *const *agents = rfsm_step_agents(
        rfsm_call_pool(call), plan, rfsm_call_record(call)->history->workflow, err);
    RfsmProbe all = {true, true};
    if (!agents || !probe_role(call, agents, true, &all, err) ||
        !probe_role(call, agents, false, &all, err))
        return RFSM_FAILED;
    RFSM_EACH (member, agents) {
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

/* A pass that still holds leaves no note, so notes can only say no. Those from before a resume have
 * been made again. */
static void derive(const RfsmTrail *trail, cJSON *facts)
{
    int64_t since = trail->before;
    while (since > 0 && trail->history->events[since - 1]->type != RFSM_EVENT_RESUMED)
        since--;
    RFSM_EACH (note, trail->notes) {
        const RfsmProbeNote *probe = note->seq > since ? RFSM_NOTE_AS(RfsmProbeNote, note) : NULL;
        if (probe && probe->role == RFSM_AGENT_REVIEWER && !probe->read_only)
            rfsm_json_put_bool(facts, "read_only", false);
        if (probe && !probe->policy_met)
            rfsm_json_put_bool(facts, "policy_met", false);
    }
}

const RfsmAction rfsm_action_probe = {
    .name = "probe",
    .summary = "Prove each reviewer read-only, and each agent's policy satisfiable.",
    .prefix = "probe",
    .facts = RFSM_FIELDS({"read_only", RFSM_TYPE_BOOL, "No reviewer can write in the checkout."},
                         {"policy_met", RFSM_TYPE_BOOL, "Each agent can work as its policy says."}),
    .run = run,
    .derive = derive,
};
