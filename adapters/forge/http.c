#include "adapters/forge/http.h"

#include <string.h>

#include "adapters/network/curl.h"
#include "engine/base/interrupt.h"

enum { CONNECT_SECONDS = 15, EXCHANGE_SECONDS = 60, LONGEST_WAIT_SECONDS = 24 * 3600 };

/* Not to wait for a resolver that hangs. The headers have named it only since curl 7.87. */
#define QUICK_EXIT ((CURLoption)322)

typedef struct Transfer {
    const RfsmHttpRequest *request;
    GString *body;
    size_t received;
    GHashTable *headers; /* by lower-case name */
} Transfer;

static size_t on_body(char *bytes, size_t size, size_t count, void *user)
{
    Transfer *transfer = user;
    size_t length = size * count, tail = transfer->request->tail;
    transfer->received += length;
    if (transfer->received > transfer->request->limit)
        return 0;
    g_string_append_len(transfer->body, bytes, length);
    /* Dropping only at twice the size keeps the copying linear. */
    if (tail && transfer->body->len > 2 * tail)
        g_string_erase(transfer->body, 0, transfer->body->len - tail);
    return length;
}

static size_t on_header(char *bytes, size_t size, size_t count, void *user)
{
    Transfer *transfer = user;
    size_t length = size * count;
    transfer->received += length;
    const char *colon = memchr(bytes, ':', length);
    if (colon)
        g_hash_table_insert(transfer->headers, g_ascii_strdown(bytes, colon - bytes),
                            g_strstrip(g_strndup(colon + 1, bytes + length - colon - 1)));
    return transfer->received > transfer->request->limit ? 0 : length;
}

static int on_progress(G_GNUC_UNUSED void *user, G_GNUC_UNUSED curl_off_t to_get,
                       G_GNUC_UNUSED curl_off_t got, G_GNUC_UNUSED curl_off_t to_send,
                       G_GNUC_UNUSED curl_off_t sent)
{
    return rfsm_interrupt_signal();
}

/* Only the query is taken, so that a link can lead neither to another host nor to another path. */
static char *next_query(const char *link)
{
    g_autoptr(GRegex) next =
        g_regex_new("<[^>?]*\\?([^>#\\s]*)>\\s*;\\s*rel=\"?next\\b", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return link && g_regex_match(next, link, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static int64_t wait_ms(GHashTable *headers)
{
    const char *after = g_hash_table_lookup(headers, "retry-after");
    const char *reset = g_hash_table_lookup(headers, "x-ratelimit-reset");
    const char *left = g_hash_table_lookup(headers, "x-ratelimit-remaining");
    int64_t now = g_get_real_time() / G_USEC_PER_SEC, seconds = 0;
    if (after && !g_ascii_string_to_signed(after, 10, 0, G_MAXINT64, &seconds, NULL))
        seconds = rfsm_curl.getdate(after, NULL) - now + 1;
    else if (!after && reset && g_strcmp0(left, "0") == 0)
        seconds = MAX(g_ascii_strtoll(reset, NULL, 10), 0) - now + 1;
    else if (!after)
        return -1;
    return CLAMP(seconds, 0, LONGEST_WAIT_SECONDS) * 1000;
}

static bool explain(CURLcode code, const char *detail, const RfsmHttpRequest *request,
                    RfsmError **err)
{
    switch (code) {
    case CURLE_ABORTED_BY_CALLBACK:
        return rfsm_fail(err, RFSM_ERROR_INTERRUPTED, NULL, "interrupted");
    case CURLE_WRITE_ERROR:
        return rfsm_fail(err, RFSM_ERROR_LIMIT, "read it in the forge's own pages",
                         "the reply is larger than %zu MiB", request->limit >> 20);
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        return rfsm_fail(
            err, RFSM_ERROR_FORGE,
            "if it has a private authority, give the forge a `ca_bundle` in your policy",
            "its certificate cannot be verified: %s", detail);
    default:
        rfsm_fail(err, RFSM_ERROR_UNAVAILABLE, "check the network, and the forge's `url`", "%s",
                  detail);
        return rfsm_error_may_pass(err);
    }
}

static bool exchange(const RfsmHttpRequest *request, RfsmHttpReply *reply, RfsmError **err)
{
    g_autoptr(CURL) curl = rfsm_curl_new(err);
    if (!curl)
        return false;

    rfsm_http_reply_clear(reply);
    reply->body = g_string_new(NULL);
    g_autoptr(GHashTable) received = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Transfer transfer = {.request = request, .body = reply->body, .headers = received};
    g_autoptr(RfsmCurlList) headers = NULL;
    RFSM_EACH (header, request->headers)
        headers = rfsm_curl.slist_append(headers, header);

    char detail[CURL_ERROR_SIZE] = "";
    rfsm_curl.easy_setopt(curl, CURLOPT_ERRORBUFFER, detail);
    rfsm_curl.easy_setopt(curl, CURLOPT_URL, request->url);
    rfsm_curl.easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    rfsm_curl.easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    rfsm_curl.easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
    rfsm_curl.easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    rfsm_curl.easy_setopt(curl, CURLOPT_TIMEOUT, (long)EXCHANGE_SECONDS);
    rfsm_curl.easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    rfsm_curl.easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
    rfsm_curl.easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    rfsm_curl.easy_setopt(curl, CURLOPT_HEADERDATA, &transfer);
    rfsm_curl.easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    rfsm_curl.easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    if (request->timeout_ms) {
        rfsm_curl.easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)request->timeout_ms);
        rfsm_curl.easy_setopt(curl, QUICK_EXIT, 1L);
    }
    if (request->body)
        rfsm_curl.easy_setopt(curl, CURLOPT_POSTFIELDS, request->body);
    if (request->ca_bundle)
        rfsm_curl.easy_setopt(curl, CURLOPT_CAINFO, request->ca_bundle);

    CURLcode code = rfsm_curl.easy_perform(curl);
    if (code != CURLE_OK)
        return explain(code, *detail ? detail : rfsm_curl.easy_strerror(code), request, err);

    const char *redirect = NULL;
    rfsm_curl.easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply->status);
    rfsm_curl.easy_getinfo(curl, CURLINFO_REDIRECT_URL, &redirect);
    reply->redirect = g_strdup(redirect);
    reply->next = next_query(g_hash_table_lookup(received, "link"));
    reply->wait_ms = wait_ms(received);
    return true;
}

typedef struct Errand {
    const RfsmHttpRequest *request;
    RfsmHttpReply *reply;
    RfsmError **err;
} Errand;

static void *run_errand(void *data)
{
    const Errand *errand = data;
    return GINT_TO_POINTER(exchange(errand->request, errand->reply, errand->err));
}

/* A server's pooled threads are never joined, so this has a thread of its own. */
bool rfsm_http_send(const RfsmHttpRequest *request, RfsmHttpReply *reply, RfsmError **err)
{
    return g_thread_join(g_thread_new("http", run_errand, &(Errand){request, reply, err})) != NULL;
}

void rfsm_http_reply_clear(RfsmHttpReply *reply)
{
    if (reply->body)
        g_string_free(reply->body, true);
    g_free(reply->redirect);
    g_free(reply->next);
    *reply = (RfsmHttpReply){0};
}
