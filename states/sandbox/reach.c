#include "states/sandbox/reach.h"

#include "adapters/network/gateway.h"
#include "engine/base/file.h"
#include "states/plan/policy.h"
#include "states/sandbox/managers.h"
#include "states/sandbox/registry_hosts.h"

enum { ADVISED_HOSTS = 6 };

static void connect_sandbox(RfsmSandbox *sandbox, bool wanted, bool filtered)
{
    bool given = (wanted && !sandbox->offline) || !sandbox->inner->isolates;
    sandbox->passage = given && filtered && sandbox->kind->filters
                           ? RFSM_NEW(sandbox->pool, RfsmPassage, sandbox->pool)
                           : NULL;
    sandbox->network = given && !sandbox->passage;
    RFSM_EACH (name, rfsm_proxy_variables) {
        rfsm_sandbox_setenv(sandbox, name, NULL);
        if (given)
            rfsm_sandbox_pass(sandbox, name);
    }
    /* Or npx retries for over a minute. */
    rfsm_sandbox_setenv(sandbox, "npm_config_offline", given ? NULL : "true");
}

void rfsm_reach_test(RfsmSandbox *sandbox, const RfsmPlanCommand *command)
{
    bool whole = command && RFSM_OR(command->network, false);
    connect_sandbox(sandbox, whole || (command && command->hosts && sandbox->kind->filters),
                    !whole);
    if (!sandbox->passage || !command)
        return;
    sandbox->passage->named = command->hosts;
    rfsm_registry_hosts_add(sandbox->passage, (RfsmTexts)sandbox->env, false);
}

static const char *learned_folder(RfsmPool *pool, const RfsmPlan *plan)
{
    return rfsm_pool_printf(pool, "%s/hosts", rfsm_pool_text(pool, rfsm_cache_folder(plan)));
}

/* The policy counts as it is now, too, so that a run which waits for a host can go on. */
static RfsmPassage *connect_worker(RfsmSandbox *sandbox, const RfsmPlan *plan,
                                   const RfsmPolicy **policy)
{
    RfsmPool *pool = sandbox->pool;
    connect_sandbox(sandbox, true, !plan->sandbox.open);
    RfsmPassage *passage = sandbox->passage;
    if (!passage)
        return NULL;
    *policy = rfsm_policy_load(pool, NULL);
    RFSM_EXTEND(pool, passage->named, plan->sandbox.hosts);
    RFSM_EXTEND(pool, passage->named, *policy ? (*policy)->sandbox.hosts : NULL);
    RFSM_EXTEND(pool, passage->named, plan->hosts);
    rfsm_registry_hosts_add(passage, (RfsmTexts)sandbox->env, true);
    RFSM_EXTEND(pool, passage->public, rfsm_file_list(pool, learned_folder(pool, plan)));
    rfsm_managers_offer(passage, plan, "");
    return passage;
}

static bool is_of_base(const RfsmSandboxSpec *spec)
{
    return spec->on_base || spec->credentials;
}

void rfsm_reach_setup(RfsmSandbox *sandbox, const RfsmSandboxSpec *spec,
                      const RfsmPlanCommand *command)
{
    const RfsmPolicy *policy = NULL;
    RfsmPassage *passage = connect_worker(sandbox, spec->plan, &policy);
    if (!passage)
        return;
    RFSM_EXTEND(sandbox->pool, passage->named, command->hosts);
    if (is_of_base(spec))
        RFSM_APPEND(sandbox->pool, passage->public, "*");
}

void rfsm_reach_agent(RfsmSandbox *sandbox, const RfsmSandboxSpec *spec, const RfsmAgent *agent)
{
    const RfsmPolicy *policy = NULL;
    RfsmPassage *passage = connect_worker(sandbox, spec->plan, &policy);
    if (!passage)
        return;
    const RfsmAgentSettings *entry = policy ? rfsm_agent_entry(policy->agents, agent->name) : NULL;
    RFSM_EXTEND(sandbox->pool, passage->named, agent->hosts);
    RFSM_EXTEND(sandbox->pool, passage->named, entry ? entry->hosts : NULL);
    RFSM_EACH (command, spec->plan->setup)
        RFSM_EXTEND(sandbox->pool, passage->named, command->hosts);
}

void rfsm_reach_learn(const RfsmSandbox *sandbox, const RfsmSandboxSpec *spec)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    if (sandbox->passage && is_of_base(spec) && sandbox->passage->contacts.reached)
        rfsm_managers_keep(learned_folder(pool, spec->plan), sandbox->passage->contacts.reached);
}

const char *rfsm_reach_advise(RfsmPool *pool, const RfsmContacts *contacts, const char *agent,
                              bool test)
{
    size_t count = contacts ? RFSM_COUNT(contacts->refused) : 0;
    if (!count)
        return NULL;
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < MIN(count, ADVISED_HOSTS); i++)
        g_string_append_printf(list, "%s\"%s\"", i ? ", " : "", contacts->refused[i]);
    g_autofree char *name = agent ? rfsm_config_quote(agent) : NULL;
    const char *hosts = rfsm_pool_printf(pool, "hosts: [%s]", list->str);
    const char *how =
        test    ? rfsm_pool_printf(pool, "give the command `%s` in .rfsm/config.yaml", hosts)
        : agent ? rfsm_pool_printf(pool, "add `agents: {%s: {%s}}` to your own rfsm config.yaml",
                                   name, hosts)
                : rfsm_pool_printf(pool, "add `sandbox: {%s}` to your own rfsm config.yaml", hosts);
    return count == 1
               ? rfsm_pool_printf(pool, "the sandbox refused a host; if you trust it, %s", how)
               : rfsm_pool_printf(pool,
                                  "the sandbox refused %zu hosts; for those that you trust, %s",
                                  count, how);
}
