/* MCP's streamable HTTP transport. */
#include "tools/mcp/threads.h"

#include <microhttpd.h>

/* Clients often leave without a word, so the session that has been idle longest makes room. */
enum { MAX_SESSIONS = 256 };

typedef struct Endpoint {
    const RfsmMcpServer *server;
    RfsmMcpThreads *threads;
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
    if (!id || (version && !rfsm_mcp_speaks(version))) {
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

static void post(Endpoint *endpoint, RfsmHttpRequest *request)
{
    const GString *body = rfsm_http_body(request);
    g_autoptr(cJSON) reply = NULL;
    g_autoptr(cJSON) message = rfsm_mcp_parse(body->str, body->len, &reply);
    if (!message) {
        rfsm_http_reply_json(request, MHD_HTTP_BAD_REQUEST, reply);
        return;
    }
    if (rfsm_json_is(message, "method", "initialize") && rfsm_json_get(message, "id")) {
        welcome(endpoint, request, message);
        return;
    }
    g_autoptr(RfsmMcpSession) session = find_session(endpoint, request, message, false);
    if (!session)
        return;
    if (rfsm_mcp_is_call(message)) {
        /* As a stream, because the tool may have a question to put before its result. */
        RfsmMcpOutlet outlet = {rfsm_http_stream(request), .events = true};
        if (outlet.fd >= 0)
            rfsm_mcp_threads_call(endpoint->threads, session, g_steal_pointer(&message), outlet);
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
    Endpoint endpoint = {server, rfsm_mcp_threads_new()};
    g_mutex_init(&endpoint.lock);
    bool served = rfsm_http_serve(port, "/mcp", ready, handle, &endpoint, err);
    rfsm_mcp_threads_free(endpoint.threads);
    g_queue_clear_full(&endpoint.sessions, dismiss);
    g_mutex_clear(&endpoint.lock);
    return served;
}
