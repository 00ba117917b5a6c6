/* GitHub Copilot CLI, with its prompt on standard input. */

#include "adapters/agents/stream.h"
#include "engine/base/file.h"

static cJSON *servers(const RfsmAgent *agent, RfsmError **err)
{
    g_autofree char *path = rfsm_provider_personal_path(rfsm_provider_of(agent), "mcp-config.json");
    return rfsm_settings_servers(path, err);
}

/* The program unpacks hundreds of megabytes of itself at its first start. The user's copy of that
 * is shared, and is writable only while no model has a say. */
static bool share_unpacked(const RfsmTalk *talk, RfsmAccess access, RfsmError **err)
{
    g_autofree char *cache = g_build_filename(g_get_user_cache_dir(), "copilot", NULL);
    if (!rfsm_file_make_folder(cache, err))
        return false;
    rfsm_sandbox_bind(talk->place.sandbox, cache, NULL, access);
    rfsm_sandbox_setenv(talk->place.sandbox, "COPILOT_PKG_CACHE_HOME", cache);
    return true;
}

static char *version(RfsmTalk *talk, RfsmError **err)
{
    g_autofree char *text =
        share_unpacked(talk, RFSM_WRITABLE, err) ? rfsm_talk_ask_version(talk, err) : NULL;
    return text && share_unpacked(talk, RFSM_READ_ONLY, err) ? g_steal_pointer(&text) : NULL;
}

static bool furnish(RfsmTalk *talk, RfsmError **err)
{
    rfsm_sandbox_setenv(talk->place.sandbox, "COPILOT_AUTO_UPDATE", "false");
    /* The first trusts the repository's hooks. It would take the forge's tokens for its own. */
    RFSM_EACH (name, RFSM_STRINGS("COPILOT_ALLOW_ALL", "GH_TOKEN", "GITHUB_TOKEN"))
        rfsm_sandbox_setenv(talk->place.sandbox, name, NULL);
    return rfsm_talk_put(talk, "settings.json", "{\"disableAllHooks\": true}", err) &&
           share_unpacked(talk, RFSM_READ_ONLY, err);
}

/* It has no command that tells, so this goes by what it would be given. */
static char *login(RfsmTalk *talk, RfsmError **err)
{
    if (rfsm_sandbox_getenv(talk->place.sandbox, "COPILOT_PROVIDER_BASE_URL"))
        return g_strdup("own model provider");
    if (rfsm_sandbox_getenv(talk->place.sandbox, "COPILOT_GITHUB_TOKEN"))
        return g_strdup("COPILOT_GITHUB_TOKEN");
    RFSM_JSON_EACH (key, rfsm_login_keys(talk->login))
        if (g_str_has_suffix(key->string, "okens"))
            return g_strdup("stored token");
    return RFSM_NULL(rfsm_talk_fail_logged_out(talk, err));
}

static bool has_builtins(const RfsmTalk *talk)
{
    return talk->place.writes && RFSM_OR(talk->place.agent->builtin_mcps, false);
}

static RfsmEnd end_of_error(const cJSON *error)
{
    const char *type = rfsm_json_text_or(error, "errorType", "");
    if (g_strv_contains(RFSM_STRINGS("authentication", "authorization"), type))
        return RFSM_END_LOGGED_OUT;
    if (g_strv_contains(RFSM_STRINGS("rate_limit", "quota"), type))
        return RFSM_END_RATE_LIMITED;
    return g_str_equal(type, "query") ? rfsm_end_of_error(rfsm_json_int(error, "statusCode", 0),
                                                          rfsm_json_text(error, "message"))
                                      : RFSM_END_FAILED;
}

static void on_event(RfsmStream *stream, const cJSON *event)
{
    RfsmTalk *talk = stream->talk;
    const cJSON *data = rfsm_json_get(event, "data");
    const char *type = rfsm_json_text_or(event, "type", "");
    if (g_str_equal(type, "session.mcp_servers_loaded") && !has_builtins(talk)) {
        rfsm_talk_expect_servers(talk, rfsm_json_get(data, "servers"));
        if (!talk->answer->problem)
            rfsm_talk_claim(talk, "builtin_mcps", "false", RFSM_VERIFIED);
    } else if (g_str_equal(type, "user.message")) {
        rfsm_talk_session(talk, stream->state);
    } else if (g_str_equal(type, "assistant.message")) {
        /* It echoes the request, so agreement proves nothing; a difference is still one. */
        const char *wanted = talk->place.agent->model;
        const char *seen = rfsm_json_text(data, "model");
        if (wanted && seen && !g_str_equal(wanted, "auto") && !g_str_equal(wanted, seen) &&
            !rfsm_json_get(event, "agentId") && !rfsm_json_get(data, "parentToolCallId"))
            rfsm_talk_expect(talk, "model", wanted, seen);
        rfsm_talk_reply(talk, rfsm_json_text(data, "content"));
        rfsm_stream_progress(stream, NULL, rfsm_json_text(data, "content"));
    } else if (g_str_equal(type, "tool.execution_start")) {
        rfsm_stream_progress(
            stream, rfsm_json_text(data, "toolName"),
            rfsm_json_text_or(data, "arguments.command", rfsm_json_text(data, "arguments.path")));
    } else if (g_str_equal(type, "model.call_failure")) {
        rfsm_stream_retry(stream, rfsm_json_int(data, "statusCode", 0));
    } else if (g_str_equal(type, "session.error")) {
        rfsm_talk_end(talk, end_of_error(data), "%s%s",
                      rfsm_json_is(data, "errorType", "context_limit") ? "context limit: " : "",
                      rfsm_json_text_or(data, "message", "error"));
        stream->finished = true;
    } else if (g_str_equal(type, "result")) {
        stream->finished = true;
    }
}

static void add_tools(GStrvBuilder *argv, RfsmTalk *talk)
{
    const RfsmAgent *agent = talk->place.agent;
    RfsmTexts allowed = !talk->place.writes  ? RFSM_STRINGS("view", "grep", "glob")
                        : agent->allow_tools ? agent->allow_tools
                                             : RFSM_STRINGS("write", "shell");
    RFSM_JSON_EACH (server, talk->place.servers)
        RFSM_APPEND(talk->pool, allowed, server->string);
    RFSM_EACH (tool, allowed)
        rfsm_argv_add(argv, talk->place.writes ? "--allow-tool=" : "--available-tools=", tool);
    RfsmTexts denied = RFSM_STRINGS("shell(git push)");
    RFSM_EXTEND(talk->pool, denied, agent->deny_tools);
    RFSM_EACH (tool, denied)
        rfsm_argv_add(argv, "--deny-tool=", tool);
    if (!has_builtins(talk))
        g_strv_builder_add(argv, "--disable-builtin-mcps");
    rfsm_talk_claim_list(talk, "allow_tools", allowed);
    rfsm_talk_claim_list(talk, "deny_tools", denied);
    rfsm_talk_claim(talk, "builtin_mcps", has_builtins(talk) ? "true" : "false", RFSM_ENCODED);
}

static const char *put_servers(const RfsmTalk *talk, RfsmError **err)
{
    g_autoptr(cJSON) config = cJSON_CreateObject();
    cJSON *all = rfsm_json_put(config, "mcpServers", cJSON_CreateObject());
    RFSM_JSON_EACH (given, talk->place.servers) {
        cJSON *server = rfsm_json_put(all, given->string, rfsm_json_copy(given));
        if (rfsm_json_text(server, "command"))
            rfsm_json_put_text(server, "type", "local");
        if (rfsm_json_text(server, "command") && !rfsm_json_get(server, "args"))
            rfsm_json_put(server, "args", cJSON_CreateArray());
        if (!rfsm_json_get(server, "timeout"))
            rfsm_json_put_int(server, "timeout", RFSM_TOOL_TIMEOUT_MS);
        if (!rfsm_json_get(server, "tools"))
            rfsm_json_put(server, "tools", rfsm_json_from_strv(RFSM_STRINGS("*")));
    }
    return rfsm_talk_put_json(talk, "rfsm-mcp.json", config, err);
}

/* Tokens are told only in this file, which is written at exit. */
static void count(RfsmTalk *talk)
{
    g_autofree char *path = g_build_filename(talk->place.folder, "usage.json", NULL);
    g_autoptr(cJSON) report = rfsm_settings_read_back(path);
    if (!report)
        return;
    RfsmUsage total = {0};
    RFSM_JSON_EACH (model, rfsm_json_get(report, "modelMetrics")) {
        const cJSON *usage = rfsm_json_get(model, "usage");
        total =
            rfsm_usage_add(total, rfsm_usage_split(rfsm_json_int(usage, "inputTokens", 0),
                                                   rfsm_json_int(usage, "outputTokens", 0),
                                                   rfsm_json_int(usage, "cacheReadTokens", 0),
                                                   rfsm_json_int(usage, "cacheWriteTokens", 0)));
    }
    rfsm_talk_total(talk, total);
}

static bool call(RfsmTalk *talk, RfsmError **err)
{
    const char *config = put_servers(talk, err);
    if (!config)
        return false;
    const char *model = talk->place.agent->model;
    const char *effort = talk->place.agent->effort;
    g_autofree char *usage = g_build_filename(talk->inside, "usage.json", NULL);
    /* Its own id comes only with the result, and a call that is cut short must be continued too. */
    g_autofree char *session =
        talk->task->session ? g_strdup(talk->task->session) : g_uuid_string_random();

    GStrvBuilder *argv = rfsm_talk_argv(talk);
    g_strv_builder_add_many(argv, "--output-format=json", "--no-auto-update", "--no-ask-user",
                            "--no-custom-instructions", "--no-remote-export",
                            "--secret-env-vars=COPILOT_GITHUB_TOKEN", NULL);
    rfsm_argv_add(argv, talk->task->session ? "--resume=" : "--session-id=", session);
    rfsm_argv_add(argv, "--model=", model);
    rfsm_argv_add(argv, "--reasoning-effort=", effort);
    rfsm_argv_add(argv, "--usage-output-file=", usage);
    rfsm_argv_add(argv, "--additional-mcp-config=@", config);
    add_tools(argv, talk);
    rfsm_talk_claim(talk, "model", model, RFSM_ENCODED);
    rfsm_talk_claim(talk, "effort", effort, RFSM_ENCODED);

    g_autofree char *prompt = g_strconcat(RFSM_PROMPT_HEAD, talk->task->prompt, NULL);
    RfsmStream stream = {
        .talk = talk,
        .input = prompt,
        .noise = RFSM_STRINGS("_delta\"", "background_tasks_changed"),
        .on_event = on_event,
        .state = session,
    };
    bool ran = rfsm_stream_run(&stream, argv, err);
    if (talk->answer->session)
        count(talk);
    /* A token that is refused at start-up gives no event, only this complaint. */
    else if (ran && g_regex_match_simple("^Error: (No )?authenticat", talk->answer->errors,
                                         G_REGEX_CASELESS | G_REGEX_MULTILINE, 0))
        talk->answer->end = RFSM_END_LOGGED_OUT;
    else if (ran && talk->answer->end == RFSM_END_FAILED)
        talk->answer->end = rfsm_end_of_words(talk->answer->problem);
    return ran;
}

const RfsmProvider rfsm_provider_copilot = {
    .name = "copilot",
    .vendor = "github",
    .program = "copilot",
    .oldest = "1.0.81",
    .install = "install Copilot CLI (npm install -g @github/copilot), or choose another agent "
               "with --writer and --reviewer",
    .sign_in = "set COPILOT_GITHUB_TOKEN to a token with the Copilot Requests permission; a login "
               "in the system's keyring is out of the sandbox's reach",
    .settings = RFSM_STRINGS("program", "args", "allow_tools", "deny_tools", "builtin_mcps",
                             "mcp_allow", "graph"),
    .efforts = RFSM_STRINGS("none", "minimal", "low", "medium", "high", "xhigh", "max"),
    .variables = RFSM_STRINGS("COPILOT_GITHUB_TOKEN", "COPILOT_PROVIDER_*", "COPILOT_MODEL",
                              "COPILOT_OFFLINE", "COPILOT_GH_HOST", "GH_HOST"),
    .hosts = RFSM_PROVIDER_HOSTS({"api.github.com:443"}, {"*.githubcopilot.com:443"},
                                 {"{{GH_HOST}}:443"}, {"*.{{GH_HOST}}:443"},
                                 {"{{COPILOT_GH_HOST}}:443"}, {"*.{{COPILOT_GH_HOST}}:443"}),
    .metered = true,
    .folder = ".copilot",
    .folder_variable = "COPILOT_HOME",
    .memory = "session-state",
    /* The same file lists trusted folders, which must travel neither way. */
    .login_file = "config.json",
    .login_keys = RFSM_STRINGS("authTokens", "copilotTokens", "copilot_tokens", "loggedInUsers",
                               "logged_in_users", "lastLoggedInUser", "last_logged_in_user"),
    .furnish = furnish,
    .version = version,
    .login = login,
    .call = call,
    .servers = servers,
};
