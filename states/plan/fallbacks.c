#include "states/plan/fallbacks.h"

/* A tool that the role or the repository denies to `agent`, and that `fallback` would have. */
static const char *find_loophole(const RfsmAgent *agent, const RfsmAgent *fallback,
                                 const RfsmPolicy *policy)
{
    const RfsmAgentSettings *own = rfsm_agent_entry(policy->agents, agent->name);
    RFSM_EACH (tool, agent->deny_tools)
        if (!(own && rfsm_texts_have(own->deny_tools, tool)) &&
            !rfsm_texts_have(fallback->deny_tools, tool))
            return tool;
    return NULL;
}

/* Leaves in the agent's list each that can serve, once and by its canonical name. */
static bool seal_list(RfsmPool *pool, RfsmPlan *plan, const RfsmPolicy *policy, RfsmAgent *agent,
                      RfsmError **err)
{
    RfsmTexts names = NULL;
    RFSM_EACH (name, agent ? agent->fallback : NULL) {
        RfsmAgent *fallback =
            rfsm_agent_resolve(pool, name, policy->agents, NULL, plan->order.priority, err);
        if (!fallback)
            return rfsm_error_prefix(err, "the `fallback` of agent '%s': ", agent->name);
        if (g_str_equal(fallback->name, agent->name) || rfsm_texts_have(names, fallback->name))
            continue;
        const char *tool = find_loophole(agent, fallback, policy);
        if (tool) {
            const char *notice = rfsm_pool_printf(
                pool, "%s will not take over from %s: it is not denied the tool %s.",
                fallback->name, agent->name, tool);
            if (!rfsm_texts_have(plan->notices, notice))
                RFSM_APPEND(pool, plan->notices, notice);
            continue;
        }
        fallback->key = fallback->name;
        fallback->fallback = NULL;
        RFSM_APPEND(pool, names, fallback->name);
        if (!RFSM_LOOKUP(plan->fallbacks, fallback->name))
            RFSM_APPEND(pool, plan->fallbacks, fallback);
    }
    if (agent)
        agent->fallback = names;
    return true;
}

bool rfsm_fallbacks_seal(RfsmPool *pool, RfsmPlan *plan, const RfsmPolicy *policy, RfsmError **err)
{
    plan->fallbacks = NULL;
    if (!seal_list(pool, plan, policy, (RfsmAgent *)plan->writer, err) ||
        !seal_list(pool, plan, policy, (RfsmAgent *)plan->reviewer, err))
        return false;
    RFSM_EACH (agent, plan->agents)
        if (!seal_list(pool, plan, policy, (RfsmAgent *)agent, err))
            return false;
    return true;
}

bool rfsm_fallbacks_check(const RfsmPlan *plan, const RfsmAgent *agent, RfsmRoleChoice role,
                          RfsmError **err)
{
    RFSM_EACH (name, agent && role.settings ? agent->fallback : NULL) {
        const RfsmAgent *fallback = RFSM_LOOKUP(plan->fallbacks, name);
        RFSM_EACH (tool, fallback ? role.settings->deny_tools : NULL)
            if (rfsm_texts_have(agent->deny_tools, tool) &&
                !rfsm_texts_have(fallback->deny_tools, tool))
                return rfsm_fail(err, RFSM_ERROR_REFUSED, "deny it that too, or pack without it",
                                 "the fallback '%s' is not denied the tool %s", name, tool);
    }
    return true;
}
