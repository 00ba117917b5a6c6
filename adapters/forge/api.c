/* Requests to a forge's API: the token, rate limits, errors and paging. */

#include <string.h>

#include "adapters/forge/kind.h"
#include "adapters/secrets/secrets.h"
#include "engine/base/interrupt.h"
#include "engine/base/text.h"

enum {
    MAX_REPLY = 16 << 20,
    MAX_LOG = 256 << 20,
    MAX_LIST = 64 << 20,
    MAX_PAGES = 50,
    MAX_REDIRECTS = 3,
    TRIES = 3,
    RETRY_MS = 500,
    LONGEST_WAIT_MS = 60 * 1000,
};

static char *address_of(const RfsmForge *forge, const char *path)
{
    if (*path == '~')
        return g_strconcat(forge->api_url, path + 1, NULL);
    g_autofree char *project =
        g_uri_escape_string(forge->project, forge->kind->nested_groups ? NULL : "/", false);
    return g_strconcat(forge->api_url, forge->kind->project_path, project, path, NULL);
}

/* GitHub's secondary limits may have no header, and differ from a refusal only in their words. */
static bool is_rate_limit(const RfsmHttpReply *reply)
{
    return reply->status == 429 ||
           (reply->status == 403 &&
            (reply->wait_ms >= 0 || strcasestr(reply->body->str, "rate limit") ||
             strcasestr(reply->body->str, "abuse detection")));
}

/* How long to wait before sending the request again, or -1 if it should not be. */
static int64_t retry_ms(const RfsmHttpRequest *request, const RfsmHttpReply *reply, int tried)
{
    if (is_rate_limit(reply))
        return reply->wait_ms >= 0 ? reply->wait_ms : (int64_t)LONGEST_WAIT_MS * tried;
    /* A write that ends in a server's error may still have been carried out. */
    if (reply->status < 500 || !g_str_equal(request->method, "GET"))
        return -1;
    return reply->wait_ms >= 0 ? reply->wait_ms : (int64_t)RETRY_MS * tried;
}

static bool send_patiently(const RfsmHttpRequest *request, RfsmHttpReply *reply, RfsmError **err)
{
    for (int tried = 1;; tried++) {
        if (!rfsm_http_send(request, reply, err))
            return false;
        int64_t wait = retry_ms(request, reply, tried);
        if (wait < 0 || wait > LONGEST_WAIT_MS || tried == TRIES || request->timeout_ms)
            return true;
        if (!rfsm_interrupt_sleep(wait, err))
            return false;
    }
}

/* Logs are often kept in a store elsewhere, behind a signed address. It gets no header of ours. */
static bool follow_redirects(const RfsmHttpRequest *first, RfsmHttpReply *reply, RfsmError **err)
{
    bool secure = g_str_has_prefix(first->url, "https:");
    for (int hop = 0; reply->redirect && hop < MAX_REDIRECTS; hop++) {
        g_autofree char *url = g_strdup(reply->redirect);
        if (!g_str_has_prefix(url, "https://") && (secure || !g_str_has_prefix(url, "http://")))
            break;
        RfsmHttpRequest request = *first;
        request.url = url;
        request.headers = NULL;
        if (!send_patiently(&request, reply, err))
            return false;
    }
    return true;
}

/* The forge's own words for a refusal, on one line. */
static char *complaint(const RfsmHttpReply *reply)
{
    g_autoptr(cJSON) body = rfsm_json_parse(reply->body->str, reply->body->len, NULL);
    g_autoptr(GString) words = g_string_new(NULL);
    RFSM_EACH (key, RFSM_STRINGS("message", "error", "error_description", "errors")) {
        const cJSON *part = rfsm_json_get(body, key);
        g_autofree char *json = part ? rfsm_json_canonical(part) : NULL;
        if (part)
            g_string_append_printf(words, ": %s", cJSON_IsString(part) ? part->valuestring : json);
    }
    g_autofree char *masked = rfsm_secrets_mask(words->str, words->len);
    return rfsm_text_line(masked, 300);
}

static bool refuse(const RfsmForge *forge, const RfsmHttpReply *reply, RfsmError **err)
{
    bool later = is_rate_limit(reply) || reply->status >= 500;
    RfsmErrorCode code = later                  ? RFSM_ERROR_UNAVAILABLE
                         : reply->status == 404 ? RFSM_ERROR_NOT_FOUND
                                                : RFSM_ERROR_FORGE;
    g_autofree char *words = complaint(reply);
    rfsm_fail(err, code, NULL, "HTTP %ld%s", reply->status, words);
    rfsm_error_may_pass(err);

    const char *variable = forge->settings->token_env;
    g_autofree char *wait = rfsm_duration_format(MAX(reply->wait_ms, LONGEST_WAIT_MS));
    if (later)
        return rfsm_error_hint(err, "try again in %s", wait);
    if (reply->status < 400)
        return rfsm_error_hint(err, "rfsm follows no redirect with a token: if the project or the "
                                    "forge has moved, use its new address");
    if (reply->status > 404 || reply->status == 400)
        return false;
    if (forge->token)
        return rfsm_error_hint(err, "check the name, and that the token is valid and may do this");
    if (variable)
        return rfsm_error_hint(err, "no token was sent: set $%s", variable);
    return rfsm_error_hint(err, "no token was sent: give forges.%s a token_env or a token_command",
                           forge->settings->key);
}

static bool exchange(RfsmForge *forge, RfsmHttpRequest request, const char *path,
                     RfsmHttpReply *reply, RfsmError **err)
{
    bool has_token = false;
    if (!rfsm_forge_has_token(forge, &has_token, err))
        return false;
    g_autofree char *url = address_of(forge, path);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    request.headers = forge->kind->headers;
    if (has_token)
        RFSM_APPEND(pool, request.headers,
                    rfsm_pool_printf(pool, "%s%s", forge->kind->token_header, forge->token));
    if (request.body)
        RFSM_APPEND(pool, request.headers, "Content-Type: application/json");

    request.url = url;
    request.timeout_ms = rfsm_forge_patience(forge, 0);
    request.ca_bundle = forge->settings->ca_bundle;
    request.limit = request.tail ? MAX_LOG : MAX_REPLY;
    if (send_patiently(&request, reply, err) &&
        (!request.tail || follow_redirects(&request, reply, err)) &&
        (reply->status / 100 == 2 || refuse(forge, reply, err)))
        return true;
    forge->limited = is_rate_limit(reply);
    return rfsm_error_prefix(err, "%s %.*s: ", request.method, (int)strcspn(url, "?"), url);
}

bool rfsm_api_fetch(RfsmForge *forge, const char *path, size_t tail, RfsmHttpReply *reply,
                    RfsmError **err)
{
    return exchange(forge, (RfsmHttpRequest){.method = "GET", .tail = tail}, path, reply, err);
}

cJSON *rfsm_api_parse(const RfsmForge *forge, const RfsmHttpReply *reply, RfsmError **err)
{
    cJSON *value = rfsm_json_parse(reply->body->str, reply->body->len, NULL);
    if (!value)
        rfsm_fail(err, RFSM_ERROR_FORGE, "check its `kind` and `url`; is a login page in the way?",
                  "%s did not answer in JSON", forge->api_url);
    return value;
}

cJSON *rfsm_api_send(RfsmForge *forge, const char *method, const char *path, const cJSON *body,
                     RfsmError **err)
{
    g_autofree char *text = body ? rfsm_json_canonical(body) : NULL;
    g_auto(RfsmHttpReply) reply = {0};
    if (!exchange(forge, (RfsmHttpRequest){.method = method, .body = text}, path, &reply, err))
        return NULL;
    /* Gitea says nothing of a merge. */
    return body && !reply.body->len ? cJSON_CreateObject() : rfsm_api_parse(forge, &reply, err);
}

cJSON *rfsm_api_get(RfsmForge *forge, const char *path, RfsmError **err)
{
    return rfsm_api_send(forge, "GET", path, NULL, err);
}

cJSON *rfsm_api_list(RfsmForge *forge, const char *key, RfsmError **err, const char *format, ...)
{
    g_autofree char *first = RFSM_VFORMAT(format);

    g_autoptr(cJSON) all = cJSON_CreateArray();
    g_autoptr(GString) path = g_string_new(first);
    size_t stem = strcspn(first, "?"), bytes = 0;
    for (int page = 0; page < MAX_PAGES && bytes < MAX_LIST; page++) {
        g_auto(RfsmHttpReply) reply = {0};
        if (!rfsm_api_fetch(forge, path->str, 0, &reply, err))
            return NULL;
        g_autoptr(cJSON) body = rfsm_api_parse(forge, &reply, err);
        cJSON *list = *key ? cJSON_GetObjectItemCaseSensitive(body, key) : body;
        /* Gitea writes some empty lists as null. */
        if (!cJSON_IsArray(list) && !cJSON_IsNull(list))
            return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_FORGE, "check its `kind` and `url`",
                                       "%s gave no list for %.*s", forge->api_url, (int)stem,
                                       first));
        while (list->child)
            cJSON_AddItemToArray(all, cJSON_DetachItemViaPointer(list, list->child));
        if (!reply.next)
            return g_steal_pointer(&all);
        bytes += reply.body->len;
        g_string_append_printf(g_string_truncate(path, stem), "?%s", reply.next);
    }
    return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_LIMIT, "read it in the forge's own pages",
                               "the list %.*s goes on past %d pages or %d MiB", (int)stem, first,
                               MAX_PAGES, MAX_LIST >> 20));
}
