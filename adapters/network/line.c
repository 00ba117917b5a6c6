#include "adapters/network/line.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "adapters/network/curl.h"

enum { CONNECT_SECONDS = 60, CHUNK = 64 << 10, PROXY_LOGIN = 407 };

/* libcurl is never given a name that it could resolve to anything else. */
#define STAND_IN "destination.invalid"

struct RfsmLine {
    CURL *curl;
    CURLM *multi;
    RfsmCurlList *list;
    int closing;
    char detail[CURL_ERROR_SIZE];
};

static void hang_up(RfsmLine *line)
{
    rfsm_curl.multi_remove_handle(line->multi, line->curl);
    rfsm_curl.easy_cleanup(line->curl);
    rfsm_curl.multi_cleanup(line->multi);
    rfsm_curl.slist_free_all(line->list);
}

static void aim(RfsmPool *pool, RfsmLine *line, const RfsmRoute *route)
{
    CURL *curl = line->curl;
    bool tunnels = route->proxy && !route->to_proxy;
    const char *url = route->proxy;
    if (tunnels) {
        url = rfsm_pool_printf(pool, "http://%s", rfsm_host_text(pool, route->host));
        line->list = route->header ? rfsm_curl.slist_append(NULL, route->header) : NULL;
        rfsm_curl.easy_setopt(curl, CURLOPT_PROXYHEADER, line->list);
        rfsm_curl.easy_setopt(curl, CURLOPT_PROXYUSERPWD, route->login);
        rfsm_curl.easy_setopt(curl, CURLOPT_HTTPPROXYTUNNEL, 1L);
        if (g_str_has_prefix(route->proxy, "http:"))
            rfsm_curl.easy_setopt(curl, CURLOPT_PROXYPORT, 80L);
    } else if (!route->proxy) {
        g_autoptr(GString) entry = g_string_new(NULL);
        g_string_printf(entry, STAND_IN ":%d:", route->host->port);
        RFSM_EACH (address, route->addresses)
            g_string_append_printf(entry, "%s%s", rfsm_host_text(pool, &(RfsmHost){address}),
                                   RFSM_MORE(address) ? "," : "");
        url = rfsm_pool_printf(pool, "http://" STAND_IN ":%d", route->host->port);
        line->list = rfsm_curl.slist_append(NULL, entry->str);
        rfsm_curl.easy_setopt(curl, CURLOPT_RESOLVE, line->list);
    }
    rfsm_curl.easy_setopt(curl, CURLOPT_URL, url);
    rfsm_curl.easy_setopt(curl, CURLOPT_PROXY, tunnels ? route->proxy : "");
    rfsm_curl.easy_setopt(curl, CURLOPT_NOPROXY, "");
    rfsm_curl.easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    rfsm_curl.easy_setopt(curl, CURLOPT_CONNECT_ONLY, 1L);
    rfsm_curl.easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    rfsm_curl.easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    rfsm_curl.easy_setopt(curl, CURLOPT_ERRORBUFFER, line->detail);
    const char *authorities = g_getenv("SSL_CERT_FILE");
    if (authorities)
        rfsm_curl.easy_setopt(curl, tunnels ? CURLOPT_PROXY_CAINFO : CURLOPT_CAINFO, authorities);
}

static CURLcode dial(RfsmLine *line)
{
    struct curl_waitfd closing = {line->closing, CURL_WAIT_POLLIN};
    int running = 0;
    rfsm_curl.multi_add_handle(line->multi, line->curl);
    while (rfsm_curl.multi_perform(line->multi, &running) == CURLM_OK && running &&
           !closing.revents)
        rfsm_curl.multi_poll(line->multi, &closing, 1, CONNECT_SECONDS * 1000, NULL);
    const CURLMsg *done = rfsm_curl.multi_info_read(line->multi, &running);
    return done ? done->data.result : CURLE_ABORTED_BY_CALLBACK;
}

RfsmLine *rfsm_line_open(RfsmPool *pool, const RfsmRoute *route, int closing, RfsmError **err)
{
    CURL *curl = rfsm_curl_new(err);
    if (!curl)
        return NULL;
    RfsmLine *line = RFSM_NEW(pool, RfsmLine, curl, rfsm_curl.multi_init(), .closing = closing);
    RFSM_KEEP(pool, line, hang_up);
    aim(pool, line, route);
    CURLcode code = dial(line);
    long status = 0;
    rfsm_curl.easy_getinfo(curl, CURLINFO_HTTP_CONNECTCODE, &status);
    if (code == CURLE_OK)
        return line;
    return RFSM_NULL(
        rfsm_fail(err, status == PROXY_LOGIN ? RFSM_ERROR_REFUSED : RFSM_ERROR_UNAVAILABLE, NULL,
                  "%s%s", route->proxy ? "your proxy: " : "",
                  route->proxy && *line->detail ? line->detail : rfsm_curl.easy_strerror(code)));
}

/* The bytes on their way in one direction. */
typedef struct Flow {
    GString *bytes;
    bool ended;
} Flow;

typedef struct Traffic {
    CURL *curl;
    int client, server;
    Flow up, down;
    uint64_t allowance;
    bool once, broken;
} Traffic;

static bool wants(const Flow *flow)
{
    return !flow->ended && !flow->bytes->len;
}

/* These four say whether they got anywhere. */

static bool hear_client(Traffic *traffic)
{
    char bytes[CHUNK];
    if (!wants(&traffic->up))
        return false;
    ssize_t length = recv(traffic->client, bytes, sizeof bytes, 0);
    if (length < 0) {
        traffic->broken |= errno != EAGAIN;
        return false;
    }
    size_t allowed = MIN((size_t)length, traffic->allowance);
    g_string_append_len(traffic->up.bytes, bytes, (gssize)allowed);
    traffic->allowance -= allowed;
    if ((traffic->up.ended = !length))
        shutdown(traffic->server, SHUT_WR);
    return true;
}

static bool tell_server(Traffic *traffic)
{
    GString *bytes = traffic->up.bytes;
    size_t sent = 0;
    CURLcode code = bytes->len ? rfsm_curl.easy_send(traffic->curl, bytes->str, bytes->len, &sent)
                               : CURLE_AGAIN;
    if (code == CURLE_AGAIN)
        return false;
    /* A server that hears no more may still have something to say. */
    traffic->up.ended |= code != CURLE_OK;
    g_string_erase(bytes, 0, code == CURLE_OK ? (gssize)sent : -1);
    return true;
}

/* Or the client might send its next request, which is for another host, the same way. */
static void announce_close(GString *reply)
{
    const char *at = reply->str;
    while (at && g_str_has_prefix(at, "HTTP/1.1 1"))
        at = strstr(at, "\r\n\r\n") ? strstr(at, "\r\n\r\n") + 4 : NULL;
    if (at && g_str_has_prefix(at, "HTTP/1.") && (at = strchr(at, '\n')))
        g_string_insert(reply, at + 1 - reply->str, "Connection: close\r\n");
}

static bool hear_server(Traffic *traffic)
{
    char bytes[CHUNK];
    size_t length = 0;
    CURLcode code = wants(&traffic->down)
                        ? rfsm_curl.easy_recv(traffic->curl, bytes, sizeof bytes, &length)
                        : CURLE_AGAIN;
    if (code != CURLE_OK) {
        traffic->broken |= code != CURLE_AGAIN;
        return false;
    }
    GString *reply = g_string_append_len(traffic->down.bytes, bytes, (gssize)length);
    if (traffic->once)
        announce_close(reply);
    traffic->once &= reply->len == length && g_str_has_prefix(reply->str, "HTTP/1.1 1");
    if ((traffic->down.ended = !length))
        shutdown(traffic->client, SHUT_WR);
    return true;
}

static bool tell_client(Traffic *traffic)
{
    GString *bytes = traffic->down.bytes;
    ssize_t sent = bytes->len ? send(traffic->client, bytes->str, bytes->len, MSG_NOSIGNAL) : 0;
    traffic->broken |= sent < 0 && errno != EAGAIN;
    g_string_erase(bytes, 0, MAX(sent, 0));
    return sent > 0;
}

static struct pollfd watch(int socket, const Flow *from, const Flow *to)
{
    short events = (short)((wants(from) ? POLLIN : 0) | (to->bytes->len ? POLLOUT : 0));
    return (struct pollfd){events ? socket : -1, events};
}

void rfsm_line_carry(RfsmLine *line, int client, const GString *first, uint64_t allowance,
                     bool once)
{
    g_autoptr(GString) up = g_string_new_len(first->str, (gssize)first->len);
    g_autoptr(GString) down = g_string_new(NULL);
    Traffic traffic = {line->curl, client, -1, {up}, {down}, allowance, once};
    rfsm_curl.easy_getinfo(line->curl, CURLINFO_ACTIVESOCKET, &traffic.server);
    while (!traffic.broken && !(traffic.up.ended && traffic.down.ended && !up->len)) {
        int moves = hear_client(&traffic);
        moves += tell_server(&traffic);
        moves += hear_server(&traffic);
        moves += tell_client(&traffic);
        struct pollfd watched[] = {{line->closing, POLLIN},
                                   watch(client, &traffic.up, &traffic.down),
                                   watch(traffic.server, &traffic.down, &traffic.up)};
        if (!moves && !traffic.broken && poll(watched, G_N_ELEMENTS(watched), -1) > 0 &&
            watched[0].revents)
            return;
    }
    /* A reply that was cut short must not look whole. */
    if (traffic.broken && !traffic.down.ended)
        setsockopt(client, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
}
