/* MCP's streamable HTTP transport. */
#include "tools/mcp/threads.h"

#include <microhttpd.h>

/* Clients often leave without a word, so the session that has been idle longest makes room. */
enum { MAX_SESSIONS = 256 };

typedef struct Endpoint {
    const RfsmMcpServer *server;
    RfsmMcpThreads *threads;
    RfsmMcpSession *shared; /* by the clients that have none */
    GMutex lock;
    GQueue sessions; /* the latest to speak first */
} Endpoint;

static void dismiss(void *session)
{
    rfsm_mcp_session_close(session);
    rfsm_mcp_session_unref(session);
}

static void refuse(RfsmHttpRequest *request, int status, const cJSON *message, const char *why)
{
    g_autoptr(cJSON) refusal = rfsm_mcp_refusal(message, RFSM_RPC_INVALID_REQUEST, why);
    rfsm_http_reply_json(request, status, refusal);
}

static void welcome(Endpoint *endpoint, RfsmHttpRequest *request, const cJSON *message)
{
    RfsmMcpSession *session = rfsm_mcp_session_new(endpoint->server);
    session->id = rfsm_http_secret();
    g_autoptr(cJSON) reply = rfsm_mcp_session_receive(session, message);
    rfsm_http_reply_json(request, MHD_HTTP_OK, reply);
    rfsm_http_add_header(request, "Mcp-Session-Id", session->id);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&endpoint->lock);
    g_queue_push_head(&endpoint->sessions, session);
    if (endpoint->sessions.length > MAX_SESSIONS)
        dismiss(g_queue_pop_tail(&endpoint->sessions));
}

/* A reference to the request's session, or NULL after refusing it. */
static RfsmMcpSession *find_session(Endpoint *endpoint, RfsmHttpRequest *request,
                                    const cJSON *message, bool leaving)
{
    const char *id = rfsm_http_header(request, "Mcp-Session-Id");
    const char *version = rfsm_http_header(request, "MCP-Protocol-Version");
    if (!id || (version && !rfsm_mcp_has_sessions(version))) {
        refuse(request, MHD_HTTP_BAD_REQUEST, message,
               id ? "unsupported MCP-Protocol-Version" : "no Mcp-Session-Id: initialize first");
        return NULL;
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&endpoint->lock);
    for (GList *link = endpoint->sessions.head; link; link = link->next) {
        RfsmMcpSession *session = link->data;
        if (!g_str_equal(session->id, id))
            continue;
        rfsm_mcp_session_ref(session);
        g_queue_delete_link(&endpoint->sessions, link);
        if (leaving)
            dismiss(session);
        else
            g_queue_push_head(&endpoint->sessions, session);
        return session;
    }
    refuse(request, MHD_HTTP_NOT_FOUND, message, "the session has ended: initialize again");
    return NULL;
}

static void stream_call(Endpoint *endpoint, RfsmHttpRequest *request, RfsmMcpSession *session,
                        const cJSON *message)
{
    /* As a stream, because progress or a question may come before the result. */
    RfsmMcpOutlet outlet = {rfsm_http_stream(request), .events = true};
    if (outlet.fd >= 0)
        rfsm_mcp_threads_call(endpoint->threads, session, rfsm_json_copy(message), outlet);
}

static bool says(const RfsmHttpRequest *request, const char *header, const char *value)
{
    g_autofree char *given = g_strdup(rfsm_http_header(request, header));
    return given && g_str_equal(g_strstrip(given), value);
}

/* The first header that does not repeat what the body says, or NULL. */
static const char *stray_header(const RfsmHttpRequest *request, const cJSON *message)
{
    const char *version = rfsm_mcp_stateless_version(message);
    if (version && !says(request, "MCP-Protocol-Version", version))
        return "MCP-Protocol-Version";
    if (!says(request, "Mcp-Method", rfsm_json_text_or(message, "method", "")))
        return "Mcp-Method";
    if (!rfsm_mcp_is_call(message))
        return NULL;
    const char *name = rfsm_json_text_or(message, "params.name", "");
    g_autofree char *encoded = g_base64_encode((const guchar *)name, strlen(name));
    g_autofree char *wrapped = g_strdup_printf("=?base64?%s?=", encoded);
    return says(request, "Mcp-Name", name) || says(request, "Mcp-Name", wrapped) ? NULL
                                                                                 : "Mcp-Name";
}

static void post_stateless(Endpoint *endpoint, RfsmHttpRequest *request, const cJSON *message)
{
    /* The ids of different clients coincide, so none may cancel or answer by one. */
    if (!rfsm_json_get(message, "id") || !rfsm_json_get(message, "method")) {
        rfsm_http_reply(request, MHD_HTTP_ACCEPTED, "text/plain", "");
        return;
    }
    const char *stray = stray_header(request, message);
    g_autofree char *why =
        stray ? g_strconcat(stray, " is missing, or is not as in the body", NULL) : NULL;
    g_autoptr(cJSON) reply = stray ? rfsm_mcp_refusal(message, RFSM_RPC_HEADER_MISMATCH, why)
                                   : rfsm_mcp_stateless_refusal(message);
    if (reply) {
        rfsm_http_reply_json(request, MHD_HTTP_BAD_REQUEST, reply);
    } else if (rfsm_mcp_is_call(message)) {
        stream_call(endpoint, request, endpoint->shared, message);
    } else {
        reply = rfsm_mcp_session_receive(endpoint->shared, message);
        rfsm_http_reply_json(
            request, rfsm_json_get(reply, "error") ? MHD_HTTP_NOT_FOUND : MHD_HTTP_OK, reply);
    }
}

static void post(Endpoint *endpoint, RfsmHttpRequest *request)
{
    const GString *body = rfsm_http_body(request);
    g_autoptr(cJSON) reply = NULL;
    g_autoptr(cJSON) message = rfsm_mcp_parse(body->str, body->len, &reply);
    if (!message) {
        rfsm_http_reply_json(request, MHD_HTTP_BAD_REQUEST, reply);
        return;
    }
    const char *version = rfsm_http_header(request, "MCP-Protocol-Version");
    bool greets = rfsm_json_is(message, "method", "initialize") && rfsm_json_get(message, "id");
    if (!rfsm_http_header(request, "Mcp-Session-Id") &&
        (rfsm_mcp_is_stateless(endpoint->shared, message) ||
         (!greets && version && !rfsm_mcp_has_sessions(version)))) {
        post_stateless(endpoint, request, message);
        return;
    }
    if (greets) {
        welcome(endpoint, request, message);
        return;
    }
    g_autoptr(RfsmMcpSession) session = find_session(endpoint, request, message, false);
    if (!session)
        return;
    if (rfsm_mcp_is_call(message)) {
        stream_call(endpoint, request, session, message);
        return;
    }
    reply = rfsm_mcp_session_receive(session, message);
    if (reply)
        rfsm_http_reply_json(request, MHD_HTTP_OK, reply);
    else
        rfsm_http_reply(request, MHD_HTTP_ACCEPTED, "text/plain", "");
}

static void handle(RfsmHttpRequest *request, const char *method, const char *path, void *endpoint)
{
    if (!g_str_equal(path, "/mcp")) {
        refuse(request, MHD_HTTP_NOT_FOUND, NULL, "the endpoint is /mcp");
    } else if (g_str_equal(method, "POST")) {
        post(endpoint, request);
    } else if (g_str_equal(method, "DELETE")) {
        g_autoptr(RfsmMcpSession) session = find_session(endpoint, request, NULL, true);
        if (session)
            rfsm_http_reply(request, MHD_HTTP_OK, "text/plain", "");
    } else {
        refuse(request, MHD_HTTP_METHOD_NOT_ALLOWED, NULL, "rfsm speaks only when it is asked");
        rfsm_http_add_header(request, "Allow", "POST, DELETE");
    }
}

bool rfsm_mcp_serve_http(const RfsmMcpServer *server, int port, RfsmHttpReady ready,
                         RfsmError **err)
{
    Endpoint endpoint = {server, rfsm_mcp_threads_new(), rfsm_mcp_session_new(server)};
    g_mutex_init(&endpoint.lock);
    bool served = rfsm_http_serve(port, "/mcp", ready, handle, &endpoint, err);
    rfsm_mcp_threads_free(endpoint.threads);
    rfsm_mcp_session_unref(endpoint.shared);
    g_queue_clear_full(&endpoint.sessions, dismiss);
    g_mutex_clear(&endpoint.lock);
    return served;
}
