/* A gateway's HTTP proxy. A connection serves one request: for a tunnel, or in plain HTTP. */

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "adapters/network/gateway_private.h"

enum { MAX_HEAD = 64 << 10, LINGER_MS = 200 };

#define TOKEN "[\\w!#$%&'*+.^`|~-]+"
#define HEAD "^" TOKEN " [^\\0- ]+ HTTP/1\\.[01]\r\n(?:" TOKEN ":[^\\0\r\n]*+\r\n)*+\r\n"

typedef struct Request {
    const char *method, *path, *version; /* no path for a tunnel */
    const RfsmHost *host;
    GString *headers; /* those that are passed on */
    const char *login;
    guint64 length;
    bool chunked;
} Request;

static bool hear(RfsmVisit *visit, int patience_ms)
{
    struct pollfd watched[] = {{visit->client, POLLIN}, {visit->gateway->closing, POLLIN}};
    char bytes[16 << 10];
    while (poll(watched, G_N_ELEMENTS(watched), patience_ms) < 0 && errno == EINTR)
        continue;
    ssize_t length = recv(visit->client, bytes, sizeof bytes, 0);
    g_string_append_len(visit->heard, bytes, MAX(length, 0));
    return length > 0;
}

static void say(const RfsmVisit *visit, const char *text)
{
    send(visit->client, text, strlen(text), MSG_NOSIGNAL);
}

static void decline(RfsmVisit *visit, const char *status, const char *why)
{
    const char *body = rfsm_pool_printf(visit->pool, "rfsm: %s\n", why);
    say(visit, rfsm_pool_printf(visit->pool,
                                "HTTP/1.1 %s\r\nContent-Type: text/plain\r\nContent-Length: %zu\r\n"
                                "Connection: close\r\n\r\n%s",
                                status, strlen(body), body));
    /* To close with a body unread would reset the connection, and lose the reply. */
    shutdown(visit->client, SHUT_WR);
    while (hear(visit, LINGER_MS))
        g_string_truncate(visit->heard, 0);
}

static bool read_header(Request *request, const char *line)
{
    const char *colon = strchr(line, ':'), *value = colon + 1 + strspn(colon + 1, " \t");
    g_autofree char *name = g_ascii_strdown(line, colon - line);
    if (g_str_equal(name, "content-length"))
        return g_ascii_string_to_unsigned(value, 10, 0, G_MAXINT64, &request->length, NULL);
    request->chunked |= g_str_equal(name, "transfer-encoding");
    if (g_str_equal(name, "proxy-authorization"))
        request->login = line;
    else if (!rfsm_texts_have(RFSM_STRINGS("connection", "proxy-connection", "keep-alive", "host"),
                              name))
        g_string_append_printf(request->headers, "%s\r\n", line);
    return true;
}

/* Takes the head out of what was heard. */
static bool read_request(RfsmVisit *visit, Request *request)
{
    RfsmPool *pool = visit->pool;
    GString *heard = visit->heard;
    const char *end = NULL;
    while (!(end = strstr(heard->str, "\r\n\r\n")))
        if (heard->len > MAX_HEAD || (heard->len && !g_ascii_isalpha(*heard->str)) ||
            !hear(visit, -1))
            return false;
    if (!g_regex_match_simple(HEAD, heard->str, G_REGEX_RAW, 0))
        return false;
    g_autofree char *head = g_strndup(heard->str, end - heard->str);
    g_string_erase(heard, 0, (gssize)strlen(head) + 4);
    RfsmTexts lines = rfsm_pool_texts(pool, g_strsplit(head, "\r\n", -1));
    RfsmTexts words = rfsm_pool_texts(pool, g_strsplit(*lines, " ", -1));
    RFSM_EACH (line, lines + 1)
        if (!read_header(request, line))
            return false;
    request->method = words[0];
    request->version = words[2];
    if (g_str_equal(request->method, "CONNECT")) {
        request->host = rfsm_host_parse(pool, words[1], NULL);
    } else if (g_ascii_strncasecmp(words[1], "http://", strlen("http://")) == 0) {
        const char *rest = words[1] + strlen("http://");
        rest += strcspn(rest, "/?#");
        request->host = rfsm_host_of_url(pool, words[1]);
        request->path = rfsm_pool_printf(pool, "%s%s", *rest == '/' ? "" : "/", rest);
    }
    return request->host && request->host->port && !rfsm_host_is_wild(request->host);
}

static const char *variable(const RfsmVisit *visit, const char *lower)
{
    g_autofree char *upper = g_ascii_strup(lower, -1);
    RFSM_EACH (name, RFSM_STRINGS(lower, upper)) {
        const char *value = g_environ_getenv((GStrv)visit->gateway->env, name);
        if (value && *value)
            return value;
    }
    return NULL;
}

/* The user's proxy for plain HTTP, or for all else; or NULL. */
static const char *find_proxy(const RfsmVisit *visit, const RfsmHost *host, bool plain)
{
    if (rfsm_host_is_loopback(host) ||
        rfsm_host_is_listed(host, rfsm_or(variable(visit, "no_proxy"), "")))
        return NULL;
    return rfsm_or(variable(visit, plain ? "http_proxy" : "https_proxy"),
                   variable(visit, "all_proxy"));
}

/* The login is kept apart from the URL, which an error may quote. */
static RfsmRoute plan_route(const RfsmVisit *visit, const Request *request, const char *proxy)
{
    RfsmRoute route = {request->host, .header = visit->door->host ? request->login : NULL};
    if (!proxy)
        return route;
    const char *mark = strstr(proxy, "://"), *start = mark ? mark + strlen("://") : proxy;
    const char *at = strrchr(start, '@');
    g_autofree char *scheme = mark ? g_ascii_strdown(proxy, mark - proxy) : g_strdup("http");
    route.proxy = rfsm_pool_printf(visit->pool, "%s://%s", scheme, at ? at + 1 : start);
    route.login = at ? rfsm_pool_text(visit->pool, g_strndup(start, at - start)) : NULL;
    /* Many a proxy opens no tunnel to port 80. But it would take what follows a request for the
     * next one, so a body of unknown length must have a tunnel. */
    route.to_proxy = request->path && !request->chunked && g_str_has_prefix(scheme, "http");
    return route;
}

/* Goes the way that the program would have gone outside. Some take whichever proxy is set. */
static RfsmLine *go_out(const RfsmVisit *visit, const Request *request, RfsmRoute *route,
                        RfsmError **err)
{
    const RfsmHost *host = request->host, *door = visit->door->host;
    bool plain = request->path || host->port == 80;
    const char *proxy = door ? rfsm_host_text(visit->pool, door) : find_proxy(visit, host, plain);
    const char *spare = proxy ? NULL : find_proxy(visit, host, !plain);
    *route = plan_route(visit, request, proxy);
    RfsmLine *line = rfsm_gateway_connect(visit, *route, err);
    if (line || !spare || (*err)->code != RFSM_ERROR_UNAVAILABLE)
        return line;
    g_clear_pointer(err, rfsm_error_free);
    *route = plan_route(visit, request, spare);
    return rfsm_gateway_connect(visit, *route, err);
}

/* The header with the proxy's login, or NULL. */
static const char *write_login(RfsmPool *pool, const RfsmRoute *route)
{
    g_autofree char *login = g_uri_unescape_string(route->login, NULL);
    g_autofree char *coded = login ? g_base64_encode((guchar *)login, strlen(login)) : NULL;
    return coded ? rfsm_pool_printf(pool, "Proxy-Authorization: Basic %s", coded) : route->header;
}

/* It is written anew, so that no later reader can find another host in it than was allowed. */
static void forward(RfsmVisit *visit, const Request *request, const RfsmRoute *route,
                    RfsmLine *line)
{
    RfsmPool *pool = visit->pool;
    const RfsmHost *host = request->host;
    const char *authority =
        rfsm_host_text(pool, &(RfsmHost){host->name, host->port == 80 ? 0 : host->port});
    g_autoptr(GString) first = g_string_new(NULL);
    g_string_printf(first, "%s %s%s%s %s\r\nHost: %s\r\nConnection: close\r\n%s", request->method,
                    route->to_proxy ? "http://" : "", route->to_proxy ? authority : "",
                    request->path, request->version, authority, request->headers->str);
    const char *login = route->to_proxy ? write_login(pool, route) : NULL;
    if (login)
        g_string_append_printf(first, "%s\r\n", login);
    if (!request->chunked &&
        (request->length || !rfsm_texts_have(RFSM_STRINGS("GET", "HEAD"), request->method)))
        g_string_append_printf(first, "Content-Length: %" G_GUINT64_FORMAT "\r\n", request->length);
    g_string_append(first, "\r\n");
    uint64_t allowance = request->chunked ? UINT64_MAX : request->length;
    size_t early = MIN(visit->heard->len, allowance);
    g_string_append_len(first, visit->heard->str, (gssize)early);
    rfsm_line_carry(line, visit->client, first, allowance - early, true);
}

void rfsm_gateway_serve_proxy(RfsmVisit *visit)
{
    g_autoptr(GString) headers = g_string_new(NULL);
    Request request = {.headers = headers};
    if (!read_request(visit, &request)) {
        /* A proxy that is spoken to in TLS can only be reached as it is, unfiltered. */
        if (visit->door->host && visit->heard->len)
            rfsm_gateway_refuse(visit->gateway, visit->door->host);
        decline(visit, "400 Bad Request", "this is a proxy, for CONNECT and for http:// addresses");
        return;
    }
    RfsmRoute route;
    g_autoptr(RfsmError) error = NULL;
    RfsmLine *line = go_out(visit, &request, &route, &error);
    if (!line) {
        decline(
            visit,
            error->code == RFSM_ERROR_SANDBOX ? "403 Forbidden by the rfsm sandbox"
            : error->code == RFSM_ERROR_REFUSED
                ? "407 Proxy Authentication Required\r\nProxy-Authenticate: Basic realm=\"proxy\""
                : "502 Bad Gateway",
            error->message);
    } else if (request.path) {
        forward(visit, &request, &route, line);
    } else {
        say(visit, "HTTP/1.1 200 Connection established\r\n\r\n");
        rfsm_line_carry(line, visit->client, visit->heard, UINT64_MAX, false);
    }
}
