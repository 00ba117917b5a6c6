#include "tools/mcp/session.h"

#include <errno.h>
#include <unistd.h>

#include "engine/base/text.h"

/* Newest first. For a server that has only tools, each differs from the last by additions. */
const char *const rfsm_mcp_session_versions[] = {"2025-11-25", "2025-06-18", "2025-03-26",
                                                 "2024-11-05", NULL};

RfsmMcpSession *rfsm_mcp_session_new(const RfsmMcpServer *server)
{
    RfsmMcpSession *session = g_atomic_rc_box_new0(RfsmMcpSession);
    session->server = server;
    g_mutex_init(&session->lock);
    g_cond_init(&session->changed);
    return session;
}

RfsmMcpSession *rfsm_mcp_session_ref(RfsmMcpSession *session)
{
    return g_atomic_rc_box_acquire(session);
}

static void clear_session(void *data)
{
    RfsmMcpSession *session = data;
    g_mutex_clear(&session->lock);
    g_cond_clear(&session->changed);
    g_free(session->id);
}

void rfsm_mcp_session_unref(RfsmMcpSession *session)
{
    g_atomic_rc_box_release_full(session, clear_session);
}

void rfsm_mcp_session_close(RfsmMcpSession *session)
{
    g_mutex_lock(&session->lock);
    session->closed = true;
    g_cond_broadcast(&session->changed);
    g_mutex_unlock(&session->lock);
}

bool rfsm_mcp_has_sessions(const char *version)
{
    return g_strv_contains(rfsm_mcp_session_versions, version);
}

static const cJSON *id_of(const cJSON *message)
{
    const cJSON *id = rfsm_json_get(message, "id");
    return cJSON_IsString(id) || cJSON_IsNumber(id) ? id : NULL;
}

cJSON *rfsm_mcp_object(const char *key, cJSON *value)
{
    cJSON *object = value ? cJSON_CreateObject() : NULL;
    if (object)
        rfsm_json_put(object, key, value);
    return object;
}

static cJSON *respond(const cJSON *request, const char *key, cJSON *value)
{
    cJSON *response = rfsm_mcp_object(key, value);
    rfsm_json_put_text(response, "jsonrpc", "2.0");
    rfsm_json_put_copy(response, "id", id_of(request));
    return response;
}

cJSON *rfsm_mcp_reply(const cJSON *request, cJSON *result)
{
    return respond(request, "result", result);
}

cJSON *rfsm_mcp_refusal(const cJSON *request, RfsmRpcCode code, const char *message)
{
    cJSON *error = rfsm_mcp_object("code", cJSON_CreateNumber(code));
    rfsm_json_put_text(error, "message", message);
    return respond(request, "error", error);
}

cJSON *rfsm_mcp_parse(const char *text, size_t length, cJSON **refusal)
{
    g_autoptr(RfsmError) error = NULL;
    g_autoptr(cJSON) message = rfsm_json_parse(text, length, &error);
    if (!message) {
        *refusal = rfsm_mcp_refusal(NULL, RFSM_RPC_PARSE_ERROR, error->message);
        return NULL;
    }
    bool asks =
        rfsm_json_text(message, "method") && (id_of(message) || !rfsm_json_get(message, "id"));
    bool answers = rfsm_json_get(message, "result") || rfsm_json_get(message, "error");
    if (!rfsm_json_is(message, "jsonrpc", "2.0") || asks == answers) {
        *refusal = rfsm_mcp_refusal(message, RFSM_RPC_INVALID_REQUEST,
                                    "expected one JSON-RPC 2.0 request, notification or response");
        return NULL;
    }
    return g_steal_pointer(&message);
}

bool rfsm_mcp_send(RfsmMcpOutlet outlet, const cJSON *message)
{
    /* Calls share standard output, and a pipe keeps only short writes whole. */
    static GMutex lines;
    g_autoptr(GMutexLocker) locker = outlet.events ? NULL : g_mutex_locker_new(&lines);

    g_autofree char *json = rfsm_json_canonical(message);
    g_autofree char *text = outlet.events
                                ? g_strconcat("event: message\ndata: ", json, "\n\n", NULL)
                                : g_strconcat(json, "\n", NULL);
    for (size_t sent = 0, length = strlen(text); sent < length;) {
        ssize_t count = write(outlet.fd, text + sent, length - sent);
        if (count < 0 && errno != EINTR)
            return false;
        sent += MAX(count, 0);
    }
    return true;
}

bool rfsm_mcp_send_last(RfsmMcpOutlet outlet, cJSON *message)
{
    bool sent = message && rfsm_mcp_send(outlet, message);
    cJSON_Delete(message);
    if (outlet.events)
        close(outlet.fd);
    return sent;
}

RfsmMcpClient rfsm_mcp_client_of(const cJSON *info, const cJSON *capabilities)
{
    /* An empty capability means forms; one that names only links does not. */
    const cJSON *elicitation = rfsm_json_get(capabilities, "elicitation");
    RfsmMcpClient client = {.can_elicit =
                                cJSON_IsObject(elicitation) &&
                                (!elicitation->child || rfsm_json_get(elicitation, "form"))};
    g_autofree char *name = rfsm_text_line(rfsm_json_text(info, "name"), 64);
    g_strlcpy(client.name, name, sizeof client.name);
    return client;
}

cJSON *rfsm_mcp_server_info(const RfsmMcpServer *server)
{
    cJSON *info = rfsm_mcp_object("name", cJSON_CreateString(server->name));
    rfsm_json_put_text(info, "version", RFSM_VERSION);
    return info;
}

static cJSON *introduce(const RfsmMcpServer *server)
{
    cJSON *result = rfsm_mcp_object("capabilities", rfsm_mcp_object("tools", cJSON_CreateObject()));
    if (server->instructions)
        rfsm_json_put_text(result, "instructions", server->instructions);
    return result;
}

static cJSON *initialize(RfsmMcpSession *session, const cJSON *params)
{
    g_mutex_lock(&session->lock);
    if (!session->greeted)
        session->client = rfsm_mcp_client_of(rfsm_json_get(params, "clientInfo"),
                                             rfsm_json_get(params, "capabilities"));
    session->greeted = true;
    g_mutex_unlock(&session->lock);

    const char *wanted = rfsm_json_text_or(params, "protocolVersion", "");
    cJSON *result = introduce(session->server);
    rfsm_json_put_text(result, "protocolVersion",
                       rfsm_mcp_has_sessions(wanted) ? wanted : rfsm_mcp_session_versions[0]);
    rfsm_json_put(result, "serverInfo", rfsm_mcp_server_info(session->server));
    return result;
}

bool rfsm_mcp_offers(const RfsmMcpServer *server, const RfsmMcpTool *tool)
{
    return !server->read_only || tool->effect == RFSM_MCP_READS;
}

RfsmField rfsm_mcp_arguments(const RfsmMcpTool *tool)
{
    static const RfsmField none[] = {{0}};
    return (RfsmField){"arguments", RFSM_TYPE_OBJECT, .fields = tool->params ? tool->params : none};
}

static cJSON *list_tools(const RfsmMcpServer *server)
{
    cJSON *result = cJSON_CreateObject();
    cJSON *list = cJSON_AddArrayToObject(result, "tools");
    for (const RfsmMcpTool *tool = server->tools; tool->name; tool++) {
        if (!rfsm_mcp_offers(server, tool))
            continue;
        RfsmField arguments = rfsm_mcp_arguments(tool);
        cJSON *item = rfsm_json_add_object(list);
        rfsm_json_put_text(item, "name", tool->name);
        rfsm_json_put_text(item, "description", tool->description);
        rfsm_json_put(item, "inputSchema", rfsm_fields_schema(&arguments));
        cJSON *hints = cJSON_AddObjectToObject(item, "annotations");
        rfsm_json_put_bool(hints, "readOnlyHint", tool->effect == RFSM_MCP_READS);
        rfsm_json_put_bool(hints, "destructiveHint", tool->effect == RFSM_MCP_DESTROYS);
        rfsm_json_put_bool(hints, "openWorldHint", tool->open_world);
    }
    return result;
}

bool rfsm_mcp_is_call(const cJSON *message)
{
    return id_of(message) && rfsm_json_is(message, "method", "tools/call");
}

static cJSON *receive_stateless(const RfsmMcpServer *server, const cJSON *request)
{
    cJSON *refusal = rfsm_mcp_stateless_refusal(request), *result = NULL;
    if (refusal)
        return refusal;
    if (rfsm_json_is(request, "method", "tools/list")) {
        result = list_tools(server);
    } else if (rfsm_json_is(request, "method", "server/discover")) {
        result = introduce(server);
        rfsm_json_put(result, "supportedVersions", rfsm_mcp_stateless_versions());
    } else {
        return rfsm_mcp_refusal(request, RFSM_RPC_METHOD_NOT_FOUND, "Method not found");
    }
    /* The next server of this name may be read-only, or belong to another step. */
    rfsm_json_put_int(result, "ttlMs", 0);
    rfsm_json_put_text(result, "cacheScope", "private");
    return rfsm_mcp_reply(request, rfsm_mcp_stateless_stamp(server, result, "complete"));
}

cJSON *rfsm_mcp_session_receive(RfsmMcpSession *session, const cJSON *message)
{
    const char *method = rfsm_json_text(message, "method");
    if (!method) {
        rfsm_mcp_calls_answer(session, message);
        return NULL;
    }
    if (!id_of(message)) {
        if (g_str_equal(method, "notifications/cancelled"))
            rfsm_mcp_calls_cancel(session, rfsm_json_get(message, "params.requestId"));
        return NULL;
    }
    if (rfsm_mcp_is_stateless(session, message))
        return receive_stateless(session->server, message);
    if (g_str_equal(method, "initialize"))
        return rfsm_mcp_reply(message, initialize(session, rfsm_json_get(message, "params")));
    if (g_str_equal(method, "ping"))
        return rfsm_mcp_reply(message, cJSON_CreateObject());
    if (g_str_equal(method, "tools/list"))
        return rfsm_mcp_reply(message, list_tools(session->server));
    return rfsm_mcp_refusal(message, RFSM_RPC_METHOD_NOT_FOUND, "Method not found");
}
