#include "tools/web/http.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <microhttpd.h>
#include <sys/random.h>
#include <unistd.h>

#include "engine/base/interrupt.h"
#include "engine/base/library.h"
#include "engine/base/text.h"

enum { MAX_CONNECTIONS = 256, IDLE_S = 120, STRANGER_S = 10 };

#define FUNCTIONS(X)                                                                               \
    X(MHD_, add_response_header)                                                                   \
    X(MHD_, create_response_from_buffer)                                                           \
    X(MHD_, create_response_from_pipe)                                                             \
    X(MHD_, destroy_response)                                                                      \
    X(MHD_, get_daemon_info)                                                                       \
    X(MHD_, lookup_connection_value)                                                               \
    X(MHD_, queue_response)                                                                        \
    X(MHD_, set_connection_option)                                                                 \
    X(MHD_, start_daemon)                                                                          \
    X(MHD_, stop_daemon)

static struct {
    FUNCTIONS(RFSM_LIBRARY_MEMBER)
} mhd;

static RfsmLibrary library = {
    .file = "libmicrohttpd.so.12",
    .names = (const char *const[]){FUNCTIONS(RFSM_LIBRARY_NAME) NULL},
    .pointers = &mhd,
};

typedef struct Server {
    const char *token;
    RfsmHttpHandler handler;
    void *user;
} Server;

struct RfsmHttpRequest {
    const Server *server;
    struct MHD_Connection *connection;
    GString *body;
    struct MHD_Response *response;
    int status;
};

char *rfsm_http_secret(void)
{
    unsigned char bytes[32];
    if (getentropy(bytes, sizeof bytes) != 0)
        g_error("the kernel gave no random bytes");
    return rfsm_text_sha256(bytes, sizeof bytes);
}

const char *rfsm_http_header(const RfsmHttpRequest *request, const char *name)
{
    return mhd.lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

const char *rfsm_http_query(const RfsmHttpRequest *request, const char *name)
{
    return mhd.lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

const GString *rfsm_http_body(const RfsmHttpRequest *request)
{
    return request->body;
}

void rfsm_http_add_header(RfsmHttpRequest *request, const char *name, const char *value)
{
    mhd.add_response_header(request->response, name, value);
}

static void respond(RfsmHttpRequest *request, int status, const char *type,
                    struct MHD_Response *response)
{
    request->status = status;
    request->response = response;
    rfsm_http_add_header(request, "Content-Type", type);
    rfsm_http_add_header(request, "Cache-Control", "no-store");
    rfsm_http_add_header(request, "X-Content-Type-Options", "nosniff");
    /* The page's address holds the token. */
    rfsm_http_add_header(request, "Referrer-Policy", "no-referrer");
}

void rfsm_http_reply(RfsmHttpRequest *request, int status, const char *type, const char *text)
{
    respond(request, status, type,
            mhd.create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_MUST_COPY));
}

void rfsm_http_reply_json(RfsmHttpRequest *request, int status, const cJSON *value)
{
    g_autofree char *text = rfsm_json_canonical(value);
    rfsm_http_reply(request, status, "application/json", text);
}

static void refuse(RfsmHttpRequest *request, int status, const char *why)
{
    rfsm_http_reply(request, status, "text/plain; charset=utf-8", why);
}

int rfsm_http_stream(RfsmHttpRequest *request)
{
    int ends[2] = {-1, -1};
    if (pipe2(ends, O_CLOEXEC) == 0)
        respond(request, MHD_HTTP_OK, "text/event-stream", mhd.create_response_from_pipe(ends[0]));
    else
        refuse(request, MHD_HTTP_SERVICE_UNAVAILABLE, "rfsm has too many files open.\n");
    return ends[1];
}

static bool has_token(const RfsmHttpRequest *request)
{
    const char *header = rfsm_http_header(request, "Authorization");
    bool bearer = header && g_ascii_strncasecmp(header, "Bearer ", 7) == 0;
    const char *given = bearer ? header + 7 : rfsm_http_query(request, "token");
    const char *token = request->server->token;
    if (!given || strlen(given) != strlen(token))
        return false;
    /* No early exit: the time taken must not tell how much of a guess was right. */
    unsigned difference = 0;
    for (size_t i = 0; token[i]; i++)
        difference |= (unsigned char)(token[i] ^ given[i]);
    return difference == 0;
}

/* Any port will do, since a tunnel may forward another. A name of someone else's that resolves to
 * loopback will not. */
static bool is_local(const RfsmHttpRequest *request)
{
    const char *host = rfsm_http_header(request, "Host");
    const char *origin = rfsm_http_header(request, "Origin");
    if (!host || !g_regex_match_simple("^(127\\.0\\.0\\.1|localhost)(:[0-9]+)?\\z", host,
                                       G_REGEX_RAW | G_REGEX_CASELESS, 0))
        return false;
    return !origin || (g_str_has_prefix(origin, "http://") && g_str_equal(origin + 7, host));
}

/* Decides from the headers alone, so that a stranger's body is never read. */
static bool admit(RfsmHttpRequest *request)
{
    const char *length = rfsm_http_header(request, "Content-Length");
    if (!is_local(request)) {
        refuse(request, MHD_HTTP_FORBIDDEN, "rfsm answers only its own address.\n");
    } else if (!has_token(request)) {
        refuse(request, MHD_HTTP_UNAUTHORIZED,
               "The token is missing or old. Use what rfsm printed when it started.\n");
        rfsm_http_add_header(request, "WWW-Authenticate", "Bearer");
    } else if (length && g_ascii_strtoull(length, NULL, 10) > RFSM_HTTP_MAX_BODY) {
        refuse(request, MHD_HTTP_CONTENT_TOO_LARGE, "The request is over 4 MiB.\n");
    }
    return !request->response;
}

static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *path,
                                  const char *method, G_GNUC_UNUSED const char *version,
                                  const char *upload, size_t *upload_length, void **state)
{
    const Server *server = data;
    RfsmHttpRequest *request = *state;
    if (!request) {
        request = *state = g_new(RfsmHttpRequest, 1);
        *request = (RfsmHttpRequest){server, connection, g_string_new(NULL)};
        if (admit(request)) {
            mhd.set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, (unsigned)IDLE_S);
            return MHD_YES;
        }
    } else if (*upload_length > 0) {
        g_string_append_len(request->body, upload, (gssize)*upload_length);
        *upload_length = 0;
        return request->body->len <= RFSM_HTTP_MAX_BODY ? MHD_YES : MHD_NO;
    } else {
        server->handler(request, method, path, server->user);
    }
    enum MHD_Result queued = mhd.queue_response(connection, request->status, request->response);
    g_clear_pointer(&request->response, mhd.destroy_response);
    return queued;
}

static void on_done(G_GNUC_UNUSED void *data, G_GNUC_UNUSED struct MHD_Connection *connection,
                    void **state, G_GNUC_UNUSED enum MHD_RequestTerminationCode why)
{
    g_autofree RfsmHttpRequest *request = g_steal_pointer(state);
    if (request)
        g_string_free(request->body, true);
}

bool rfsm_http_serve(int port, const char *path, RfsmHttpReady ready, RfsmHttpHandler handler,
                     void *user, RfsmError **err)
{
    if (port < 0 || port > UINT16_MAX)
        return rfsm_fail(err, RFSM_ERROR_USAGE, "give one from 1 to 65535", "%d is not a port",
                         port);
    if (!rfsm_library_load(&library, err))
        return false;
    g_autofree char *token = rfsm_http_secret();
    Server server = {token, handler, user};
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    const struct MHD_OptionItem options[] = {
        {MHD_OPTION_SOCK_ADDR, 0, &address},
        {MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, STRANGER_S, NULL},
        {MHD_OPTION_END, 0, NULL},
    };
    struct MHD_Daemon *daemon =
        mhd.start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION, port, NULL,
                         NULL, on_request, &server, MHD_OPTION_ARRAY, options,
                         MHD_OPTION_NOTIFY_COMPLETED, on_done, NULL, MHD_OPTION_END);
    if (!daemon) {
        rfsm_fail_errno(err, "cannot listen on 127.0.0.1:%d", port);
        return rfsm_error_hint(err, "choose another --port, or leave it out for any free one");
    }
    port = mhd.get_daemon_info(daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
    g_autofree char *url = g_strdup_printf("http://127.0.0.1:%d%s", port, path);
    ready(url, token);
    while (rfsm_interrupt_sleep(60 * 1000, NULL))
        continue;
    mhd.stop_daemon(daemon);
    return true;
}
