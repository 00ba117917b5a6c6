/* Codex through its app server, which states its settings, asks for approval and can be steered. */

#include <string.h>

#include "adapters/agents/codex.h"

enum { MAX_MODEL_PAGES = 50 };

typedef enum Errand { ASK_LOGIN, PROBE, CALL } Errand;

typedef struct Client Client;
typedef void Handler(Client *client, const cJSON *result);

/* One request is open at a time; each result's handler sends the next. */
struct Client {
    RfsmStream stream;
    RfsmCodexPolicy policy;
    Errand errand;
    int64_t steering; /* the id of the last request that steers */
    Handler *handler;
    int pages;
    const char *turn;
    cJSON *changes; /* by item: the files that a patch would change */
};

/* Takes `params`. With no handler, the result or error is of no interest. */
static void request(Client *client, const char *method, cJSON *params, Handler *handler)
{
    client->handler = handler;
    rfsm_stream_request(&client->stream, method, params);
}

static cJSON *turn_input(const Client *client, const char *text)
{
    cJSON *params = cJSON_CreateObject();
    rfsm_json_put_text(params, "threadId", client->stream.talk->answer->session);
    cJSON *part = rfsm_json_add_object(rfsm_json_put(params, "input", cJSON_CreateArray()));
    rfsm_json_put_text(part, "type", "text");
    rfsm_json_put_text(part, "text", text);
    return params;
}

static void on_turn(Client *client, const cJSON *result)
{
    client->turn =
        rfsm_pool_text(client->stream.talk->pool, g_strdup(rfsm_json_text(result, "turn.id")));
}

static const char *sandbox_mode(const char *type)
{
    return !g_strcmp0(type, "workspaceWrite")     ? "workspace-write"
           : !g_strcmp0(type, "readOnly")         ? "read-only"
           : !g_strcmp0(type, "dangerFullAccess") ? "danger-full-access"
                                                  : type;
}

/* The server replaces what an administrator forbids, with only a warning. */
static void on_thread(Client *client, const cJSON *result)
{
    RfsmTalk *talk = client->stream.talk;
    const RfsmCodexPolicy *policy = &client->policy;
    bool network = rfsm_json_true(result, "sandbox.networkAccess") ||
                   rfsm_json_is(result, "sandbox.type", "dangerFullAccess");
    rfsm_talk_session(talk, rfsm_json_text(result, "thread.id"));
    rfsm_talk_expect(talk, "model", policy->model, rfsm_json_text(result, "model"));
    rfsm_talk_expect(talk, "effort", policy->effort, rfsm_json_text(result, "reasoningEffort"));
    rfsm_talk_expect(talk, "sandbox", policy->sandbox,
                     sandbox_mode(rfsm_json_text(result, "sandbox.type")));
    rfsm_talk_expect(talk, "approval_policy", policy->approval,
                     rfsm_json_text(result, "approvalPolicy"));
    rfsm_talk_expect(talk, "approver", "user", rfsm_json_text(result, "approvalsReviewer"));
    rfsm_talk_expect(talk, "network_access", policy->network ? "true" : "false",
                     network ? "true" : "false");
    if (talk->answer->problem || client->errand == PROBE) {
        rfsm_stream_finish(&client->stream);
        return;
    }
    cJSON *params = turn_input(client, talk->task->prompt);
    rfsm_json_put(params, "outputSchema", rfsm_reply_schema(talk->task->form, true));
    request(client, "turn/start", params, on_turn);
}

/* With no `cwd`: given one, the server would trust the project and start its MCP servers. */
static void start_thread(Client *client)
{
    const RfsmTalk *talk = client->stream.talk;
    cJSON *params = cJSON_CreateObject();
    rfsm_json_put_text(params, "model", client->policy.model);
    rfsm_json_put_text(params, "sandbox", client->policy.sandbox);
    rfsm_json_put_text(params, "approvalPolicy", client->policy.approval);
    rfsm_json_put_text(params, "approvalsReviewer", "user");
    if (client->policy.effort)
        rfsm_json_put_text(rfsm_json_put(params, "config", cJSON_CreateObject()),
                           "model_reasoning_effort", client->policy.effort);
    if (talk->task->session) {
        rfsm_json_put_text(params, "threadId", talk->task->session);
        rfsm_json_put_bool(params, "excludeTurns", true);
    } else {
        rfsm_json_put_bool(params, "ephemeral", client->errand == PROBE || !talk->place.writes);
    }
    request(client, talk->task->session ? "thread/resume" : "thread/start", params, on_thread);
}

/* `choices` are strings, or objects that hold one under `key`. No list sets no limit. */
static void expect_among(RfsmTalk *talk, const char *what, const char *wanted, const cJSON *choices,
                         const char *key)
{
    g_autoptr(GString) names = g_string_new(NULL);
    RFSM_JSON_EACH (choice, choices) {
        const char *name = key ? rfsm_json_text(choice, key) : cJSON_GetStringValue(choice);
        if (!g_strcmp0(name, wanted))
            return;
        if (name)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", name);
    }
    if (wanted && cJSON_IsArray(choices))
        rfsm_talk_end(talk, RFSM_END_MISMATCH, "%s %s, not %s", what, names->str, wanted);
}

static void on_requirements(Client *client, const cJSON *result)
{
    RfsmTalk *talk = client->stream.talk;
    expect_among(talk, "the administrator allows the sandbox modes", client->policy.sandbox,
                 rfsm_json_get(result, "requirements.allowedSandboxModes"), NULL);
    expect_among(talk, "the administrator allows the approval policies", client->policy.approval,
                 rfsm_json_get(result, "requirements.allowedApprovalPolicies"), NULL);
    if (!talk->answer->problem)
        start_thread(client);
}

static Handler on_models;

static void list_models(Client *client, const char *cursor)
{
    cJSON *params = cJSON_CreateObject();
    rfsm_json_put_bool(params, "includeHidden", true);
    rfsm_json_put_text(params, "cursor", cursor);
    request(client, "model/list", params, on_models);
}

/* A thread starts with any model and any effort, so only the catalogue can refuse them. */
static void on_models(Client *client, const cJSON *result)
{
    RfsmTalk *talk = client->stream.talk;
    const char *wanted = client->policy.model;
    const cJSON *models = rfsm_json_get(result, "data"), *found = NULL;
    RFSM_JSON_EACH (model, models)
        if (wanted ? rfsm_json_is(model, "model", wanted) : rfsm_json_true(model, "isDefault"))
            found = model;
    if (!found && rfsm_json_text(result, "nextCursor") && ++client->pages < MAX_MODEL_PAGES) {
        list_models(client, rfsm_json_text(result, "nextCursor"));
        return;
    }
    if (found)
        expect_among(talk, "the model takes the efforts", client->policy.effort,
                     rfsm_json_get(found, "supportedReasoningEfforts"), "reasoningEffort");
    else if (!cJSON_IsArray(models))
        rfsm_talk_end(talk, RFSM_END_FAILED, "its catalogue of models cannot be read");
    else if (!RFSM_OR(talk->place.agent->unlisted_model, false))
        expect_among(talk, "without `unlisted_model: true` it takes the models", wanted, models,
                     "model");
    request(client, "configRequirements/read", NULL, on_requirements);
}

/* The reply of this errand is how the agent signs in. */
static void on_account(Client *client, const cJSON *result)
{
    bool needed = !cJSON_IsFalse(rfsm_json_get(result, "requiresOpenaiAuth"));
    rfsm_talk_reply(client->stream.talk,
                    needed ? rfsm_json_text(result, "account.type") : "own model provider");
    rfsm_stream_finish(&client->stream);
}

static void on_ready(Client *client, const cJSON *result G_GNUC_UNUSED)
{
    if (client->errand == ASK_LOGIN)
        request(client, "account/read", cJSON_CreateObject(), on_account);
    else
        list_models(client, NULL);
}

static const char *api_key(const RfsmTalk *talk)
{
    const char *key = rfsm_sandbox_getenv(talk->place.sandbox, "CODEX_API_KEY");
    return key && *key ? key : NULL;
}

static void on_initialized(Client *client, const cJSON *result)
{
    rfsm_stream_notify(&client->stream, "initialized", NULL);
    /* Unlike `exec`, the server does not look at the variable. */
    if (!api_key(client->stream.talk)) {
        on_ready(client, result);
        return;
    }
    cJSON *params = cJSON_CreateObject();
    rfsm_json_put_text(params, "type", "apiKey");
    rfsm_json_put_text(params, "apiKey", api_key(client->stream.talk));
    request(client, "account/login/start", params, on_ready);
}

static void on_turn_completed(Client *client, const cJSON *turn)
{
    const char *message = rfsm_json_text_or(turn, "error.message", "the turn was interrupted");
    const cJSON *info = rfsm_json_get(turn, "error.codexErrorInfo");
    const char *code = cJSON_IsString(info) ? info->valuestring : "";
    int64_t status = rfsm_json_int(rfsm_json_first(info), "httpStatusCode", 0);
    RfsmEnd end = status                              ? rfsm_end_of_error(status, message)
                  : g_str_equal(code, "unauthorized") ? RFSM_END_LOGGED_OUT
                  : strstr(code, "LimitExceeded")     ? RFSM_END_RATE_LIMITED
                                                      : rfsm_codex_end_of_message(message);
    if (!rfsm_json_is(turn, "status", "completed"))
        rfsm_talk_end(client->stream.talk, end, "%s", message);
    rfsm_stream_finish(&client->stream);
}

static void on_notification(Client *client, const char *method, const cJSON *params)
{
    RfsmTalk *talk = client->stream.talk;
    const cJSON *item = rfsm_json_get(params, "item");
    if (g_str_equal(method, "item/started")) {
        if (rfsm_json_is(item, "type", "fileChange"))
            rfsm_json_put_copy(client->changes, rfsm_json_text_or(item, "id", ""),
                               rfsm_json_get(item, "changes"));
        rfsm_codex_progress(&client->stream, item);
    } else if (g_str_equal(method, "item/completed") &&
               rfsm_json_is(item, "type", "agentMessage")) {
        rfsm_talk_reply(talk, rfsm_json_text(item, "text"));
        rfsm_stream_progress(&client->stream, NULL, rfsm_json_text(item, "text"));
    } else if (g_str_equal(method, "thread/tokenUsage/updated")) {
        const cJSON *total = rfsm_json_get(params, "tokenUsage.total");
        rfsm_talk_total(talk, rfsm_usage_split(rfsm_json_int(total, "inputTokens", 0),
                                               rfsm_json_int(total, "outputTokens", 0),
                                               rfsm_json_int(total, "cachedInputTokens", 0),
                                               rfsm_json_int(total, "cacheWriteInputTokens", 0)));
    } else if (g_str_equal(method, "model/rerouted")) {
        rfsm_talk_expect(talk, "model", rfsm_json_text_or(params, "fromModel", "unchanged"),
                         rfsm_json_text(params, "toModel"));
    } else if (g_str_equal(method, "error") && rfsm_json_true(params, "willRetry")) {
        const cJSON *info = rfsm_json_first(rfsm_json_get(params, "error.codexErrorInfo"));
        rfsm_stream_retry(&client->stream, rfsm_json_int(info, "httpStatusCode", 0));
    } else if (g_str_equal(method, "turn/completed")) {
        on_turn_completed(client, rfsm_json_get(params, "turn"));
    }
}

static bool is_approved(Client *client, const char *message, const cJSON *params)
{
    g_autoptr(GStrvBuilder) items = g_strv_builder_new();
    rfsm_argv_add(items, "command: ", rfsm_json_text(params, "command"));
    rfsm_argv_add(items, "folder: ", rfsm_json_text(params, "cwd"));
    rfsm_argv_add(items, "host: ", rfsm_json_text(params, "networkApprovalContext.host"));
    const char *item = rfsm_json_text_or(params, "itemId", "");
    RFSM_JSON_EACH (change, cJSON_GetObjectItemCaseSensitive(client->changes, item))
        rfsm_argv_add(items, "file: ", rfsm_json_text(change, "path"));
    const cJSON *permissions = rfsm_json_get(params, "permissions");
    g_autofree char *printed = permissions ? rfsm_json_canonical(permissions) : NULL;
    rfsm_argv_add(items, "permissions: ", printed);
    rfsm_argv_add(items, "its reason: ", rfsm_json_text(params, "reason"));
    return rfsm_stream_approve(&client->stream, message, items);
}

/* No answer outlasts the turn: there is no "accept for this session". */
static void on_request(Client *client, const char *method, const cJSON *message)
{
    const cJSON *params = rfsm_json_get(message, "params");
    cJSON *result = cJSON_CreateObject();
    bool command = g_str_equal(method, "item/commandExecution/requestApproval");
    if (command || g_str_equal(method, "item/fileChange/requestApproval")) {
        const char *what = command ? "The writer asks to run a command outside Codex's own sandbox."
                                   : "The writer asks to change files outside Codex's own sandbox.";
        rfsm_json_put_text(result, "decision",
                           is_approved(client, what, params) ? "accept" : "decline");
    } else if (g_str_equal(method, "item/permissions/requestApproval")) {
        bool granted = is_approved(client, "The writer asks for more rights in this turn.", params);
        rfsm_json_put(result, "permissions",
                      granted ? rfsm_json_copy(rfsm_json_get(params, "permissions"))
                              : cJSON_CreateObject());
        rfsm_json_put_text(result, "scope", "turn");
    } else if (g_str_equal(method, "mcpServer/elicitation/request")) {
        rfsm_json_put_text(result, "action", "decline");
    } else {
        g_clear_pointer(&result, cJSON_Delete);
    }
    rfsm_stream_respond(&client->stream, message, result);
}

static void on_event(RfsmStream *stream, const cJSON *message)
{
    Client *client = stream->state;
    const char *method = rfsm_json_text(message, "method");
    if (stream->finished)
        return;
    if (method && rfsm_json_get(message, "id")) {
        on_request(client, method, message);
    } else if (method) {
        on_notification(client, method, rfsm_json_get(message, "params"));
    } else if (client->steering && rfsm_json_int(message, "id", -1) == client->steering) {
        stream->talk->answer->unheard = rfsm_json_get(message, "error") != NULL;
    } else if (client->handler && rfsm_json_int(message, "id", -1) == stream->id) {
        Handler *handler = client->handler;
        client->handler = NULL;
        const char *refusal = rfsm_json_text_or(message, "error.message", "the server refused");
        if (rfsm_json_get(message, "error"))
            rfsm_talk_end(stream->talk, rfsm_codex_end_of_message(refusal), "%s", refusal);
        else
            handler(client, rfsm_json_get(message, "result"));
    }
}

/* Text that comes too late for this turn is refused, and stays unheard. */
static void on_tick(RfsmStream *stream)
{
    Client *client = stream->state;
    const RfsmTask *task = stream->talk->task;
    g_autofree char *text = NULL;
    if (!client->turn || stream->talk->answer->unheard || !task->hear ||
        !task->hear(&text, task->user, &stream->failure) || !text)
        return;
    stream->talk->answer->unheard++;
    cJSON *params = turn_input(client, text);
    rfsm_json_put_text(params, "expectedTurnId", client->turn);
    request(client, "turn/steer", params, NULL);
    client->steering = stream->id;
}

static bool serve(RfsmTalk *talk, Errand errand, RfsmError **err)
{
    Client client = {
        .stream = {.talk = talk,
                   .input = "{\"id\":0,\"method\":\"initialize\",\"params\":{\"clientInfo\":"
                            "{\"name\":\"rfsm\",\"version\":\"" RFSM_VERSION "\"}}}\n",
                   .converse = true,
                   .stall_ms = rfsm_talk_patience(talk),
                   .noise = RFSM_STRINGS("elta\""),
                   .on_event = on_event,
                   .on_tick = on_tick,
                   .state = &client},
        .policy = rfsm_codex_policy(talk),
        .errand = errand,
        .handler = on_initialized,
        .changes = rfsm_pool_json(talk->pool, cJSON_CreateObject()),
    };
    GStrvBuilder *argv = rfsm_codex_argv(talk, "app-server");
    /* Or the key would be saved over the user's own login. */
    if (api_key(talk))
        g_strv_builder_add_many(argv, "-c", "cli_auth_credentials_store=\"ephemeral\"", NULL);
    return rfsm_stream_run(&client.stream, argv, err);
}

char *rfsm_codex_login(RfsmTalk *talk, RfsmError **err)
{
    /* Asked about a subscription, the server would go to the network for more than is needed. */
    if (api_key(talk))
        return g_strdup("CODEX_API_KEY");
    if (rfsm_json_get(rfsm_login_keys(talk->login), "tokens"))
        return g_strdup("subscription");
    if (!serve(talk, ASK_LOGIN, err))
        return NULL;
    if (talk->answer->problem)
        return RFSM_NULL(rfsm_talk_fail_unreadable(talk, err));
    return talk->answer->reply ? g_strdup(talk->answer->reply)
                               : RFSM_NULL(rfsm_talk_fail_logged_out(talk, err));
}

bool rfsm_codex_probe(RfsmTalk *talk, RfsmError **err)
{
    return serve(talk, PROBE, err) &&
           (talk->answer->end == RFSM_END_FAILED || rfsm_codex_try_sandbox(talk, err));
}

static bool call(RfsmTalk *talk, RfsmError **err)
{
    return serve(talk, CALL, err);
}

const RfsmProvider rfsm_provider_codex_desktop = {
    .name = "codex-desktop",
    .settings = RFSM_STRINGS("program", "args", "unlisted_model", "sandbox", "network_access",
                             "approval_policy", "approval_timeout", "mcp_allow", "graph"),
    .call = call,
    RFSM_CODEX_PROVIDER,
};
