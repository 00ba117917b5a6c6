#include "states/plan/draft.h"

#include "adapters/agents/agent.h"
#include "adapters/graph/graph.h"
#include "states/plan/config.h"
#include "states/record/traits.h"

/* A role is given as an agent's name, or as settings that may hold one. */
static const char *name_in(const cJSON *given)
{
    return cJSON_IsString(given) ? given->valuestring : rfsm_json_text(given, "agent");
}

static const char *priority_of(const RfsmDraft *draft)
{
    return rfsm_json_text(draft->plan, "order.priority");
}

static const char *preferred(RfsmDraft *draft, const char *role)
{
    const cJSON *wishes = rfsm_json_get(draft->rules, role);
    RFSM_JSON_EACH (name, wishes)
        if (rfsm_agent_installed(name->valuestring, rfsm_json_get(draft->policy, "agents")))
            return name->valuestring;
    if (rfsm_json_first(wishes))
        rfsm_config_notice(draft->plan, "The repository prefers '%s' as %s, which you do not have.",
                           wishes->child->valuestring, role);
    return NULL;
}

static const char *choose(RfsmDraft *draft, const char *role, const char *flag, RfsmError **err)
{
    const char *name = flag ? flag : name_in(rfsm_json_get(draft->front, role));
    name = name ? name : name_in(rfsm_json_get(draft->policy, role));
    name = name ? name : preferred(draft, role);
    return name ? name
                : rfsm_agent_default(rfsm_json_get(draft->policy, "agents"),
                                     rfsm_json_get(draft->plan, "writer"), err);
}

/* Settings that were written for one agent say nothing about another. */
static void overlay(cJSON *settings, const cJSON *given, const char *meant_for, const char *name)
{
    if (meant_for && !g_str_equal(rfsm_agent_canonical(meant_for), rfsm_agent_canonical(name)))
        return;
    RFSM_JSON_EACH (setting, given)
        if (setting->string && !cJSON_IsNull(setting) && !g_str_equal(setting->string, "agent"))
            rfsm_json_put_copy(settings, setting->string, setting);
}

/* Review Bridge's lists add to the user's own. */
static bool add_lists(cJSON *settings, const cJSON *agent, const cJSON *bridge, RfsmError **err)
{
    if (rfsm_json_count(bridge, "deny_tools") && !rfsm_json_is(agent, "provider", "claude"))
        return rfsm_fail(err, RFSM_ERROR_INVALID, "use --writer claude, or remove the setting",
                         ".review-bridge/policy.override.json: the writer '%s' cannot honour "
                         "'writer.disallowed_tools'",
                         rfsm_json_text(agent, "name"));
    for (const char *const *key = RFSM_STRINGS("deny_tools", "mcp_allow"); *key; key++) {
        if (!rfsm_json_count(bridge, *key))
            continue;
        rfsm_config_extend(settings, *key, rfsm_json_get(agent, *key));
        rfsm_config_extend(settings, *key, rfsm_json_get(bridge, *key));
    }
    return true;
}

static bool put_role(RfsmDraft *draft, const char *role, const char *flag, RfsmError **err)
{
    const char *name = choose(draft, role, flag, err);
    if (!name)
        return false;
    const cJSON *agents = rfsm_json_get(draft->policy, "agents");
    const cJSON *user = rfsm_json_get(draft->policy, role);
    const cJSON *order = rfsm_json_get(draft->front, role);
    const cJSON *bridge = rfsm_json_get(rfsm_json_get(draft->rules, "roles"), role);
    g_autoptr(cJSON) settings = cJSON_CreateObject();
    overlay(settings, user, name_in(user), name);
    overlay(settings, order, name_in(order), name);
    g_autoptr(cJSON) plain = rfsm_agent_resolve(name, agents, settings, NULL, err);
    if (!plain || !add_lists(settings, plain, bridge, err))
        return false;

    const char *level = priority_of(draft) ? priority_of(draft) : "medium";
    if (rfsm_json_is(plain, "provider", rfsm_json_text_or(bridge, "provider", "")))
        RFSM_JSON_EACH (setting, rfsm_json_get(rfsm_json_get(bridge, "priority"), level))
            if (!rfsm_json_get(plain, setting->string))
                rfsm_json_put_copy(settings, setting->string, setting);
    cJSON *agent = rfsm_agent_resolve(name, agents, settings, priority_of(draft), err);
    rfsm_json_put(draft->plan, role, agent);
    return agent != NULL;
}

/* Resolves each agent that a step with `trait` names. Sets *unnamed if some step names none. */
static bool put_named(RfsmDraft *draft, RfsmTrait trait, bool *unnamed, RfsmError **err)
{
    g_autoptr(GPtrArray) steps = rfsm_workflow_steps_of(draft->workflow, trait);
    for (guint i = 0; i < steps->len; i++) {
        const RfsmStep *step = steps->pdata[i];
        const char *name = rfsm_json_text(step->params, "agent");
        *unnamed = *unnamed || !name;
        if (!name)
            continue;
        cJSON *agent = rfsm_agent_resolve(name, rfsm_json_get(draft->policy, "agents"), NULL,
                                          priority_of(draft), err);
        if (!agent)
            return rfsm_error_prefix(err, "a `%s` step of the workflow: ", step->action->name);
        rfsm_json_put(rfsm_json_get(draft->plan, "agents"), name, agent);
    }
    return true;
}

static bool wants_graph(const cJSON *agent)
{
    return agent && !rfsm_json_is(agent, "provider", "command") &&
           !cJSON_IsFalse(rfsm_json_get(agent, "graph"));
}

bool rfsm_draft_agents(RfsmDraft *draft, RfsmError **err)
{
    cJSON *plan = draft->plan;
    rfsm_json_put(plan, "writer", NULL);
    rfsm_json_put(plan, "reviewer", NULL);
    rfsm_json_put(plan, "agents", cJSON_CreateObject());
    bool writer = false, reviewer = false;
    if (!put_named(draft, RFSM_TRAIT_CALLS_WRITER, &writer, err) ||
        !put_named(draft, RFSM_TRAIT_CALLS_REVIEWER, &reviewer, err) ||
        (writer && !put_role(draft, "writer", draft->request->writer, err)) ||
        (reviewer && !put_role(draft, "reviewer", draft->request->reviewer, err)))
        return false;
    g_autofree char *ctags = rfsm_graph_find_ctags();
    if (!ctags && (wants_graph(rfsm_json_get(plan, "writer")) ||
                   wants_graph(rfsm_json_get(plan, "reviewer"))))
        rfsm_config_notice(plan, "No project graph: universal-ctags is not installed.");
    return true;
}
