#include "states/agents/step_agents.h"

#include "adapters/agents/agent.h"
#include "states/record/traits.h"

cJSON *rfsm_step_agent(const cJSON *plan, const cJSON *params, bool writes, RfsmError **err)
{
    const char *name = rfsm_json_text(params, "agent"), *role = writes ? "writer" : "reviewer";
    const cJSON *sealed =
        name ? cJSON_GetObjectItemCaseSensitive(rfsm_json_get(plan, "agents"), name)
             : rfsm_json_get(plan, role);
    if (!sealed) {
        rfsm_fail(err, RFSM_ERROR_INTERNAL, NULL, "the plan has no agent for %s",
                  name ? name : role);
        return NULL;
    }
    return rfsm_agent_vary(sealed, rfsm_json_text(params, "model"),
                           rfsm_json_text(params, "effort"), err);
}

static bool is_listed(const cJSON *agents, const cJSON *member)
{
    RFSM_JSON_EACH (other, agents)
        if (cJSON_Compare(other, member, true))
            return true;
    return false;
}

cJSON *rfsm_step_agents(const cJSON *plan, const RfsmWorkflow *workflow, RfsmError **err)
{
    g_autoptr(cJSON) agents = cJSON_CreateArray();
    g_autoptr(GPtrArray) steps = rfsm_workflow_steps_of(workflow, RFSM_TRAIT_CALLS_WRITER);
    guint writers = steps->len;
    g_ptr_array_extend_and_steal(steps,
                                 rfsm_workflow_steps_of(workflow, RFSM_TRAIT_CALLS_REVIEWER));
    for (guint i = 0; i < steps->len; i++) {
        const RfsmStep *step = steps->pdata[i];
        cJSON *agent = rfsm_step_agent(plan, step->params, i < writers, err);
        if (!agent) {
            rfsm_error_prefix(err, "a `%s` step of the workflow: ", step->action->name);
            return NULL;
        }
        g_autoptr(cJSON) member = cJSON_CreateObject();
        rfsm_json_put(member, "agent", agent);
        rfsm_json_put_bool(member, "writes", i < writers);
        if (!is_listed(agents, member))
            cJSON_AddItemToArray(agents, g_steal_pointer(&member));
    }
    return g_steal_pointer(&agents);
}
