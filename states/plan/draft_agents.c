#include "states/plan/draft.h"

#include "adapters/graph/graph.h"
#include "states/plan/fallbacks.h"
#include "states/record/cast.h"

/* All that is said of the writer or the reviewer, strongest first. */
typedef struct Role {
    const char *name, *flag;
    RfsmRoleChoice order, user;
    RfsmTexts wishes; /* the repository's */
    const RfsmBridgeRole *bridge;
} Role;

static const char *choose(RfsmDraft *draft, const Role *role, RfsmError **err)
{
    const char *named = rfsm_or(role->flag, rfsm_or(role->order.agent, role->user.agent));
    if (named)
        return named;
    RFSM_EACH (name, role->wishes)
        if (rfsm_agent_installed(name, draft->policy->agents))
            return name;
    if (RFSM_COUNT(role->wishes))
        RFSM_DRAFT_NOTICE(draft, "The repository prefers '%s' as %s, which you do not have.",
                          *role->wishes, role->name);
    return rfsm_agent_default(draft->policy->agents, draft->plan.writer, err);
}

/* Settings that were written for one agent say nothing about another. */
static void overlay(RfsmAgentSettings *settings, RfsmRoleChoice given, const char *name)
{
    if (!given.agent || g_str_equal(rfsm_agent_canonical(given.agent), rfsm_agent_canonical(name)))
        RFSM_OVERLAY(RfsmAgentSettings, settings, given.settings);
}

static void add_list(RfsmPool *pool, RfsmTexts *list, RfsmTexts own, RfsmTexts more)
{
    if (RFSM_COUNT(more))
        *list = rfsm_config_merge(pool, rfsm_config_merge(pool, *list, own), more);
}

/* Review Bridge's lists add to the user's own, and its model and effort give way to theirs. */
static bool add_bridge(RfsmDraft *draft, RfsmAgentSettings *settings, const RfsmAgent *agent,
                       const RfsmBridgeRole *bridge, RfsmError **err)
{
    if (RFSM_COUNT(bridge->deny_tools) && !g_str_equal(agent->provider, "claude"))
        return rfsm_fail(err, RFSM_ERROR_INVALID, "use --writer claude, or remove the setting",
                         ".review-bridge/policy.override.json: the writer '%s' cannot honour "
                         "'writer.disallowed_tools'",
                         agent->name);
    add_list(draft->pool, &settings->deny_tools, agent->deny_tools, bridge->deny_tools);
    add_list(draft->pool, &settings->mcp_allow, agent->mcp_allow, bridge->mcp_allow);
    const RfsmAgentSettings *level =
        RFSM_LOOKUP(bridge->levels, rfsm_or(draft->plan.order.priority, "medium"));
    if (level && rfsm_same(agent->provider, bridge->provider)) {
        settings->model = rfsm_or(agent->model, level->model);
        settings->effort = rfsm_or(agent->effort, level->effort);
    }
    return true;
}

static const RfsmAgent *resolve_role(RfsmDraft *draft, const Role *role, RfsmError **err)
{
    const char *name = choose(draft, role, err);
    if (!name)
        return NULL;
    const RfsmAgentSettings *const *agents = draft->policy->agents;
    RfsmAgentSettings settings = {0};
    overlay(&settings, role->user, name);
    overlay(&settings, role->order, name);
    const RfsmAgent *plain = rfsm_agent_resolve(draft->pool, name, agents, &settings, NULL, err);
    if (!plain || !add_bridge(draft, &settings, plain, role->bridge, err))
        return NULL;
    return rfsm_agent_resolve(draft->pool, name, agents, &settings, draft->plan.order.priority,
                              err);
}

/* Resolves each agent that a step of the role names. Sets *unnamed if some step names none. */
static bool put_named(RfsmDraft *draft, bool writes, bool *unnamed, RfsmError **err)
{
    RFSM_EACH (casting, rfsm_cast_role(draft->pool, draft->workflow, writes)) {
        const char *name = casting->agent;
        *unnamed = *unnamed || !name;
        if (!name || RFSM_LOOKUP(draft->plan.agents, name))
            continue;
        RfsmAgent *agent = rfsm_agent_resolve(draft->pool, name, draft->policy->agents, NULL,
                                              draft->plan.order.priority, err);
        if (!agent)
            return rfsm_error_prefix(err,
                                     "a `%s` step of the workflow: ", casting->step->action->name);
        agent->key = name;
        RFSM_APPEND(draft->pool, draft->plan.agents, agent);
    }
    return true;
}

static bool wants_graph(const RfsmAgent *agent)
{
    return agent && !g_str_equal(agent->provider, "command") && RFSM_OR(agent->graph, true);
}

bool rfsm_draft_agents(RfsmDraft *draft, RfsmError **err)
{
    RfsmPlan *plan = &draft->plan;
    const RfsmFront *front = &draft->parsed->front;
    const RfsmRules *rules = draft->rules;
    Role writer = {"writer",      draft->request->writer, front->writer, draft->policy->writer,
                   rules->writer, &rules->bridge_writer};
    Role reviewer = {"reviewer",      draft->request->reviewer,
                     front->reviewer, draft->policy->reviewer,
                     rules->reviewer, &rules->bridge_reviewer};
    bool writes = false, reviews = false;
    if (!put_named(draft, true, &writes, err) || !put_named(draft, false, &reviews, err) ||
        (writes && !(plan->writer = resolve_role(draft, &writer, err))) ||
        (reviews && !(plan->reviewer = resolve_role(draft, &reviewer, err))) ||
        !rfsm_fallbacks_seal(draft->pool, plan, draft->policy, err))
        return false;
    g_autofree char *ctags = rfsm_graph_find_ctags();
    if (!ctags && (wants_graph(plan->writer) || wants_graph(plan->reviewer)))
        RFSM_DRAFT_NOTICE(draft, "No project graph: universal-ctags is not installed.");
    return true;
}
