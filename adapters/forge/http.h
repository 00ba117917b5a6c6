#pragma once
/* One HTTP exchange. TLS is always verified, no redirect is followed, and every read is bounded. */

#include "engine/base/pool.h"

typedef struct RfsmHttpRequest {
    const char *method, *url;
    RfsmTexts headers;     /* or NULL */
    const char *body;      /* or NULL */
    const char *ca_bundle; /* or NULL */
    size_t limit;          /* a longer reply is RFSM_ERROR_LIMIT */
    size_t tail;           /* if not 0, all but about this many last bytes are dropped */
    int64_t timeout_ms;    /* if not 0, in place of the usual minute */
} RfsmHttpRequest;

typedef struct RfsmHttpReply {
    long status;
    GString *body;
    char *redirect;  /* where a 3xx points, as a whole URL */
    char *next;      /* the query of the next page's link, or NULL */
    int64_t wait_ms; /* how long the server asks to be left alone, or -1 */
} RfsmHttpReply;

/* Any status is a success. A host that cannot be reached gives RFSM_ERROR_UNAVAILABLE. Whatever
 * `reply` held before is freed. */
bool rfsm_http_send(const RfsmHttpRequest *request, RfsmHttpReply *reply, RfsmError **err);

void rfsm_http_reply_clear(RfsmHttpReply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsmHttpReply, rfsm_http_reply_clear)
