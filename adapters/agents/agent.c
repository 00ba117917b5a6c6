#include "adapters/agents/agent.h"

#include <string.h>

#include "adapters/agents/provider.h"
#include "engine/base/text.h"

static const RfsmProvider *const providers[] = {
    &rfsm_provider_claude,  &rfsm_provider_codex,   &rfsm_provider_codex_desktop,
    &rfsm_provider_copilot, &rfsm_provider_command, &rfsm_provider_acp,
};

const char *const rfsm_agent_names[] = {"claude",   "codex",  "copilot", "codex-desktop",
                                        "opencode", "gemini", "qwen",    NULL};

static const struct {
    const char *alias, *name;
} aliases[] = {{"codex-cli", "codex"}, {"copilot-cli", "copilot"}, {"claude-code", "claude"}};

const RfsmField RFSM_TABLE(RfsmAgent)[] = {
    RFSM_KEY(RfsmAgent, name, TEXT, "Its name."),
    RFSM_KEY(RfsmAgent, vendor, TEXT, "Whose models it uses."),
    RFSM_KEY(RfsmAgent, metered, BOOL, "Whether it reports what it spends."),
    RFSM_KEY(RfsmAgent, priced, BOOL, "Whether that includes the cost."),
    RFSM_KEY(RfsmAgent, notices, TEXTS, "What the card must say about it."),
    /* RfsmAgentSettings begins here. */
    RFSM_OPTIONAL(
        RfsmAgent, provider, TEXT,
        "command, acp, or the name of a predefined agent, which has its own: claude, codex, "
        "codex-desktop, copilot, opencode, gemini or qwen."),
    RFSM_OPTIONAL(RfsmAgent, argv, TEXTS, "command, acp: the program and its arguments."),
    RFSM_OPTIONAL(RfsmAgent, program, TEXT,
                  "The program to start, as a name on PATH or an absolute path."),
    RFSM_OPTIONAL(RfsmAgent, args, TEXTS,
                  "Arguments that go before rfsm's own, such as those that select a gateway."),
    RFSM_OPTIONAL(RfsmAgent, pass_env, TEXTS,
                  "Variables passed to this agent, beyond those it is known to need."),
    RFSM_OPTIONAL(RfsmAgent, hosts, TEXTS,
                  "Hosts that this agent may reach, beyond those it is known to need."),
    RFSM_OPTIONAL(RfsmAgent, fallback, TEXTS,
                  "Agents that take over, in this order, when it cannot be used."),
    RFSM_NULLABLE(RfsmAgent, model, TEXT, "The model; by default the program's choice."),
    RFSM_NULLABLE(RfsmAgent, effort, TEXT,
                  "The reasoning effort; by default from the order's priority."),
    RFSM_OPTIONAL(RfsmAgent, unlisted_model, BOOL,
                  "Codex: accept a model that its catalogue lacks."),
    RFSM_OPTIONAL(RfsmAgent, sandbox,
                  ENUM(RFSM_STRINGS("workspace-write", "read-only", "danger-full-access")),
                  "Codex: a writer's own sandbox, inside rfsm's."),
    RFSM_OPTIONAL(RfsmAgent, network_access, BOOL,
                  "Codex: let a writer's commands use the network."),
    RFSM_OPTIONAL(RfsmAgent, approval_policy, ENUM(RFSM_STRINGS("never", "on-request")),
                  "codex-desktop: whether a writer may ask a person to let a command out of its "
                  "own sandbox. ACP agents: whether a person is asked about a writer's commands."),
    RFSM_OPTIONAL(RfsmAgent, approval_timeout, DURATION,
                  "codex-desktop, ACP agents: when silence becomes a denial (5m)."),
    RFSM_OPTIONAL(RfsmAgent, allow_tools, TEXTS,
                  "Copilot: what a writer may use, in place of write and shell."),
    RFSM_OPTIONAL(RfsmAgent, deny_tools, TEXTS, "Claude Code, Copilot: tools that are refused."),
    RFSM_OPTIONAL(RfsmAgent, builtin_mcps, BOOL,
                  "Copilot: start its built-in MCP servers for a writer."),
    RFSM_OPTIONAL(RfsmAgent, mcp_allow, TEXTS,
                  "Names of MCP servers, your own or the base's, to pass to the agent."),
    RFSM_OPTIONAL(RfsmAgent, graph, BOOL, "Offer the project graph (true)."),
    {0},
};

const char *rfsm_agent_canonical(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
        if (g_str_equal(name, aliases[i].alias))
            return aliases[i].name;
    return name;
}

const RfsmProvider *rfsm_provider_of(const RfsmAgent *agent)
{
    const char *name = rfsm_agent_canonical(rfsm_or(agent->provider, ""));
    for (size_t i = 0; i < G_N_ELEMENTS(providers); i++)
        if (g_str_equal(name, providers[i]->name))
            return providers[i];
    RFSM_EACH (provider, rfsm_providers_acp)
        if (g_str_equal(name, provider->name))
            return provider;
    return NULL;
}

const RfsmAgentSettings *rfsm_agent_entry(const RfsmAgentSettings *const *agents, const char *name)
{
    RFSM_EACH (entry, agents)
        if (g_str_equal(rfsm_agent_canonical(entry->key), name))
            return entry;
    return NULL;
}

static bool fail_unknown(RfsmPool *pool, const char *name, const RfsmAgentSettings *const *agents,
                         RfsmError **err)
{
    RfsmTexts known = rfsm_agent_names;
    RFSM_EACH (entry, agents)
        if (!g_strv_contains(rfsm_agent_names, entry->key))
            RFSM_APPEND(pool, known, entry->key);
    g_autofree char *near = rfsm_text_suggest(name, known);
    g_autofree char *hint =
        g_strdup_printf("%s (other agents are defined under `agents` in your own config)", near);
    return rfsm_fail(err, RFSM_ERROR_INVALID, hint, "there is no agent named '%s'", name);
}

static bool check_model(const RfsmAgent *agent, const RfsmProvider *provider, RfsmError **err)
{
    const char *model = agent->model, *effort = agent->effort;
    if (model && !g_regex_match_simple("^\\w[[:graph:]]*\\z", model, 0, 0))
        return rfsm_fail(err, RFSM_ERROR_INVALID, "give it as the agent's program spells it",
                         "'%s' is not the name of a model", model);
    if (effort && provider->efforts && !g_strv_contains(provider->efforts, effort)) {
        g_autofree char *hint = rfsm_text_suggest(effort, provider->efforts);
        return rfsm_fail(err, RFSM_ERROR_INVALID, hint, "%s has no effort '%s'", provider->name,
                         effort);
    }
    return true;
}

static bool check_settings(const RfsmAgent *agent, const RfsmProvider *provider, RfsmError **err)
{
    const char *const *common =
        RFSM_STRINGS("provider", "model", "effort", "pass_env", "hosts", "fallback");
    for (const RfsmField *setting = RFSM_TABLE(RfsmAgentSettings); setting->name; setting++) {
        if (!rfsm_table_has(setting, agent) || g_strv_contains(common, setting->name) ||
            g_strv_contains(provider->settings, setting->name))
            continue;
        g_autofree char *own = g_strjoinv(", ", (char **)provider->settings);
        rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "the %s provider cannot honour `%s`",
                  provider->name, setting->name);
        return rfsm_error_hint(
            err, "remove it; this provider takes model, effort, pass_env, hosts, fallback, %s",
            own);
    }
    return check_model(agent, provider, err) && (!provider->check || provider->check(agent, err));
}

static const RfsmProvider *find_provider(const RfsmAgent *agent, RfsmError **err)
{
    const RfsmProvider *provider = rfsm_provider_of(agent);
    if (!provider)
        rfsm_fail(err, RFSM_ERROR_INVALID, rfsm_fields_find(RFSM_TABLE(RfsmAgent), "provider")->doc,
                  "agent '%s' has no known `provider`", agent->name);
    return provider;
}

RfsmAgent *rfsm_agent_resolve(RfsmPool *pool, const char *name,
                              const RfsmAgentSettings *const *agents,
                              const RfsmAgentSettings *overrides, const char *priority,
                              RfsmError **err)
{
    name = rfsm_agent_canonical(name);
    const RfsmAgentSettings *entry = rfsm_agent_entry(agents, name);
    bool predefined = g_strv_contains(rfsm_agent_names, name);
    if (!entry && !predefined)
        return RFSM_NULL(fail_unknown(pool, name, agents, err));
    RfsmAgent *agent =
        RFSM_NEW(pool, RfsmAgent, .name = name, .provider = predefined ? name : NULL);
    RFSM_OVERLAY(RfsmAgentSettings, agent, entry);
    RFSM_OVERLAY(RfsmAgentSettings, agent, overrides);

    const RfsmProvider *provider = find_provider(agent, err);
    if (!provider)
        return NULL;
    if (!check_settings(agent, provider, err))
        return RFSM_NULL(rfsm_error_prefix(err, "agent '%s': ", name));
    agent->effort = rfsm_or(agent->effort, rfsm_same(priority, "urgent") ? "high" : priority);
    agent->provider = provider->name;
    agent->vendor = rfsm_or(provider->vendor, name);
    agent->metered = provider->metered;
    agent->priced = provider->priced;
    if (!provider->metered)
        RFSM_APPEND(pool, agent->notices, "unmetered");
    g_autofree char *servers = rfsm_texts_join(agent->mcp_allow, ", ");
    if (RFSM_COUNT(agent->mcp_allow))
        RFSM_APPEND(pool, agent->notices,
                    rfsm_pool_printf(pool, "unverified MCP servers: %s", servers));
    return agent;
}

RfsmAgent *rfsm_agent_vary(RfsmPool *pool, const RfsmAgent *agent, const char *model,
                           const char *effort, RfsmError **err)
{
    RfsmAgent *varied = RFSM_COPY(pool, RfsmAgent, agent);
    varied->model = rfsm_or(model, agent->model);
    varied->effort = rfsm_or(effort, agent->effort);
    const RfsmProvider *provider = find_provider(agent, err);
    return provider && check_settings(varied, provider, err) ? varied : NULL;
}

const char *rfsm_agent_program_name(const RfsmAgent *agent)
{
    return RFSM_COUNT(agent->argv) ? *agent->argv
                                   : rfsm_or(agent->program, rfsm_provider_of(agent)->program);
}

bool rfsm_agent_check_argv(const RfsmAgent *agent, RfsmError **err)
{
    return RFSM_COUNT(agent->argv) > 0 ||
           rfsm_fail(err, RFSM_ERROR_INVALID, "add `argv: [/path/to/program]`",
                     "the %s provider needs a program", agent->provider);
}

char *rfsm_agent_expand(const char *word)
{
    return g_str_has_prefix(word, "~/") ? g_build_filename(g_get_home_dir(), word + 2, NULL)
                                        : g_strdup(word);
}

char *rfsm_agent_program(const RfsmAgent *agent)
{
    g_autofree char *name = rfsm_agent_expand(rfsm_agent_program_name(agent));
    /* A relative path would let the repository at hand choose the program. */
    return strchr(name, '/') && !g_path_is_absolute(name) ? NULL : rfsm_process_find(name, NULL);
}

bool rfsm_agent_installed(const char *name, const RfsmAgentSettings *const *agents)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmAgent *agent = rfsm_agent_resolve(pool, name, agents, NULL, NULL, NULL);
    g_autofree char *program = agent ? rfsm_agent_program(agent) : NULL;
    return program != NULL;
}

const char *rfsm_agent_default(const RfsmAgentSettings *const *agents, const RfsmAgent *writer,
                               RfsmError **err)
{
    RFSM_EACH (name, rfsm_agent_names) {
        /* A mistake in the user's settings must not pass for a missing program. */
        g_autoptr(RfsmPool) pool = rfsm_pool_new();
        const RfsmAgent *agent = rfsm_agent_resolve(pool, name, agents, NULL, NULL, err);
        if (!agent)
            return NULL;
        g_autofree char *program = rfsm_agent_program(agent);
        /* Whose models an ACP agent uses is the user's affair, so it is no second vendor. */
        if (program && !(writer && (rfsm_provider_of(agent)->acp ||
                                    g_str_equal(writer->vendor, agent->vendor))))
            return name;
    }
    if (writer)
        return writer->name;
    return RFSM_NULL(rfsm_fail(
        err, RFSM_ERROR_AGENT,
        "install Claude Code, Codex or Copilot CLI, or name your own agent as `writer` in "
        "your config; `rfsm demo` needs none",
        "no coding agent is installed: claude, codex and copilot are not on PATH"));
}
