#include "adapters/agents/agent.h"

#include <string.h>

#include "adapters/agents/provider.h"
#include "engine/base/text.h"

static const RfsmProvider *const providers[] = {
    &rfsm_provider_claude,  &rfsm_provider_codex,   &rfsm_provider_codex_desktop,
    &rfsm_provider_copilot, &rfsm_provider_command,
};

const char *const rfsm_agent_names[] = {"claude", "codex", "copilot", "codex-desktop", NULL};

static const struct {
    const char *alias, *name;
} aliases[] = {{"codex-cli", "codex"}, {"copilot-cli", "copilot"}, {"claude-code", "claude"}};

#define TEXTS(name, doc)                                                                           \
    {                                                                                              \
        name, RFSM_TYPE_LIST, doc, .item = &rfsm_field_text                                        \
    }

const RfsmField rfsm_agent_fields[] = {
    {"provider", RFSM_TYPE_TEXT,
     "claude, codex, codex-desktop, copilot or command. A predefined agent has its own."},
    TEXTS("argv", "command: the program and its arguments."),
    {"program", RFSM_TYPE_TEXT, "The program to start, as a name on PATH or an absolute path."},
    TEXTS("args", "Arguments that go before rfsm's own, such as those that select a gateway."),
    TEXTS("pass_env", "Variables passed to this agent, beyond those it is known to need."),
    {"model", RFSM_TYPE_TEXT, "The model; by default the program's choice."},
    {"effort", RFSM_TYPE_TEXT, "The reasoning effort; by default from the order's priority."},
    {"unlisted_model", RFSM_TYPE_BOOL, "Codex: accept a model that its catalogue lacks."},
    {"sandbox", RFSM_TYPE_ENUM, "Codex: a writer's own sandbox, inside rfsm's.",
     .values = RFSM_STRINGS("workspace-write", "read-only", "danger-full-access")},
    {"network_access", RFSM_TYPE_BOOL, "Codex: let a writer's commands use the network."},
    {"approval_policy", RFSM_TYPE_ENUM,
     "codex-desktop: whether a writer may ask a person to let a command out of its own sandbox.",
     .values = RFSM_STRINGS("never", "on-request")},
    {"approval_timeout", RFSM_TYPE_DURATION, "codex-desktop: when silence becomes a denial (5m)."},
    TEXTS("allow_tools", "Copilot: what a writer may use, in place of write and shell."),
    TEXTS("deny_tools", "Claude Code, Copilot: tools that are refused."),
    {"builtin_mcps", RFSM_TYPE_BOOL, "Copilot: start its built-in MCP servers for a writer."},
    TEXTS("mcp_allow", "Names of MCP servers, your own or the base's, to pass to the agent."),
    {"graph", RFSM_TYPE_BOOL, "Offer the project graph (true)."},
    {0},
};

const RfsmField rfsm_agent_field = {
    .name = "agent",
    .type = RFSM_TYPE_OBJECT,
    .doc = "One agent's settings.",
    .fields = rfsm_agent_fields,
};

const char *rfsm_agent_canonical(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
        if (g_str_equal(name, aliases[i].alias))
            return aliases[i].name;
    return name;
}

const RfsmProvider *rfsm_provider_of(const cJSON *agent)
{
    const char *name = rfsm_agent_canonical(rfsm_json_text_or(agent, "provider", ""));
    for (size_t i = 0; i < G_N_ELEMENTS(providers); i++)
        if (g_str_equal(name, providers[i]->name))
            return providers[i];
    return NULL;
}

static const cJSON *find_entry(const cJSON *agents, const char *name)
{
    RFSM_JSON_EACH (entry, agents)
        if (g_str_equal(rfsm_agent_canonical(entry->string), name))
            return entry;
    return NULL;
}

static bool fail_unknown(const char *name, const cJSON *agents, RfsmError **err)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)rfsm_agent_names);
    RFSM_JSON_EACH (entry, agents)
        if (!g_strv_contains(rfsm_agent_names, entry->string))
            g_strv_builder_add(builder, entry->string);
    g_auto(GStrv) known = g_strv_builder_end(builder);
    g_autofree char *near = rfsm_text_suggest(name, (const char *const *)known);
    g_autofree char *hint =
        g_strdup_printf("%s (other agents are defined under `agents` in your own config)", near);
    return rfsm_fail(err, RFSM_ERROR_INVALID, hint, "there is no agent named '%s'", name);
}

static bool check_model(const cJSON *agent, const RfsmProvider *provider, RfsmError **err)
{
    const char *model = rfsm_json_text(agent, "model"), *effort = rfsm_json_text(agent, "effort");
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

static bool check_settings(const cJSON *agent, const RfsmProvider *provider, RfsmError **err)
{
    const char *const *common = RFSM_STRINGS("provider", "model", "effort", "pass_env");
    RFSM_JSON_EACH (setting, agent) {
        if (g_strv_contains(common, setting->string) ||
            g_strv_contains(provider->settings, setting->string))
            continue;
        g_autofree char *own = g_strjoinv(", ", (char **)provider->settings);
        rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "the %s provider cannot honour `%s`",
                  provider->name, setting->string);
        return rfsm_error_hint(err, "remove it; this provider takes model, effort, pass_env, %s",
                               own);
    }
    return check_model(agent, provider, err) && (!provider->check || provider->check(agent, err));
}

static void add_notices(cJSON *agent, const RfsmProvider *provider)
{
    cJSON *notices = rfsm_json_put(agent, "notices", cJSON_CreateArray());
    if (!provider->metered)
        rfsm_json_add_text(notices, "unmetered");
    if (rfsm_json_count(agent, "mcp_allow")) {
        g_auto(GStrv) servers = rfsm_json_to_strv(rfsm_json_get(agent, "mcp_allow"));
        g_autofree char *names = g_strjoinv(", ", servers);
        g_autofree char *notice = g_strdup_printf("unverified MCP servers: %s", names);
        rfsm_json_add_text(notices, notice);
    }
}

cJSON *rfsm_agent_resolve(const char *name, const cJSON *agents, const cJSON *overrides,
                          const char *priority, RfsmError **err)
{
    name = rfsm_agent_canonical(name);
    const cJSON *entry = find_entry(agents, name);
    bool predefined = g_strv_contains(rfsm_agent_names, name);
    if (!entry && !predefined) {
        fail_unknown(name, agents, err);
        return NULL;
    }
    g_autoptr(cJSON) agent = cJSON_CreateObject();
    if (predefined)
        rfsm_json_put_text(agent, "provider", name);
    const cJSON *layers[] = {entry, overrides};
    for (size_t i = 0; i < G_N_ELEMENTS(layers); i++)
        RFSM_JSON_EACH (setting, layers[i])
            if (!cJSON_IsNull(setting) && rfsm_fields_find(rfsm_agent_fields, setting->string))
                rfsm_json_put_copy(agent, setting->string, setting);

    const RfsmProvider *provider = rfsm_provider_of(agent);
    if (!provider) {
        rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "agent '%s' has no known `provider`", name);
        rfsm_error_hint(err, "%s", rfsm_fields_find(rfsm_agent_fields, "provider")->doc);
        return NULL;
    }
    if (!check_settings(agent, provider, err)) {
        rfsm_error_prefix(err, "agent '%s': ", name);
        return NULL;
    }
    if (!rfsm_json_text(agent, "model"))
        rfsm_json_put_text(agent, "model", NULL);
    if (!rfsm_json_text(agent, "effort"))
        rfsm_json_put_text(agent, "effort", g_strcmp0(priority, "urgent") ? priority : "high");
    rfsm_json_put_text(agent, "name", name);
    rfsm_json_put_text(agent, "provider", provider->name);
    rfsm_json_put_text(agent, "vendor", provider->vendor ? provider->vendor : name);
    rfsm_json_put_bool(agent, "metered", provider->metered);
    rfsm_json_put_bool(agent, "priced", provider->priced);
    add_notices(agent, provider);
    return g_steal_pointer(&agent);
}

cJSON *rfsm_agent_vary(const cJSON *agent, const char *model, const char *effort, RfsmError **err)
{
    g_autoptr(cJSON) varied = rfsm_json_copy(agent);
    if (model)
        rfsm_json_put_text(varied, "model", model);
    if (effort)
        rfsm_json_put_text(varied, "effort", effort);
    return check_model(varied, rfsm_provider_of(agent), err) ? g_steal_pointer(&varied) : NULL;
}

const char *rfsm_agent_program_name(const cJSON *agent)
{
    const char *first = cJSON_GetStringValue(rfsm_json_first(rfsm_json_get(agent, "argv")));
    return first ? first : rfsm_json_text_or(agent, "program", rfsm_provider_of(agent)->program);
}

char *rfsm_agent_expand(const char *word)
{
    return g_str_has_prefix(word, "~/") ? g_build_filename(g_get_home_dir(), word + 2, NULL)
                                        : g_strdup(word);
}

char *rfsm_agent_program(const cJSON *agent)
{
    g_autofree char *name = rfsm_agent_expand(rfsm_agent_program_name(agent));
    /* A relative path would let the repository at hand choose the program. */
    return strchr(name, '/') && !g_path_is_absolute(name) ? NULL : rfsm_process_find(name, NULL);
}

bool rfsm_agent_installed(const char *name, const cJSON *agents)
{
    g_autoptr(cJSON) agent = rfsm_agent_resolve(name, agents, NULL, NULL, NULL);
    g_autofree char *program = agent ? rfsm_agent_program(agent) : NULL;
    return program != NULL;
}

const char *rfsm_agent_default(const cJSON *agents, const cJSON *writer, RfsmError **err)
{
    for (const char *const *name = rfsm_agent_names; *name; name++) {
        /* A mistake in the user's settings must not pass for a missing program. */
        g_autoptr(cJSON) agent = rfsm_agent_resolve(*name, agents, NULL, NULL, err);
        if (!agent)
            return NULL;
        g_autofree char *program = rfsm_agent_program(agent);
        if (program && !rfsm_json_is(writer, "vendor", rfsm_json_text(agent, "vendor")))
            return *name;
    }
    if (writer)
        return rfsm_json_text(writer, "name");
    rfsm_fail(err, RFSM_ERROR_AGENT,
              "install Claude Code, Codex or Copilot CLI, or name your own agent as `writer` in "
              "your config; `rfsm demo` needs none",
              "no coding agent is installed: claude, codex and copilot are not on PATH");
    return NULL;
}
