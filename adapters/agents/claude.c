/* Claude Code, in print mode. */

#include <math.h>
#include <string.h>

#include "adapters/agents/stream.h"

#define WRITER_TOOLS "Read,Grep,Glob,Edit,Write,Bash"
#define READER_TOOLS "Read,Grep,Glob"

typedef struct Listener {
    bool began;
    bool managed;      /* an administrator has sole control of the MCP servers */
    const char *model; /* what the request resolved to */
    RfsmUsage settled; /* by the replies before the present one */
    RfsmUsage present;
    RfsmEnd last_error; /* of the last reply that the program made up for an error */
} Listener;

/* Claude keeps this file beside its folder, unless that was moved. */
static char *personal_state_path(void)
{
    const char *moved = g_getenv(rfsm_provider_claude.folder_variable);
    return g_build_filename(moved && *moved ? moved : g_get_home_dir(), ".claude.json", NULL);
}

static cJSON *servers(const RfsmAgent *agent G_GNUC_UNUSED, RfsmError **err)
{
    g_autofree char *path = personal_state_path();
    return rfsm_settings_servers(path, err);
}

static bool put_some(const RfsmTalk *talk, const char *name, const cJSON *from,
                     const char *const *keys, RfsmError **err)
{
    g_autoptr(cJSON) part = cJSON_CreateObject();
    RFSM_EACH (key, keys)
        if (rfsm_json_get(from, key))
            rfsm_json_put_copy(part, key, rfsm_json_get(from, key));
    return rfsm_talk_put_json(talk, name, part, err);
}

/* Of the user's own settings, only those that say which model to reach, and how. */
static bool carry_settings(RfsmTalk *talk, RfsmError **err)
{
    RfsmSandbox *sandbox = talk->place.sandbox;
    g_autofree char *path = rfsm_provider_personal_path(talk->provider, "settings.json");
    const cJSON *settings = talk->own = rfsm_pool_json(talk->pool, rfsm_settings_read(path, err));
    g_autofree char *state_path = personal_state_path();
    g_autoptr(cJSON) state = settings ? rfsm_settings_read(state_path, err) : NULL;
    if (!state)
        return false;
    RFSM_JSON_EACH (variable, rfsm_json_get(settings, "env")) {
        g_autofree char *printed = rfsm_json_canonical(variable);
        if (variable->string && rfsm_provider_wants(talk->provider, variable->string))
            rfsm_talk_give(talk, variable->string,
                           cJSON_IsString(variable) ? variable->valuestring : printed);
    }
    g_auto(GStrv) helper = NULL;
    if (g_shell_parse_argv(rfsm_json_text_or(settings, "apiKeyHelper", ""), NULL, &helper, NULL)) {
        g_autofree char *program = rfsm_agent_expand(helper[0]);
        if (g_path_is_absolute(program))
            rfsm_sandbox_lend_program(sandbox, program);
    }
    return put_some(talk, "settings.json", settings, RFSM_STRINGS("apiKeyHelper", "model"), err) &&
           put_some(talk, ".claude.json", state, RFSM_STRINGS("primaryApiKey", "oauthAccount"),
                    err);
}

static bool furnish(RfsmTalk *talk, RfsmError **err)
{
    RfsmSandbox *sandbox = talk->place.sandbox;
    bool carried = sandbox->target
                       ? put_some(talk, "settings.json", NULL, RFSM_STRINGS("model"), err)
                       : carry_settings(talk, err);
    /* Or any `@path` in a diff or in test output would attach that file to the prompt. */
    rfsm_sandbox_setenv(sandbox, "CLAUDE_CODE_DISABLE_ATTACHMENTS", "1");
    rfsm_sandbox_setenv(sandbox, "DISABLE_AUTOUPDATER", "1");
    rfsm_sandbox_setenv(sandbox, "MCP_TOOL_TIMEOUT", G_STRINGIFY(RFSM_TOOL_TIMEOUT_MS));
    return carried;
}

static char *login(RfsmTalk *talk, RfsmError **err)
{
    g_auto(RfsmResult) result = {0};
    if (!rfsm_talk_run(talk, RFSM_STRINGS("auth", "status"), &result, err))
        return NULL;
    g_autoptr(cJSON) status = rfsm_json_parse(result.out->str, result.out->len, NULL);
    if (rfsm_json_true(status, "loggedIn"))
        return g_strdup(rfsm_json_text_or(status, "authMethod", "logged in"));
    return RFSM_NULL(rfsm_talk_fail_logged_out(talk, err));
}

/* Whether two names mean one model, though one adds a date, a context size or a cloud's prefix. */
static bool same_model(const char *one, const char *other)
{
    g_autoptr(GRegex) extras = g_regex_new(
        "^.*(?=claude-)|\\[.*\\]$|[-@]\\d{8}|-v\\d+(:\\d+)?$|-latest$|-0(?=$|\\[)", 0, 0, NULL);
    g_autofree char *plain = g_regex_replace_literal(extras, one, -1, 0, "", 0, NULL);
    g_autofree char *other_plain = g_regex_replace_literal(extras, other, -1, 0, "", 0, NULL);
    return g_strcmp0(plain, other_plain) == 0;
}

static void expect_model(RfsmTalk *talk, const char *wanted, const char *seen)
{
    /* An alias, or a gateway's own name, says nothing that the answer could contradict. */
    if (!wanted || !strstr(wanted, "claude-"))
        return;
    if (!talk->place.agent->model || same_model(wanted, seen))
        wanted = NULL;
    rfsm_talk_expect(talk, "model", wanted, seen);
}

/* An administrator's list of models can put another family in the place of an alias. */
static void expect_family(RfsmTalk *talk, const char *alias, const char *resolved)
{
    RFSM_EACH (family, RFSM_STRINGS("fable", "opus", "sonnet", "haiku")) {
        g_autofree char *capitals = g_ascii_strup(family, -1);
        g_autofree char *remap = g_strdup_printf("ANTHROPIC_DEFAULT_%s_MODEL", capitals);
        g_autofree char *sized = g_strconcat(family, "[", NULL);
        if (alias && (g_str_equal(alias, family) || g_str_has_prefix(alias, sized)) &&
            !strstr(resolved, family) && !rfsm_sandbox_getenv(talk->place.sandbox, remap))
            rfsm_talk_expect(talk, "model", alias, resolved);
    }
}

static bool is_offered(const RfsmTalk *talk, const char *tool)
{
    RFSM_JSON_EACH (server, talk->place.servers) {
        g_autofree char *prefix = g_strdup_printf("mcp__%s__", server->string);
        if (g_str_has_prefix(tool, prefix))
            return true;
    }
    g_auto(GStrv) own = g_strsplit(talk->place.writes ? WRITER_TOOLS : READER_TOOLS, ",", -1);
    return g_strv_contains((const char *const *)own, tool) ||
           g_strv_contains(
               RFSM_STRINGS("StructuredOutput", "ListMcpResourcesTool", "ReadMcpResourceTool"),
               tool);
}

/* Plan mode silently takes another model for these aliases. It is only a second guard: a reviewer
 * has no tool that writes. */
static const char *permission_mode(const RfsmTalk *talk)
{
    const char *model = rfsm_or(talk->place.agent->model, "");
    if (talk->place.writes)
        return "acceptEdits";
    return g_str_has_prefix(model, "haiku") || g_str_has_prefix(model, "opusplan") ? "dontAsk"
                                                                                   : "plan";
}

static void on_init(RfsmTalk *talk, Listener *listener, const cJSON *init)
{
    listener->began = true;
    rfsm_talk_session(talk, rfsm_json_text(init, "session_id"));
    listener->model = rfsm_pool_text(talk->pool, g_strdup(rfsm_json_text_or(init, "model", "")));
    expect_model(talk, talk->place.agent->model, listener->model);
    expect_family(talk, talk->place.agent->model, listener->model);
    /* Some Haiku models drop the flag without a word. */
    rfsm_talk_claim(talk, "effort", talk->place.agent->effort,
                    strstr(listener->model, "haiku") ? RFSM_REQUESTED : RFSM_ENCODED);
    rfsm_talk_expect(talk, "permission_mode", permission_mode(talk),
                     rfsm_json_text(init, "permissionMode"));

    if (!cJSON_IsArray(rfsm_json_get(init, "tools"))) {
        rfsm_talk_end(talk, RFSM_END_MISMATCH, "the program does not list its tools");
        return;
    }
    g_autoptr(GString) tools = g_string_new(NULL);
    RFSM_JSON_EACH (tool, rfsm_json_get(init, "tools")) {
        const char *name = cJSON_IsString(tool) ? tool->valuestring : "?";
        if (!is_offered(talk, name))
            rfsm_talk_end(talk, RFSM_END_MISMATCH, "it has the tool %s, which was not offered",
                          name);
        if (!g_str_has_prefix(name, "mcp__"))
            g_string_append_printf(tools, "%s%s", tools->len ? "," : "", name);
    }
    rfsm_talk_claim(talk, "tools", tools->str, RFSM_VERIFIED);
    if (listener->managed)
        rfsm_talk_claim(talk, "mcp_servers", "the administrator's, with no tools", RFSM_VERIFIED);
    else
        rfsm_talk_expect_servers(talk, rfsm_json_get(init, "mcp_servers"));
    talk->answer->read_only = !talk->place.writes && !talk->answer->problem;
}

static void read_usage(RfsmUsage *usage, const cJSON *json)
{
    usage->input = rfsm_json_int(json, "input_tokens", usage->input);
    usage->output = rfsm_json_int(json, "output_tokens", usage->output);
    usage->cache_read = rfsm_json_int(json, "cache_read_input_tokens", usage->cache_read);
    usage->cache_write = rfsm_json_int(json, "cache_creation_input_tokens", usage->cache_write);
}

/* Only the server's own events say what a reply used before the whole call is over. */
static void on_partial(RfsmTalk *talk, Listener *listener, const cJSON *event)
{
    if (rfsm_json_is(event, "type", "message_start")) {
        listener->settled = talk->answer->usage;
        listener->present = (RfsmUsage){0};
        read_usage(&listener->present, rfsm_json_get(event, "message.usage"));
    } else if (rfsm_json_is(event, "type", "message_delta")) {
        read_usage(&listener->present, rfsm_json_get(event, "usage"));
    } else {
        return;
    }
    rfsm_talk_count(talk, rfsm_usage_add(listener->settled, listener->present));
}

static RfsmEnd end_of_error(const char *error)
{
    if (g_strv_contains(RFSM_STRINGS("authentication_failed", "oauth_org_not_allowed",
                                     "cloud_credential_error"),
                        error))
        return RFSM_END_LOGGED_OUT;
    if (g_str_equal(error, "model_not_found"))
        return RFSM_END_NO_MODEL;
    if (g_strv_contains(RFSM_STRINGS("rate_limit", "billing_error"), error))
        return RFSM_END_RATE_LIMITED;
    return g_strv_contains(RFSM_STRINGS("server_error", "overloaded", "unknown"), error)
               ? RFSM_END_OUTAGE
               : RFSM_END_FAILED;
}

static void on_assistant(RfsmStream *stream, Listener *listener, const cJSON *event)
{
    const char *served = rfsm_json_text_or(event, "message.model", "<synthetic>");
    listener->last_error = end_of_error(rfsm_json_text_or(event, "error", ""));
    if (g_str_equal(served, "<synthetic>"))
        return;
    expect_model(stream->talk, listener->model, served);
    RFSM_JSON_EACH (block, rfsm_json_get(event, "message.content")) {
        const char *object = rfsm_json_text(block, "text");
        RFSM_EACH (key, RFSM_STRINGS("input.command", "input.file_path", "input.pattern"))
            object = rfsm_or(object, rfsm_json_text(block, key));
        rfsm_stream_progress(stream, rfsm_json_text(block, "name"), object);
    }
}

static void on_result(RfsmTalk *talk, const Listener *listener, const cJSON *result)
{
    if (listener->began) {
        /* It leaves out the last request of a call that a limit cut short. */
        RfsmUsage usage = {0};
        read_usage(&usage, rfsm_json_get(result, "usage"));
        if (rfsm_json_get(result, "usage") &&
            rfsm_usage_tokens(&usage) >= rfsm_usage_tokens(&talk->answer->usage))
            rfsm_talk_count(talk, usage);
        rfsm_talk_total_cost(talk, rfsm_json_number(result, "total_cost_usd", -1));
    }
    const cJSON *structured = rfsm_json_get(result, "structured_output");
    g_autofree char *printed = structured ? rfsm_json_canonical(structured) : NULL;
    const char *text = printed ? printed : rfsm_json_text_or(result, "result", "");
    if (cJSON_IsFalse(rfsm_json_get(result, "is_error"))) {
        if (!listener->began)
            rfsm_talk_end(talk, RFSM_END_MISMATCH, "the program did not report its settings");
        rfsm_talk_reply(talk, text);
        return;
    }
    int64_t status = rfsm_json_int(result, "api_error_status", -1);
    RfsmEnd end = status < 0 ? RFSM_END_FAILED : rfsm_end_of_error(status, text);
    /* An empty account is refused with status 400. */
    if (status < 0 || listener->last_error == RFSM_END_RATE_LIMITED)
        end = listener->last_error;
    if (rfsm_json_is(result, "subtype", "error_max_budget_usd"))
        end = RFSM_END_OVERSPENT;
    const char *first = cJSON_GetStringValue(rfsm_json_first(rfsm_json_get(result, "errors")));
    rfsm_talk_end(talk, end, "%s", first ? first : text);
}

static void on_event(RfsmStream *stream, const cJSON *event)
{
    Listener *listener = stream->state;
    if (rfsm_json_is(event, "type", "result")) {
        on_result(stream->talk, listener, event);
        stream->finished = true;
    } else if (rfsm_json_is(event, "type", "stream_event")) {
        on_partial(stream->talk, listener, rfsm_json_get(event, "event"));
        rfsm_stream_progress(stream, NULL, NULL);
        stream->finished = false;
    } else if (rfsm_json_is(event, "type", "assistant")) {
        on_assistant(stream, listener, event);
        stream->finished = false;
    } else if (rfsm_json_is(event, "subtype", "init")) {
        on_init(stream->talk, listener, event);
        stream->finished = false;
    } else if (rfsm_json_is(event, "type", "rate_limit_event")) {
        int64_t seconds = rfsm_json_int(event, "rate_limit_info.resetsAt", 0);
        bool refused = rfsm_json_is(event, "rate_limit_info.status", "rejected");
        stream->talk->answer->resets_at = refused ? CLAMP(seconds, 0, G_MAXUINT32) * 1000 : 0;
    } else if (rfsm_json_is(event, "subtype", "api_retry")) {
        rfsm_stream_retry(stream, rfsm_json_int(event, "error_status", 0));
    }
}

static void add_role(GStrvBuilder *argv, const RfsmTalk *talk)
{
    rfsm_argv_add(argv, "--permission-mode=", permission_mode(talk));
    /* Both leave out the repository's settings, whose hooks would run in either role. */
    if (talk->place.writes)
        g_strv_builder_add_many(argv, "--setting-sources=", "--tools=" WRITER_TOOLS,
                                "--allowedTools=Bash", NULL);
    else
        g_strv_builder_add_many(argv, "--restricted", "--tools=" READER_TOOLS,
                                "--no-session-persistence",
                                "--disallowedTools=Write,Edit,NotebookEdit,Bash,PowerShell", NULL);
    RFSM_JSON_EACH (server, talk->place.servers)
        rfsm_argv_add(argv, "--allowedTools=mcp__", server->string);
    RFSM_EACH (tool, talk->place.agent->deny_tools)
        rfsm_argv_add(argv, "--disallowedTools=", tool);
}

static bool run(RfsmTalk *talk, const char *prompt, bool managed, RfsmError **err)
{
    g_autoptr(cJSON) config = cJSON_CreateObject();
    rfsm_json_put_copy(config, "mcpServers", talk->place.servers);
    const char *config_path = rfsm_talk_put_json(talk, "mcp.json", config, err);
    if (!config_path)
        return false;
    const RfsmTask *task = talk->task;
    g_autofree char *settings = g_build_filename(talk->inside, "settings.json", NULL);
    g_autoptr(cJSON) form = rfsm_reply_schema(task->form, false);
    g_autofree char *schema = form ? rfsm_json_canonical(form) : NULL;
    char dollars[G_ASCII_DTOSTR_BUF_SIZE];

    GStrvBuilder *argv = rfsm_talk_argv(talk);
    g_strv_builder_add_many(argv, "-p", "--output-format=stream-json", "--verbose",
                            "--include-partial-messages", "--permission-prompts=none",
                            managed ? "--disallowedTools=mcp__*" : "--strict-mcp-config", NULL);
    rfsm_argv_add(argv, "--mcp-config=", rfsm_json_first(talk->place.servers) ? config_path : NULL);
    rfsm_argv_add(argv, "--settings=", settings);
    rfsm_argv_add(argv, "--model=", talk->place.agent->model);
    rfsm_argv_add(argv, "--effort=", talk->place.agent->effort);
    rfsm_argv_add(argv, "--resume=", task->session);
    rfsm_argv_add(argv, "--json-schema=", schema);
    if (isfinite(task->max_cost))
        rfsm_argv_add(argv, "--max-budget-usd=",
                      g_ascii_formatd(dollars, sizeof dollars, "%.6f", MAX(task->max_cost, 1e-6)));
    add_role(argv, talk);
    rfsm_talk_claim(talk, "model", talk->place.agent->model, RFSM_ENCODED);
    rfsm_talk_claim_list(talk, "deny_tools", talk->place.agent->deny_tools);

    RfsmStream stream = {
        .talk = talk,
        .input = prompt,
        .noise = RFSM_STRINGS("\"stream_event\""),
        .on_event = on_event,
        .state = &(Listener){.managed = managed},
    };
    return rfsm_stream_run(&stream, argv, err);
}

/* With a managed-mcp.json the program takes no other servers, and exits if it is offered any. The
 * administrator's then start, but their tools are withheld. */
static bool converse(RfsmTalk *talk, const char *prompt, RfsmError **err)
{
    RfsmAnswer *answer = talk->answer;
    if (!run(talk, prompt, false, err))
        return false;
    if (answer->session || !strstr(rfsm_or(answer->errors, ""), "enterprise MCP config is present"))
        return true;
    g_clear_pointer(&answer->problem, g_free);
    talk->place.servers = NULL;
    g_autofree char *told = g_strconcat(
        prompt, talk->task->prompt ? "\nNo MCP server can be used on this machine.\n" : "", NULL);
    return run(talk, told, true, err);
}

/* This command prints the settings in force, and calls no model. */
static bool probe(RfsmTalk *talk, RfsmError **err)
{
    return converse(talk, "/cost", err);
}

static bool call(RfsmTalk *talk, RfsmError **err)
{
    g_autofree char *prompt = g_strconcat(RFSM_PROMPT_HEAD, talk->task->prompt, NULL);
    return converse(talk, prompt, err);
}

#define USES(cloud) "\\bCLAUDE_CODE_USE_(" cloud ")\\b(?!\\W+(0|false)\\b)"
#define SIGNS_IN(cloud) "\\A(?![\\s\\S]*_SKIP_(" cloud ")_AUTH)[\\s\\S]*" USES(cloud)
#define AWS "BEDROCK|MANTLE|ANTHROPIC_AWS"
#define GOOGLE "VERTEX|ANTHROPIC_GOOGLE_CLOUD"

const RfsmProvider rfsm_provider_claude = {
    .name = "claude",
    .vendor = "anthropic",
    .program = "claude",
    .oldest = "2.1.259",
    .install = "install Claude Code (npm install -g @anthropic-ai/claude-code), or choose another "
               "agent with --writer and --reviewer",
    .sign_in = "run `claude auth login`, set ANTHROPIC_API_KEY, or sign in to your cloud",
    .settings = RFSM_STRINGS("program", "args", "deny_tools", "mcp_allow", "graph"),
    .efforts = RFSM_STRINGS("low", "medium", "high", "xhigh", "max"),
    /* Not all of CLAUDE_CODE_*: one overrides the effort, and others tie it to a parent session. */
    .variables = RFSM_STRINGS(
        "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "ANTHROPIC_*",
        "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_USE_*", "CLAUDE_CODE_SKIP_*_AUTH",
        "CLAUDE_CODE_CLIENT_*", "CLAUDE_CODE_MAX_*", "CLAUDE_CODE_DISABLE_*", "DISABLE_TELEMETRY",
        "DISABLE_ERROR_REPORTING", "DISABLE_PROMPT_CACHING", "API_TIMEOUT_MS",
        "AWS_BEARER_TOKEN_BEDROCK", "AWS_REGION", "CLOUD_ML_REGION", "VERTEX_REGION_*"),
    .hosts = RFSM_PROVIDER_HOSTS(
        {"api.anthropic.com:443"}, {"platform.claude.com:443"}, {"claude.ai:443"},
        {"bedrock-runtime.{{AWS_REGION}}.amazonaws.com:443", USES("BEDROCK")},
        {"bedrock.{{AWS_REGION}}.amazonaws.com:443", USES("BEDROCK")},
        {"bedrock-runtime.us-east-1.amazonaws.com:443", USES("BEDROCK")},
        {"bedrock-mantle.{{AWS_REGION}}.api.aws:443", USES("MANTLE")},
        {"aws-external-anthropic.{{AWS_REGION}}.api.aws:443", USES("ANTHROPIC_AWS")},
        {"sts.{{AWS_REGION}}.amazonaws.com:443", USES(AWS)},
        {"{{CLOUD_ML_REGION}}-aiplatform.googleapis.com:443", USES("VERTEX")},
        {"aiplatform.{{CLOUD_ML_REGION}}.rep.googleapis.com:443", USES("VERTEX")},
        {"aiplatform.googleapis.com:443", USES("VERTEX")},
        {"oauth2.googleapis.com:443", USES(GOOGLE)}, {"www.googleapis.com:443", USES(GOOGLE)},
        {"sts.googleapis.com:443", USES(GOOGLE)},
        {"iamcredentials.googleapis.com:443", USES(GOOGLE)},
        {"login.microsoftonline.com:443", "^AZURE_CLIENT_ID="},
        {"{{ANTHROPIC_FOUNDRY_RESOURCE}}.services.ai.azure.com:443", USES("FOUNDRY")}),
    .managed = RFSM_STRINGS("/etc/claude-code/managed-settings.json"),
    .metered = true,
    .priced = true,
    .travels = true,
    .folder = ".claude",
    .folder_variable = "CLAUDE_CONFIG_DIR",
    .memory = "projects",
    .login_file = ".credentials.json",
    .login_keys = RFSM_STRINGS("*", "!mcp*", "!plugin*"),
    .clouds = {SIGNS_IN(AWS), SIGNS_IN(GOOGLE), SIGNS_IN("FOUNDRY")},
    .furnish = furnish,
    .version = rfsm_talk_ask_version,
    .login = login,
    .probe = probe,
    .call = call,
    .servers = servers,
};
