#include "states/agents/readiness.h"

#include <string.h>

#include "adapters/agents/agent.h"
#include "engine/base/file.h"
#include "states/agents/agent_sandbox.h"
#include "states/agents/step_agents.h"

/* Names only: the values hold keys. */
static cJSON *variables_inside(const RfsmSandbox *sandbox, const cJSON *agent, RfsmError **err)
{
    RfsmExec exec = {.argv = RFSM_STRINGS("/usr/bin/env", "-0"), .timeout_ms = 60 * 1000};
    g_auto(RfsmResult) result = {0};
    if (!rfsm_sandbox_run(sandbox, &exec, &result, err))
        return NULL;
    g_auto(GStrv) due = rfsm_talk_variables(agent);
    cJSON *seen = cJSON_CreateArray();
    for (size_t at = 0; at < result.out->len; at += strlen(result.out->str + at) + 1) {
        const char *entry = result.out->str + at;
        g_autofree char *name = g_strndup(entry, strcspn(entry, "="));
        if (g_strv_contains((const char *const *)due, name))
            rfsm_json_add_text(seen, name);
    }
    return seen;
}

static cJSON *examine_in(const char *folder, const cJSON *plan, const cJSON *agent, RfsmError **err)
{
    g_auto(RfsmAgentSandbox) sandboxed = {0};
    RfsmSandboxSpec spec = {.plan = plan, .role = RFSM_ROLE_REVIEWER};
    if (!rfsm_agent_sandbox_init(&sandboxed, &spec, agent, folder, err))
        return NULL;
    g_autofree char *version = rfsm_talk_version(sandboxed.talk, err);
    g_autofree char *login = version ? rfsm_talk_login(sandboxed.talk, err) : NULL;
    cJSON *passed = login ? variables_inside(sandboxed.sandbox, agent, err) : NULL;
    if (!passed)
        return NULL;
    g_autofree char *program = rfsm_agent_program(agent);
    cJSON *report = cJSON_CreateObject();
    rfsm_json_put_text(report, "program", program);
    rfsm_json_put_text(report, "version", version);
    rfsm_json_put_text(report, "login", login);
    rfsm_json_put(report, "passed", passed);
    return report;
}

cJSON *rfsm_readiness_examine(const cJSON *plan, const cJSON *agent, RfsmError **err)
{
    /* In the state folder, for it holds a copy of the login. */
    g_autofree char *unique = g_uuid_string_random();
    g_autofree char *folder = g_strdup_printf("%s/probes/%s", rfsm_state_folder(), unique);
    cJSON *report = examine_in(folder, plan, agent, err);
    rfsm_file_remove(folder, NULL);
    return report;
}

static bool check_agent(const cJSON *plan, const cJSON *agent, bool writes, GHashTable *examined,
                        RfsmError **err)
{
    if (writes && rfsm_role_is_on_target(plan, RFSM_ROLE_WRITER))
        return rfsm_talk_check_away(agent, err);
    g_autofree char *program = rfsm_talk_program(agent, err);
    g_autoptr(cJSON) servers =
        program ? rfsm_agent_mcp_servers(plan, agent, writes, NULL, err) : NULL;
    if (!servers)
        return false;
    if (!rfsm_talk_sign_in(agent) ||
        !g_hash_table_add(examined, (char *)rfsm_json_text(agent, "name")))
        return true;
    g_autoptr(cJSON) report = rfsm_readiness_examine(plan, agent, err);
    return report != NULL;
}

bool rfsm_readiness_check(const cJSON *plan, const RfsmAction *const *catalog, RfsmError **err)
{
    g_autoptr(RfsmWorkflow) workflow =
        rfsm_workflow_unseal(rfsm_json_get(plan, "workflow"), catalog, err);
    g_autoptr(cJSON) agents = workflow ? rfsm_step_agents(plan, workflow, err) : NULL;
    g_autoptr(GHashTable) examined = g_hash_table_new(g_str_hash, g_str_equal);
    RFSM_JSON_EACH (member, agents)
        if (!check_agent(plan, rfsm_json_get(member, "agent"), rfsm_json_true(member, "writes"),
                         examined, err))
            return false;
    return agents != NULL;
}
