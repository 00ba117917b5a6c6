/* A client of the Agent Client Protocol, version 1: one process and one prompt to a call. */

#include <string.h>

#include "adapters/agents/acp.h"
#include "adapters/agents/stream.h"
#include "engine/base/text.h"

enum { AUTH_REQUIRED = -32000, MAX_SAID_BYTES = 8 << 20 };

typedef struct Client Client;
typedef void Handler(Client *client, const cJSON *result);

/* One request is open at a time; each result's handler sends the next. */
struct Client {
    RfsmStream stream;
    RfsmTalk *talk;
    Handler *handler;
    bool prompted, thinking;
    const char *session;
    cJSON *state;   /* the session's modes, models and configOptions, as last told */
    cJSON *tools;   /* by id: the kind of each tool call */
    size_t settled; /* how many of the `choices` are */
    bool chosen;    /* whether the next has been asked for */
    GString *said;  /* since its last tool call */
};

/* What is chosen for a session: by a config option of that category, or else in the older way. */
static const struct Choice {
    const char *setting, *category, *current, *method, *key;
} choices[] = {
    {"model", "model", "models.currentModelId", "session/set_model", "modelId"},
    {"effort", "thought_level"},
    {"permission_mode", "mode", "modes.currentModeId", "session/set_mode", "modeId"},
};

static void request(Client *client, const char *method, cJSON *params, Handler *handler)
{
    client->handler = handler;
    rfsm_stream_request(&client->stream, method, params);
}

static cJSON *about_session(const Client *client)
{
    cJSON *params = cJSON_CreateObject();
    rfsm_json_put_text(params, "sessionId", client->session);
    return params;
}

/* A piece may end in the middle of a secret, so a message is passed on only once it is whole. */
static void end_message(Client *client)
{
    if (!client->said->len)
        return;
    rfsm_talk_reply(client->talk, client->said->str);
    rfsm_stream_progress(&client->stream, NULL, client->said->str);
    g_string_truncate(client->said, 0);
}

/* The total shows whether thoughts are counted beside the output. Cached tokens are taken to be
 * part of the input unless they could not be. */
static RfsmUsage read_usage(const cJSON *usage)
{
    RfsmUsage told = rfsm_usage_add((RfsmUsage){rfsm_json_int(usage, "inputTokens", 0),
                                                rfsm_json_int(usage, "outputTokens", 0),
                                                rfsm_json_int(usage, "cachedReadTokens", 0),
                                                rfsm_json_int(usage, "cachedWriteTokens", 0)},
                                    (RfsmUsage){0});
    int64_t thoughts = CLAMP(rfsm_json_int(usage, "thoughtTokens", 0), 0, G_MAXINT32);
    int64_t cached = told.cache_read + told.cache_write;
    int64_t beyond =
        CLAMP(rfsm_json_int(usage, "totalTokens", 0), 0, INT64_MAX) - told.input - told.output;
    if (cached <= told.input && beyond != cached && beyond != cached + thoughts)
        told.input -= cached;
    if (thoughts > told.output || beyond == thoughts || beyond == cached + thoughts)
        told.output += thoughts;
    return told;
}

static void on_answered(Client *client, const cJSON *result)
{
    RfsmTalk *talk = client->talk;
    const char *reason = rfsm_json_text_or(result, "stopReason", "none");
    if (!talk->answer->counted && !talk->provider->acp->tally && rfsm_json_get(result, "usage"))
        rfsm_talk_count(talk, read_usage(rfsm_json_get(result, "usage")));
    end_message(client);
    if (!talk->answer->reply)
        rfsm_talk_reply(talk, "");
    if (g_str_equal(reason, "max_tokens"))
        rfsm_talk_end(talk, RFSM_END_FAILED, "its context window or its output is full");
    else if (!g_str_equal(reason, "end_turn"))
        rfsm_talk_end(talk, RFSM_END_FAILED, "it stopped for the reason '%s'", reason);
    rfsm_stream_finish(&client->stream);
}

static void prompt(Client *client)
{
    RfsmTalk *talk = client->talk;
    if (talk->answer->problem || !talk->task->prompt) {
        rfsm_stream_finish(&client->stream);
        return;
    }
    g_autofree char *text = g_strconcat(RFSM_PROMPT_HEAD, talk->task->prompt, NULL);
    cJSON *params = about_session(client);
    cJSON *block = rfsm_json_add_object(rfsm_json_put(params, "prompt", cJSON_CreateArray()));
    rfsm_json_put_text(block, "type", "text");
    rfsm_json_put_text(block, "text", text);
    rfsm_talk_session(talk, client->session);
    client->prompted = true;
    request(client, "session/prompt", params, on_answered);
}

/* Qwen Code wraps a model's name in that of its route. */
static const char *plain(const Client *client, const char *value)
{
    g_autoptr(GRegex) route = g_regex_new("^\\$runtime\\|.*\\||\\([\\w-]+\\)$", 0, 0, NULL);
    return value ? rfsm_pool_text(client->talk->pool,
                                  g_regex_replace_literal(route, value, -1, 0, "", 0, NULL))
                 : NULL;
}

/* The option's own spelling of `wanted`, or NULL. Its values may come in groups. */
static const char *find_value(const Client *client, const cJSON *option, const char *wanted)
{
    const char *value = rfsm_json_text(option, "value");
    if (rfsm_same(value, wanted) || rfsm_same(plain(client, value), wanted))
        return value;
    RFSM_JSON_EACH (member, rfsm_json_get(option, "options"))
        if ((value = find_value(client, member, wanted)))
            return value;
    return NULL;
}

static const cJSON *find_option(const Client *client, const char *category)
{
    RFSM_JSON_EACH (option, rfsm_json_get(client->state, "configOptions"))
        if (rfsm_json_is(option, "category", category) || rfsm_json_is(option, "id", category))
            return option;
    return NULL;
}

static Handler choose;

/* True if it has asked for a change, whose result comes back to choose(). */
static bool settle(Client *client, const struct Choice *choice, const char *wanted)
{
    RfsmTalk *talk = client->talk;
    const cJSON *option = find_option(client, choice->category);
    const char *told = option            ? rfsm_json_text(option, "currentValue")
                       : choice->current ? rfsm_json_text(client->state, choice->current)
                                         : NULL;
    const char *seen = rfsm_same(told, wanted) ? told : plain(client, told);
    const char *offered = wanted ? find_value(client, option, wanted) : NULL;
    bool holds = !wanted || rfsm_same(wanted, seen);
    /* An order's priority gives an effort, which a model need not have. And the older way to
     * choose has an empty result. */
    if (!seen || (!holds && ((!offered && !choice->method) || (!option && client->chosen)))) {
        rfsm_talk_claim(talk, choice->setting, wanted, RFSM_REQUESTED);
        return false;
    }
    if (holds || client->chosen || (option && !offered)) {
        rfsm_talk_expect(talk, choice->setting, wanted, seen);
        return false;
    }
    cJSON *params = about_session(client);
    if (option)
        rfsm_json_put_text(params, "configId", rfsm_json_text(option, "id"));
    rfsm_json_put_text(params, option ? "value" : choice->key, option ? offered : wanted);
    request(client, option ? "session/set_config_option" : choice->method, params, choose);
    return true;
}

static void choose(Client *client, const cJSON *result)
{
    RfsmTalk *talk = client->talk;
    const char *wanted[G_N_ELEMENTS(choices)] = {talk->model, talk->place.agent->effort,
                                                 talk->provider->acp->mode};
    RFSM_EACH (key, RFSM_STRINGS("configOptions", "models", "modes"))
        if (rfsm_json_get(result, key))
            rfsm_json_put_copy(client->state, key, rfsm_json_get(result, key));
    for (; client->settled < G_N_ELEMENTS(choices) && !talk->answer->problem; client->settled++)
        if ((client->chosen = settle(client, &choices[client->settled], wanted[client->settled])))
            return;
    if (talk->provider->acp->model_key &&
        !(talk->model && rfsm_json_is(talk->answer->policy, "model.level", "verified")))
        rfsm_talk_end(talk, RFSM_END_MISMATCH, "it would choose a model by itself");
    prompt(client);
}

static void on_session(Client *client, const cJSON *result)
{
    const char *id = rfsm_json_text_or(result, "sessionId", client->session);
    client->session = rfsm_pool_text(client->talk->pool, g_strdup(id));
    if (!id)
        rfsm_talk_end(client->talk, RFSM_END_FAILED, "it began no session");
    choose(client, result);
}

static cJSON *name_values(const cJSON *map)
{
    cJSON *list = cJSON_CreateArray();
    RFSM_JSON_EACH (item, map) {
        cJSON *pair = rfsm_json_add_object(list);
        rfsm_json_put_text(pair, "name", item->string);
        rfsm_json_put_copy(pair, "value", item);
    }
    return list;
}

/* A server at a URL is left out if the agent cannot reach such. */
static cJSON *list_servers(RfsmTalk *talk, const cJSON *able)
{
    cJSON *list = cJSON_CreateArray();
    RfsmTexts names = NULL;
    RFSM_JSON_EACH (given, talk->place.servers) {
        const char *url = rfsm_json_text_or(given, "httpUrl", rfsm_json_text(given, "url"));
        const char *type = rfsm_json_is(given, "type", "sse") ? "sse" : "http";
        if (url ? !rfsm_json_true(able, type) : !rfsm_json_text(given, "command"))
            continue;
        cJSON *server = rfsm_json_add_object(list);
        rfsm_json_put_text(server, "name", given->string);
        RFSM_APPEND(talk->pool, names, given->string);
        if (url) {
            rfsm_json_put_text(server, "type", type);
            rfsm_json_put_text(server, "url", url);
            rfsm_json_put(server, "headers", name_values(rfsm_json_get(given, "headers")));
            continue;
        }
        const cJSON *args = rfsm_json_get(given, "args");
        rfsm_json_put_text(server, "command", rfsm_json_text(given, "command"));
        rfsm_json_put(server, "args", args ? rfsm_json_copy(args) : cJSON_CreateArray());
        rfsm_json_put(server, "env", name_values(rfsm_json_get(given, "env")));
    }
    g_autofree char *joined = rfsm_texts_join(names, ",");
    rfsm_talk_claim(talk, "mcp_servers", names ? joined : "none", RFSM_REQUESTED);
    return list;
}

static void on_initialized(Client *client, const cJSON *result)
{
    RfsmTalk *talk = client->talk;
    if (rfsm_json_int(result, "protocolVersion", 0) != 1) {
        rfsm_talk_end(talk, RFSM_END_FAILED, "it does not speak version 1 of the protocol");
        return;
    }
    const cJSON *able = rfsm_json_get(result, "agentCapabilities");
    const char *way = !talk->task->session                                ? NULL
                      : rfsm_json_get(able, "sessionCapabilities.resume") ? "session/resume"
                      : rfsm_json_true(able, "loadSession")               ? "session/load"
                                                                          : NULL;
    client->session = way ? talk->task->session : NULL;
    cJSON *params = way ? about_session(client) : cJSON_CreateObject();
    rfsm_json_put_text(params, "cwd", talk->place.sandbox->root);
    rfsm_json_put(params, "mcpServers", list_servers(talk, rfsm_json_get(able, "mcpCapabilities")));
    request(client, rfsm_or(way, "session/new"), params, on_session);
}

static void on_error(Client *client, const cJSON *error)
{
    const char *details = rfsm_json_text(error, "data.details");
    g_autofree char *text =
        g_strjoin(": ", rfsm_json_text_or(error, "message", "it refused"), details, NULL);
    g_auto(GStrv) quoted = rfsm_text_captures(rfsm_or(details, ""), "^([45]\\d\\d) ", 0);
    int64_t code = *quoted ? g_ascii_strtoll(*quoted, NULL, 10) : rfsm_json_int(error, "code", 0);
    RfsmEnd worded = rfsm_end_of_words(text);
    /* Gemini CLI gives 500 for whatever has lost its status. */
    bool status = code >= 400 && code < 600 && (code != 500 || worded == RFSM_END_FAILED);
    RfsmEnd end = code == AUTH_REQUIRED ? RFSM_END_LOGGED_OUT
                  : client->chosen      ? RFSM_END_MISMATCH
                  : status              ? rfsm_end_of_error(code, text)
                                        : worded;
    end_message(client);
    rfsm_talk_end(client->talk, end, "%s", text);
    rfsm_stream_finish(&client->stream);
}

static void on_update(Client *client, const cJSON *update)
{
    RfsmTalk *talk = client->talk;
    const char *type = rfsm_json_text_or(update, "sessionUpdate", "");
    const char *id = rfsm_json_text(update, "toolCallId");
    const cJSON *usage = rfsm_json_get(update, "_meta.usage"); /* of one request, from Qwen Code */
    if (usage)
        rfsm_talk_count(talk, rfsm_usage_add(talk->answer->usage, read_usage(usage)));
    if (id && rfsm_json_text(update, "kind"))
        rfsm_json_put_copy(client->tools, id, rfsm_json_get(update, "kind"));
    bool thought = client->thinking;
    client->thinking = g_str_equal(type, "agent_thought_chunk");
    if (client->thinking && !thought) {
        rfsm_stream_progress(&client->stream, "thinking", NULL);
    } else if (g_str_equal(type, "agent_message_chunk")) {
        if (rfsm_json_true(update, "_meta.reset")) /* Gemini CLI begins its message again */
            g_string_truncate(client->said, 0);
        if (client->said->len < MAX_SAID_BYTES)
            g_string_append(client->said, rfsm_json_text_or(update, "content.text", ""));
    } else if (id) {
        end_message(client);
        rfsm_talk_reply(talk, NULL);
        if (g_str_equal(type, "tool_call"))
            rfsm_stream_progress(&client->stream, NULL, rfsm_json_text(update, "title"));
    } else if (g_str_equal(type, "usage_update") && rfsm_json_is(update, "cost.currency", "USD") &&
               rfsm_json_number(update, "cost.amount", 0) > 0) { /* 0 is a model with no price */
        rfsm_talk_total_cost(talk, rfsm_json_number(update, "cost.amount", 0));
    }
}

static bool is_allowed(Client *client, const cJSON *call)
{
    const RfsmTalk *talk = client->talk;
    const cJSON *known =
        cJSON_GetObjectItemCaseSensitive(client->tools, rfsm_json_text_or(call, "toolCallId", ""));
    const char *kind =
        rfsm_json_text_or(call, "kind", rfsm_or(cJSON_GetStringValue(known), "other"));
    if (talk->answer->problem || g_str_equal(kind, "switch_mode"))
        return false;
    bool looks = g_strv_contains(RFSM_STRINGS("read", "search", "think"), kind);
    /* An MCP tool is of the kind `other`. It is the sandbox that keeps a reviewer from writing. */
    if (!talk->place.writes)
        return looks || g_str_equal(kind, "other");
    if (looks || g_str_equal(kind, "edit") || !client->stream.stall_ms)
        return true;
    const cJSON *input = rfsm_json_get(call, "rawInput");
    g_autofree char *printed = rfsm_json_first(input) ? rfsm_json_canonical(input) : NULL;
    g_autoptr(GStrvBuilder) items = g_strv_builder_new();
    rfsm_argv_add(items, "tool: ", rfsm_json_text_or(call, "title", kind));
    rfsm_argv_add(items, "input: ", printed);
    return rfsm_stream_approve(&client->stream, "The writer asks to use a tool.", items);
}

/* No answer outlasts the request. */
static cJSON *answer_permission(Client *client, const cJSON *params)
{
    const cJSON *call = rfsm_json_get(params, "toolCall");
    end_message(client);
    bool allowed = is_allowed(client, call);
    if (!allowed)
        rfsm_stream_progress(&client->stream, "refused:", rfsm_json_text(call, "title"));
    const char *id = NULL;
    RFSM_JSON_EACH (option, rfsm_json_get(params, "options"))
        if (!id && rfsm_json_is(option, "kind", allowed ? "allow_once" : "reject_once"))
            id = rfsm_json_text(option, "optionId");
    cJSON *result = cJSON_CreateObject();
    cJSON *outcome = rfsm_json_put(result, "outcome", cJSON_CreateObject());
    rfsm_json_put_text(outcome, "outcome", id ? "selected" : "cancelled");
    if (id)
        rfsm_json_put_text(outcome, "optionId", id);
    return result;
}

/* The protocol has no steering, but Qwen Code asks for any between its tool calls. */
static cJSON *answer_steering(Client *client)
{
    const RfsmTask *task = client->talk->task;
    cJSON *result = cJSON_CreateObject();
    cJSON *messages = rfsm_json_put(result, "messages", cJSON_CreateArray());
    g_autofree char *text = NULL;
    if (task->hear && task->hear(&text, task->user, &client->stream.failure) && text)
        rfsm_json_add_text(messages, text);
    return result;
}

static void on_event(RfsmStream *stream, const cJSON *message)
{
    Client *client = stream->state;
    const char *method = rfsm_json_text(message, "method");
    const cJSON *params = rfsm_json_get(message, "params");
    if (stream->finished)
        return;
    if (method && rfsm_json_get(message, "id")) {
        rfsm_stream_respond(
            stream, message,
            g_str_equal(method, "session/request_permission") ? answer_permission(client, params)
            : g_str_equal(method, "craft/drainMidTurnQueue")  ? answer_steering(client)
                                                              : NULL);
    } else if (method) {
        /* What comes before the prompt is the conversation so far, told again. */
        if (client->prompted && g_str_equal(method, "session/update") &&
            rfsm_json_is(params, "sessionId", client->session))
            on_update(client, rfsm_json_get(params, "update"));
    } else if (rfsm_json_int(message, "id", -1) == stream->id) {
        if (rfsm_json_get(message, "error"))
            on_error(client, rfsm_json_get(message, "error"));
        else
            client->handler(client, rfsm_json_get(message, "result"));
    }
}

static bool cancel(RfsmStream *stream)
{
    const Client *client = stream->state;
    if (client->prompted)
        rfsm_stream_notify(stream, "session/cancel", about_session(client));
    return client->prompted;
}

static GStrvBuilder *build_argv(const RfsmTalk *talk)
{
    const RfsmAcpProfile *profile = talk->provider->acp;
    const RfsmAcpRole *role = talk->place.writes ? &profile->writer : &profile->reviewer;
    GStrvBuilder *argv = rfsm_talk_argv(talk);
    g_strv_builder_addv(argv, (const char **)rfsm_acp_fill(talk, profile->both.args));
    g_strv_builder_addv(argv, (const char **)rfsm_acp_fill(talk, role->args));
    return argv;
}

/* With no prompt in the task, it stops short of the model. */
bool rfsm_acp_probe(RfsmTalk *talk, RfsmError **err)
{
    g_autoptr(GString) said = g_string_new(NULL);
    Client client = {
        .stream = {.talk = talk,
                   .input = "{\"jsonrpc\":\"2.0\",\"id\":0,\"method\":\"initialize\",\"params\":"
                            "{\"protocolVersion\":1,\"clientCapabilities\":{},\"clientInfo\":"
                            "{\"name\":\"rfsm\",\"version\":\"" RFSM_VERSION "\"}}}\n",
                   .converse = true,
                   .stall_ms = rfsm_talk_patience(talk),
                   .noise = RFSM_STRINGS("_chunk\""),
                   .noise_bytes = RFSM_LINE_LIMIT,
                   .on_event = on_event,
                   .cancel = cancel,
                   .state = &client},
        .talk = talk,
        .handler = on_initialized,
        .state = rfsm_pool_json(talk->pool, cJSON_CreateObject()),
        .tools = rfsm_pool_json(talk->pool, cJSON_CreateObject()),
        .said = said,
    };
    return rfsm_stream_run(&client.stream, build_argv(talk), err);
}

static bool tally(RfsmTalk *talk, RfsmError **err)
{
    g_auto(RfsmResult) result = {0};
    if (!rfsm_talk_run(talk, rfsm_acp_fill(talk, talk->provider->acp->tally), &result, err))
        return false;
    g_autoptr(cJSON) rows = rfsm_json_parse(result.out->str, result.out->len, NULL);
    const cJSON *row = rfsm_json_first(rows);
    if (cJSON_IsNumber(rfsm_json_get(row, "input")))
        rfsm_talk_total(talk, rfsm_usage_add((RfsmUsage){rfsm_json_int(row, "input", 0),
                                                         rfsm_json_int(row, "output", 0),
                                                         rfsm_json_int(row, "cache_read", 0),
                                                         rfsm_json_int(row, "cache_write", 0)},
                                             (RfsmUsage){0}));
    RfsmAnswer *answer = talk->answer;
    int64_t status = rfsm_json_int(row, "status", 0);
    if (status && (answer->end == RFSM_END_FAILED || answer->end >= RFSM_END_RATE_LIMITED))
        answer->end = rfsm_end_of_error(status, answer->problem);
    return true;
}

bool rfsm_acp_call(RfsmTalk *talk, RfsmError **err)
{
    return rfsm_acp_probe(talk, err) &&
           (!talk->provider->acp->tally || !talk->answer->session || tally(talk, err));
}
