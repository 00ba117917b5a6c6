#include "states/agents/step_agents.h"

#include "states/record/cast.h"

static const RfsmAgent *find(RfsmPool *pool, const RfsmPlan *plan, const char *name,
                             const cJSON *params, bool writes, RfsmError **err)
{
    const char *role = writes ? "writer" : "reviewer";
    const RfsmAgent *sealed = name     ? RFSM_LOOKUP(plan->agents, name)
                              : writes ? plan->writer
                                       : plan->reviewer;
    if (!sealed)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_INTERNAL, NULL, "the plan has no agent for %s",
                                   name ? name : role));
    return rfsm_agent_vary(pool, sealed, rfsm_json_text(params, "model"),
                           rfsm_json_text(params, "effort"), err);
}

const RfsmAgent *rfsm_step_agent(RfsmPool *pool, const RfsmPlan *plan, const cJSON *params,
                                 bool writes, RfsmError **err)
{
    return find(pool, plan, rfsm_json_text(params, "agent"), params, writes, err);
}

static void add(RfsmPool *pool, const RfsmStepAgent *const **agents, RfsmStepAgent member)
{
    g_autoptr(cJSON) wanted = RFSM_WRITE(RfsmAgent, member.agent);
    RFSM_EACH (other, *agents) {
        g_autoptr(cJSON) json = RFSM_WRITE(RfsmAgent, other->agent);
        if (other->writes == member.writes && cJSON_Compare(json, wanted, true)) {
            ((RfsmStepAgent *)other)->spare &= member.spare;
            return;
        }
    }
    RFSM_APPEND(pool, *agents, RFSM_COPY(pool, RfsmStepAgent, &member));
}

const RfsmStepAgent *const *rfsm_step_agents(RfsmPool *pool, const RfsmPlan *plan,
                                             const RfsmWorkflow *workflow, RfsmError **err)
{
    const RfsmStepAgent *const *agents = RFSM_EMPTY;
    for (int writes = !rfsm_plan_is_recheck(plan); writes >= false; writes--) {
        RFSM_EACH (casting, rfsm_cast_role(pool, workflow, writes)) {
            const RfsmStep *step = casting->step;
            const RfsmAgent *agent = find(pool, plan, casting->agent, step->params, writes, err);
            if (!agent)
                return RFSM_NULL(
                    rfsm_error_prefix(err, "a `%s` step of the workflow: ", step->action->name));
            const RfsmAgent *const *lineup = rfsm_cast_lineup(pool, plan, agent);
            RFSM_EACH (member, lineup) {
                /* As any sealed agent, it is checked again. */
                if (!rfsm_agent_vary(pool, member, NULL, NULL, err))
                    return NULL;
                add(pool, &agents, (RfsmStepAgent){member, writes, lineup[1] != NULL});
            }
        }
    }
    return agents;
}
