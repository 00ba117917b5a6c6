#include "adapters/agents/codex.h"

#include <string.h>

#include "adapters/network/gateway.h"
#include "adapters/secrets/secrets.h"
#include "engine/base/glob.h"

RfsmCodexPolicy rfsm_codex_policy(const RfsmTalk *talk)
{
    /* Nothing that is set for a writer loosens a reviewer. */
    const RfsmAgent *agent = talk->place.agent;
    const char *sandbox =
        talk->place.writes ? rfsm_or(agent->sandbox, "workspace-write") : "read-only";
    return (RfsmCodexPolicy){
        .model = agent->model,
        .effort = agent->effort,
        .sandbox = sandbox,
        .approval = rfsm_or(talk->place.writes ? agent->approval_policy : NULL, "never"),
        .network =
            g_str_equal(sandbox, "danger-full-access") ||
            (g_str_equal(sandbox, "workspace-write") && RFSM_OR(agent->network_access, false)),
    };
}

/* TOML's inline values differ from JSON's only in how a table is written. */
static void append_toml(GString *toml, const cJSON *value)
{
    if (!cJSON_IsObject(value)) {
        g_autofree char *text = rfsm_json_canonical(value);
        g_string_append(toml, text);
        return;
    }
    g_string_append_c(toml, '{');
    RFSM_JSON_EACH (item, value) {
        g_autoptr(cJSON) key = cJSON_CreateString(item->string);
        append_toml(toml, key);
        g_string_append_c(toml, '=');
        append_toml(toml, item);
        g_string_append(toml, item->next ? "," : "");
    }
    g_string_append_c(toml, '}');
}

/* Takes `value`. */
static void add_config(GStrvBuilder *argv, const char *key, cJSON *value)
{
    g_autoptr(GString) word = g_string_new(key);
    append_toml(g_string_append_c(word, '='), value);
    g_strv_builder_add_many(argv, "-c", word->str, NULL);
    cJSON_Delete(value);
}

static void add_setting(GStrvBuilder *argv, RfsmTalk *talk, const char *setting, const char *key,
                        const char *value)
{
    if (value)
        add_config(argv, key, cJSON_CreateString(value));
    rfsm_talk_claim(talk, setting, value, RFSM_ENCODED);
}

/* Patterns for its login and its gateway's key. What it starts gets all the sandbox's others. */
static RfsmTexts own_variables(const RfsmTalk *talk)
{
    RfsmTexts names = NULL;
    RFSM_EXTEND(talk->pool, names, RFSM_STRINGS("CODEX_API_KEY", "OPENAI_*"));
    RFSM_EACH (name, talk->place.agent->pass_env) {
        g_autofree char *quoted = g_regex_escape_string(name, -1);
        if (rfsm_talk_meets(talk, rfsm_pool_printf(talk->pool, "=\\h*[\"']?%s\\b", quoted)))
            RFSM_APPEND(talk->pool, names, name);
    }
    return names;
}

/* An MCP server gets only a few variables, unless more are named. */
static void name_variables(const RfsmTalk *talk, cJSON *server)
{
    cJSON *names = rfsm_json_get(server, "env_vars");
    if (!cJSON_IsArray(names))
        names = rfsm_json_put(server, "env_vars", cJSON_CreateArray());
    RFSM_EACH (name, rfsm_proxy_variables)
        rfsm_json_add_text(names, name);
    RfsmTexts own = own_variables(talk);
    RFSM_EACH (entry, (RfsmTexts)talk->place.sandbox->env) {
        g_autofree char *name = g_strndup(entry, strcspn(entry, "="));
        if (!rfsm_glob_match_list(own, name))
            rfsm_json_add_text(names, name);
    }
}

GStrvBuilder *rfsm_codex_argv(RfsmTalk *talk, const char *subcommand)
{
    const RfsmSandbox *sandbox = talk->place.sandbox;
    RfsmCodexPolicy policy = rfsm_codex_policy(talk);
    GStrvBuilder *argv = rfsm_talk_argv(talk);
    g_strv_builder_add_many(argv, subcommand, "--disable", "apps", "--disable", "plugins",
                            "--disable", "hooks", "--disable", "unbounded_connection_retries", "-c",
                            "web_search=\"disabled\"", "-c", "agents.enabled=false", "-c",
                            "shell_environment_policy.inherit=\"all\"", "-c",
                            "shell_environment_policy.ignore_default_excludes=true", "-c",
                            "project_doc_max_bytes=0", NULL);
    add_config(argv, "shell_environment_policy.exclude", rfsm_json_from_strv(own_variables(talk)));
    add_setting(argv, talk, "model", "model", policy.model);
    add_setting(argv, talk, "effort", "model_reasoning_effort", policy.effort);
    add_setting(argv, talk, "sandbox", "sandbox_mode", policy.sandbox);
    add_setting(argv, talk, "approval_policy", "approval_policy", policy.approval);
    add_config(argv, "sandbox_workspace_write.network_access", cJSON_CreateBool(policy.network));
    rfsm_talk_claim(talk, "network_access", policy.network ? "true" : "false", RFSM_ENCODED);
    /* Compilers keep their caches in the home, which is private only in a sandbox. */
    if (talk->place.writes && sandbox->kind->mounts)
        add_config(argv, "sandbox_workspace_write.writable_roots",
                   rfsm_json_from_strv(RFSM_STRINGS(rfsm_sandbox_getenv(sandbox, "HOME"))));

    /* A trusted project's own config, rules and MCP servers would be loaded. */
    cJSON *projects = cJSON_CreateObject();
    rfsm_json_put_text(rfsm_json_put(projects, sandbox->root ? sandbox->root : sandbox->folder,
                                     cJSON_CreateObject()),
                       "trust_level", "untrusted");
    add_config(argv, "projects", projects);
    return argv;
}

/* Servers go in a file: their settings can hold keys, and arguments are there for all to read. */
bool rfsm_codex_furnish(RfsmTalk *talk, RfsmError **err)
{
    g_autoptr(cJSON) servers = cJSON_CreateObject();
    RFSM_JSON_EACH (given, talk->place.servers) {
        cJSON *server = rfsm_json_put(servers, given->string, cJSON_CreateObject());
        RFSM_EACH (key, RFSM_STRINGS("command", "args", "env", "env_vars", "cwd", "url",
                                     "bearer_token_env_var", "http_headers"))
            if (rfsm_json_first(rfsm_json_get(given, key)) || rfsm_json_text(given, key))
                rfsm_json_put_copy(server, key, rfsm_json_get(given, key));
        if (rfsm_json_get(given, "headers"))
            rfsm_json_put_copy(server, "http_headers", rfsm_json_get(given, "headers"));
        if (rfsm_json_text(server, "command"))
            name_variables(talk, server);
        rfsm_json_put_int(server, "tool_timeout_sec", RFSM_TOOL_TIMEOUT_MS / 1000);
        if (talk->place.writes)
            rfsm_json_put_text(server, "default_tools_approval_mode", "approve");
    }
    g_autoptr(GString) toml = g_string_new("mcp_servers=");
    append_toml(toml, servers);
    return rfsm_talk_put(talk, "config.toml", toml->str, err);
}

/* Only the program can read its config, and it must be the user's own, so this runs outside. */
cJSON *rfsm_codex_servers(const RfsmAgent *agent, RfsmError **err)
{
    g_autofree char *program = rfsm_agent_program(agent);
    g_auto(GStrv) env = g_get_environ();
    RfsmExec exec = {
        .argv = RFSM_STRINGS(program ? program : "codex", "mcp", "list", "--json"),
        .env = (const char *const *)env,
        .folder = "/",
        .timeout_ms = 60 * 1000,
    };
    g_auto(RfsmResult) result = {0};
    if (!rfsm_process_run(&exec, &result, err))
        return NULL;
    g_autoptr(cJSON) list = rfsm_json_parse(result.out->str, result.out->len, NULL);
    if (result.status != 0 || !cJSON_IsArray(list)) {
        g_autofree char *complaint = rfsm_secrets_excerpt(result.err->str, result.err->len, 400);
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_AGENT,
                                   "mend Codex's config.toml, or remove `mcp_allow`",
                                   "`codex mcp list` failed: %s", g_strstrip(complaint)));
    }
    cJSON *servers = cJSON_CreateObject();
    RFSM_JSON_EACH (server, list)
        rfsm_json_put_copy(servers, rfsm_json_text_or(server, "name", ""),
                           rfsm_json_get(server, "transport"));
    return servers;
}

bool rfsm_codex_try_sandbox(RfsmTalk *talk, RfsmError **err)
{
    if (g_str_equal(rfsm_codex_policy(talk).sandbox, "danger-full-access"))
        return true;
    /* A sandbox that cannot start also writes nothing, so the command must be seen to run. */
    const char *script = "if touch .rfsm-sentinel; then echo wrote; else echo denied; fi";
    g_auto(RfsmResult) result = {0};
    if (!rfsm_talk_run(talk,
                       RFSM_STRINGS("sandbox", "-P", ":read-only", "-C", talk->place.sandbox->root,
                                    "--", "/bin/sh", "-c", script),
                       &result, err))
        return false;
    talk->answer->read_only = !talk->place.writes && strstr(result.out->str, "denied");
    if (strstr(result.out->str, "wrote"))
        rfsm_talk_end(talk, RFSM_END_MISMATCH, "its read-only sandbox let a command write");
    if (strstr(result.out->str, "wrote") || strstr(result.out->str, "denied"))
        return true;
    g_autofree char *complaint = rfsm_secrets_excerpt(result.err->str, result.err->len, 400);
    return rfsm_fail(err, RFSM_ERROR_SANDBOX,
                     "it needs a user namespace inside rfsm's; allow that, or choose another agent",
                     "Codex's own sandbox cannot start, so every command would fail: %s",
                     g_strstrip(complaint));
}

RfsmEnd rfsm_codex_end_of_message(const char *message)
{
    g_autoptr(GRegex) status =
        g_regex_new("^(?:unexpected|exceeded[^:]*) status:? (\\d{3})", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (g_regex_match(status, message, 0, &match)) {
        g_autofree char *digits = g_match_info_fetch(match, 1);
        return rfsm_end_of_error(g_ascii_strtoll(digits, NULL, 10), message);
    }
    /* A bad request is passed on in the server's words. Codex words the rest itself. */
    return *message == '{' ? rfsm_end_of_error(400, message) : rfsm_end_of_words(message);
}

void rfsm_codex_progress(RfsmStream *stream, const cJSON *item)
{
    const char *path = rfsm_json_text(rfsm_json_first(rfsm_json_get(item, "changes")), "path");
    const char *command = rfsm_json_text_or(item, "command", rfsm_json_text(item, "tool"));
    if (path || command)
        rfsm_stream_progress(stream, path ? "edit" : "run", path ? path : command);
    else if (rfsm_json_is(item, "type", "reasoning"))
        rfsm_stream_progress(stream, "thinking", NULL);
}
