#include "states/agents/readiness.h"

#include <string.h>

#include "engine/base/file.h"
#include "states/agents/agent_sandbox.h"
#include "states/agents/step_agents.h"

/* Names only: the values hold keys. */
static RfsmTexts variables_inside(RfsmPool *pool, const RfsmTalkPlace *post, RfsmError **err)
{
    RfsmExec exec = {.argv = RFSM_STRINGS("/usr/bin/env", "-0"), .timeout_ms = 60 * 1000};
    g_auto(RfsmResult) result = {0};
    if (!rfsm_sandbox_run(post->sandbox, &exec, &result, err))
        return NULL;
    RfsmTexts due = rfsm_talk_variables(pool, post->agent), seen = RFSM_EMPTY;
    for (size_t at = 0; at < result.out->len; at += strlen(result.out->str + at) + 1) {
        const char *entry = result.out->str + at;
        g_autofree char *name = g_strndup(entry, strcspn(entry, "="));
        if (rfsm_texts_have(due, name))
            RFSM_APPEND(pool, seen, rfsm_pool_text(pool, g_steal_pointer(&name)));
    }
    return seen;
}

static RfsmReadiness *examine_in(RfsmPool *pool, const char *folder, const RfsmPlan *plan,
                                 const RfsmAgent *agent, RfsmError **err)
{
    g_autoptr(RfsmPool) scratch = rfsm_pool_new();
    RfsmSandboxSpec spec = {.plan = plan, .role = RFSM_ROLE_REVIEWER};
    RfsmTalk *talk = rfsm_agent_sandbox_open(scratch, &spec, agent, folder, NULL, err);
    if (!talk)
        return NULL;
    RfsmReadiness found = {rfsm_pool_text(pool, rfsm_agent_program(agent)),
                           rfsm_pool_text(pool, rfsm_talk_version(talk, err))};
    found.login = found.version ? rfsm_pool_text(pool, rfsm_talk_login(talk, err)) : NULL;
    found.passed = found.login ? variables_inside(pool, &talk->place, err) : NULL;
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
    const RfsmProvider *provider = rfsm_provider_of(agent);
    if (writes && rfsm_role_is_on_target(plan, RFSM_ROLE_WRITER))
        return provider->travels ||
               rfsm_fail(err, RFSM_ERROR_USAGE,
                         "choose another writer, or give the target `hosts: tests`",
                         "agent '%s' cannot write on an SSH target", agent->name);
    g_autofree char *program = rfsm_talk_program(agent, err);
    g_autoptr(cJSON) servers =
        program ? rfsm_agent_mcp_servers(plan, agent, writes, NULL, err) : NULL;
    if (!servers)
        return false;
    return !provider->sign_in || !g_hash_table_add(examined, (char *)agent->name) ||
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
