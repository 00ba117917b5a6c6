#pragma once
/* HTTP for the page and for MCP. It listens on loopback, which sandboxed agents share, so a handler
 * sees only requests that have the token, a loopback Host, and no foreign Origin. */

#include "engine/base/json.h"

enum { RFSM_HTTP_MAX_BODY = 4 << 20 };

typedef struct RfsmHttpRequest RfsmHttpRequest;

/* Must reply or stream, once. Each connection has its own thread. */
typedef void (*RfsmHttpHandler)(RfsmHttpRequest *request, const char *method, const char *path,
                                void *user);

/* Told the address, and the token: clients send it as `Authorization: Bearer`, or as the query's
 * `token`. */
typedef void (*RfsmHttpReady)(const char *url, const char *token);

/* Serves with a new token until the interrupt flag goes up, then waits for the requests in
 * progress. Port 0 is any free one. `path` ends the address that `ready` is told. */
bool rfsm_http_serve(int port, const char *path, RfsmHttpReady ready, RfsmHttpHandler handler,
                     void *user, RfsmError **err);

/* 256 random bits, in hex. g_free it. */
char *rfsm_http_secret(void);

/* NULL if absent. Borrowed. */
const char *rfsm_http_header(const RfsmHttpRequest *request, const char *name);
const char *rfsm_http_query(const RfsmHttpRequest *request, const char *name);
const GString *rfsm_http_body(const RfsmHttpRequest *request);

void rfsm_http_reply(RfsmHttpRequest *request, int status, const char *type, const char *text);
void rfsm_http_reply_json(RfsmHttpRequest *request, int status, const cJSON *value);

/* Replies with server-sent events: all that another thread writes to the descriptor that this
 * gives, until it closes it. Gives -1 if it had to refuse the request. */
int rfsm_http_stream(RfsmHttpRequest *request);

/* Adds to the reply that was just made. */
void rfsm_http_add_header(RfsmHttpRequest *request, const char *name, const char *value);
