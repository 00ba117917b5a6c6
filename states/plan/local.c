#include "states/plan/local.h"

#include <math.h>

#include "adapters/agents/agent.h"
#include "engine/prover/check.h"
#include "states/plan/config.h"
#include "states/plan/draft.h"
#include "states/plan/policy.h"

#define REPACK "put the same in your own policy, and pack again"

static bool check_budget(const cJSON *plan, const cJSON *policy, RfsmError **err)
{
    RFSM_JSON_EACH (ceiling, rfsm_json_get(policy, "budget")) {
        double most = rfsm_json_number(rfsm_json_get(plan, "budget"), ceiling->string, INFINITY);
        if (g_str_equal(ceiling->string, "test_timeout"))
            for (const char *const *key = RFSM_STRINGS("setup", "tests"); *key; key++)
                RFSM_JSON_EACH (command, rfsm_json_get(plan, *key))
                    most = fmax(most, rfsm_json_number(command, "timeout", INFINITY));
        if (most > ceiling->valuedouble)
            return rfsm_fail(err, RFSM_ERROR_REFUSED, REPACK,
                             "the plan's budget.%s is above this runner's ceiling",
                             ceiling->string);
    }
    return true;
}

static bool check_protected(const cJSON *plan, const cJSON *policy, RfsmError **err)
{
    g_auto(GStrv) sealed = rfsm_json_to_strv(rfsm_json_get(plan, "protected"));
    RFSM_JSON_EACH (glob, rfsm_json_get(policy, "protected"))
        if (!g_strv_contains((const char *const *)sealed, glob->valuestring))
            return rfsm_fail(err, RFSM_ERROR_REFUSED, REPACK,
                             "this runner protects '%s', and the plan does not", glob->valuestring);
    return true;
}

static RfsmWorkflow *under_floor(const cJSON *plan, const cJSON *policy, RfsmCatalog catalog,
                                 RfsmError **err)
{
    g_autoptr(RfsmWorkflow) workflow = rfsm_workflow_adopt(
        rfsm_json_get(plan, "workflow"), rfsm_json_get(policy, "floor"), catalog, err);
    return workflow && rfsm_check_require(workflow, err) ? g_steal_pointer(&workflow) : NULL;
}

/* The log will show the plan, so it must not claim a confinement that the run did not have. */
static bool check_confinement(const cJSON *plan, const cJSON *local, RfsmError **err)
{
    if (rfsm_json_true(plan, "sandbox.enabled") && !rfsm_json_true(local, "sandbox.enabled"))
        return rfsm_fail(err, RFSM_ERROR_REFUSED, "turn it on there, or pack with `sandbox: off`",
                         "the plan was approved with a sandbox, and this runner has turned it off");
    const char *image = rfsm_json_text(plan, "container.image");
    return !image || rfsm_json_is(local, "container.image", image) ||
           rfsm_fail(
               err, RFSM_ERROR_REFUSED, "name that image under `container` in the runner's policy",
               "the plan was approved with tests in %s, which this runner does not use", image);
}

static void lay_over(cJSON *settings, const cJSON *layer)
{
    RFSM_JSON_EACH (setting, cJSON_IsObject(layer) ? layer : NULL) {
        if (g_str_equal(setting->string, "deny_tools"))
            rfsm_config_extend(settings, setting->string, setting);
        else if (!g_strv_contains(RFSM_STRINGS("model", "effort"), setting->string))
            rfsm_json_put_copy(settings, setting->string, setting);
    }
}

static const cJSON *entry_of(const cJSON *policy, const char *name)
{
    RFSM_JSON_EACH (entry, rfsm_json_get(policy, "agents"))
        if (g_str_equal(rfsm_agent_canonical(entry->string), name))
            return entry;
    return NULL;
}

/* The model and effort stay as approved; all else that the policy says of the agent binds. A plan
 * never brings a program: even in the sandbox, the files that its arguments name would show. */
static cJSON *localise_agent(const cJSON *approved, const cJSON *policy, const char *role,
                             RfsmError **err)
{
    const char *name = rfsm_json_text_or(approved, "name", "");
    g_autoptr(cJSON) settings = rfsm_json_copy(approved);
    for (const char *const *key =
             RFSM_STRINGS("provider", "argv", "program", "args", "pass_env", "mcp_allow");
         *key; key++)
        cJSON_DeleteItemFromObjectCaseSensitive(settings, *key);
    lay_over(settings, entry_of(policy, name));
    const cJSON *in_role = role ? rfsm_json_get(policy, role) : NULL;
    if (g_str_equal(rfsm_agent_canonical(rfsm_json_text_or(in_role, "agent", name)), name))
        lay_over(settings, in_role);

    g_autoptr(cJSON) agent =
        rfsm_agent_resolve(name, rfsm_json_get(policy, "agents"), settings, NULL, err);
    if (agent && !rfsm_json_is(approved, "provider", rfsm_json_text(agent, "provider"))) {
        rfsm_fail(err, RFSM_ERROR_REFUSED, "give the agent that provider, or start a new run",
                  "the agent '%s' is %s here, and was approved as %s", name,
                  rfsm_json_text(agent, "provider"),
                  rfsm_json_text_or(approved, "provider", "none"));
        return NULL;
    }
    return g_steal_pointer(&agent);
}

typedef cJSON *Resolver(const cJSON *approved, const cJSON *policy, const char *role,
                        RfsmError **err);

/* A copy of `plan` in which all that only the user can say is as `policy` has it. */
static cJSON *rebind(const cJSON *plan, const cJSON *policy, Resolver *resolve, RfsmError **err)
{
    g_autoptr(cJSON) bound = rfsm_json_copy(plan);
    rfsm_config_extend(bound, "instructions", rfsm_json_get(policy, "instructions"));
    rfsm_draft_machine(bound, policy);
    for (const char *const *role = RFSM_STRINGS("writer", "reviewer"); *role; role++) {
        const cJSON *approved = rfsm_json_get(plan, *role);
        cJSON *agent = approved ? resolve(approved, policy, *role, err) : NULL;
        if (approved && !agent)
            return NULL;
        rfsm_json_put(bound, *role, agent);
    }
    cJSON *agents = rfsm_json_put(bound, "agents", cJSON_CreateObject());
    RFSM_JSON_EACH (approved, rfsm_json_get(plan, "agents")) {
        cJSON *agent = resolve(approved, policy, NULL, err);
        if (!agent)
            return NULL;
        rfsm_json_put(agents, approved->string, agent);
    }
    return g_steal_pointer(&bound);
}

cJSON *rfsm_plan_localise(const cJSON *plan, const RfsmProject *project, RfsmCatalog catalog,
                          RfsmError **err)
{
    g_autoptr(cJSON) policy = rfsm_policy_load(err);
    if (!policy || !check_budget(plan, policy, err) || !check_protected(plan, policy, err))
        return NULL;
    g_autoptr(RfsmWorkflow) workflow = under_floor(plan, policy, catalog, err);
    g_autoptr(cJSON) local = workflow ? rebind(plan, policy, localise_agent, err) : NULL;
    if (!local) {
        rfsm_error_prefix(err, workflow ? "on this runner, " : "under this runner's floor, ");
        return NULL;
    }
    cJSON *place = rfsm_json_put(local, "project", cJSON_CreateObject());
    rfsm_json_put_text(place, "root", project->root);
    rfsm_json_put_text(place, "folder", rfsm_json_text_or(plan, "project.folder", ""));
    rfsm_json_put_bool(place, "git", project->git);
    return check_confinement(plan, local, err) ? g_steal_pointer(&local) : NULL;
}

/* Keeps what an order or a repository can have said. The rest was an older policy's. */
static cJSON *renew_agent(const cJSON *earlier, const cJSON *policy, const char *role,
                          RfsmError **err)
{
    g_autoptr(cJSON) kept = cJSON_CreateObject();
    for (const char *const *key = RFSM_STRINGS("name", "provider", "model", "effort", "deny_tools");
         *key; key++)
        if (rfsm_json_get(earlier, *key))
            rfsm_json_put_copy(kept, *key, rfsm_json_get(earlier, *key));
    return localise_agent(kept, policy, role, err);
}

static void hold_to(cJSON *object, const char *key, const cJSON *ceiling)
{
    if (ceiling && rfsm_json_number(object, key, INFINITY) > ceiling->valuedouble)
        rfsm_json_put_copy(object, key, ceiling);
}

static void tighten(cJSON *plan, const cJSON *policy)
{
    RFSM_JSON_EACH (ceiling, rfsm_json_get(policy, "budget"))
        hold_to(rfsm_json_get(plan, "budget"), ceiling->string, ceiling);
    for (const char *const *key = RFSM_STRINGS("setup", "tests"); *key; key++) {
        cJSON *command = NULL;
        cJSON_ArrayForEach (command, rfsm_json_get(plan, *key))
            hold_to(command, "timeout", rfsm_json_get(policy, "budget.test_timeout"));
    }
    /* The defaults come last again, where no `!` can take them back. */
    g_autoptr(cJSON) defaults = rfsm_config_table("defaults");
    rfsm_config_extend(plan, "protected", rfsm_json_get(policy, "protected"));
    rfsm_config_extend(plan, "protected", rfsm_json_get(defaults, "protected"));
}

static bool renew_target(cJSON *plan, const cJSON *policy, RfsmError **err)
{
    g_autofree char *name = g_strdup(rfsm_json_text(plan, "target.name"));
    if (!name)
        return true;
    const cJSON *target = cJSON_GetObjectItemCaseSensitive(rfsm_json_get(policy, "targets"), name);
    if (!target)
        return rfsm_fail(err, RFSM_ERROR_REFUSED, "put it back, or start a new run",
                         "your policy no longer has the target '%s'", name);
    rfsm_json_put_text(rfsm_json_put(plan, "target", rfsm_json_copy(target)), "name", name);
    return true;
}

cJSON *rfsm_plan_renew(const cJSON *plan, RfsmCatalog catalog, RfsmError **err)
{
    g_autoptr(cJSON) policy = rfsm_policy_load(err);
    g_autoptr(RfsmWorkflow) workflow = policy ? under_floor(plan, policy, catalog, err) : NULL;
    g_autoptr(cJSON) renewed = workflow ? rebind(plan, policy, renew_agent, err) : NULL;
    if (!renewed || !renew_target(renewed, policy, err))
        return NULL;
    rfsm_json_put_copy(renewed, "workflow", rfsm_workflow_sealed(workflow));
    tighten(renewed, policy);
    return rfsm_draft_check_secrets(renewed, err) ? g_steal_pointer(&renewed) : NULL;
}
