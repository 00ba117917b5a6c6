#include "states/agents/readiness.h"

#include <string.h>

#include "engine/base/file.h"
#include "states/agents/agent_sandbox.h"
#include "states/agents/step_agents.h"

/* Names only: the values hold keys. */
static RfsmTexts variables_inside(RfsmPool *pool, const RfsmSandbox *sandbox,
                                  const RfsmAgent *agent, RfsmError **err)
{
    RfsmExec exec = {.argv = RFSM_STRINGS("/usr/bin/env", "-0"), .timeout_ms = 60 * 1000};
    g_auto(RfsmResult) result = {0};
    if (!rfsm_sandbox_run(sandbox, &exec, &result, err))
        return NULL;
    g_auto(GStrv) due = rfsm_talk_variables(agent);
    RfsmTexts seen = RFSM_EMPTY;
    for (size_t at = 0; at < result.out->len; at += strlen(result.out->str + at) + 1) {
        const char *entry = result.out->str + at;
        g_autofree char *name = g_strndup(entry, strcspn(entry, "="));
        if (g_strv_contains((const char *const *)due, name))
            RFSM_APPEND(pool, seen, rfsm_pool_text(pool, g_steal_pointer(&name)));
    }
    return seen;
}

static RfsmReadiness *examine_in(RfsmPool *pool, const char *folder, const RfsmPlan *plan,
                                 const RfsmAgent *agent, RfsmError **err)
{
    g_auto(RfsmAgentSandbox) sandboxed = {0};
    RfsmSandboxSpec spec = {.plan = plan, .role = RFSM_ROLE_REVIEWER};
    if (!rfsm_agent_sandbox_init(&sandboxed, &spec, agent, folder, err))
        return NULL;
    RfsmReadiness found = {rfsm_pool_text(pool, rfsm_agent_program(agent)),
                           rfsm_pool_text(pool, rfsm_talk_version(sandboxed.talk, err))};
    found.login = found.version ? rfsm_pool_text(pool, rfsm_talk_login(sandboxed.talk, err)) : NULL;
    found.passed = found.login ? variables_inside(pool, sandboxed.sandbox, agent, err) : NULL;
    return found.passed ? RFSM_COPY(pool, RfsmReadiness, &found) : NULL;
}

RfsmReadiness *rfsm_readiness_examine(RfsmPool *pool, const RfsmPlan *plan, const RfsmAgent *agent,
                                      RfsmError **err)
{
    /* In the state folder, for it holds a copy of the login. */
    g_autofree char *unique = g_uuid_string_random();
    g_autofree char *folder = g_strdup_printf("%s/probes/%s", rfsm_state_folder(), unique);
    RfsmReadiness *report = examine_in(pool, folder, plan, agent, err);
    rfsm_file_remove(folder, NULL);
    return report;
}

static bool check_agent(RfsmPool *pool, const RfsmPlan *plan, const RfsmAgent *agent, bool writes,
                        GHashTable *examined, RfsmError **err)
{
    if (writes && rfsm_role_is_on_target(plan, RFSM_ROLE_WRITER))
        return rfsm_talk_check_away(agent, err);
    g_autofree char *program = rfsm_talk_program(agent, err);
    g_autoptr(cJSON) servers =
        program ? rfsm_agent_mcp_servers(plan, agent, writes, NULL, err) : NULL;
    if (!servers)
        return false;
    return !rfsm_talk_sign_in(agent) || !g_hash_table_add(examined, (char *)agent->name) ||
           rfsm_readiness_examine(pool, plan, agent, err);
}

bool rfsm_readiness_check(const RfsmPlan *plan, const RfsmAction *const *catalog, RfsmError **err)
{
    g_autoptr(RfsmWorkflow) workflow = rfsm_workflow_unseal(plan->workflow, catalog, err);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmStepAgent *const *agents =
        workflow ? rfsm_step_agents(pool, plan, workflow, err) : NULL;
    g_autoptr(GHashTable) examined = g_hash_table_new(g_str_hash, g_str_equal);
    RFSM_EACH (member, agents)
        if (!check_agent(pool, plan, member->agent, member->writes, examined, err))
            return false;
    return agents != NULL;
}
