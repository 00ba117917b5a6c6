#pragma once
/* A connection out of a sandbox, and the bytes that pass over it. None of them is looked into. */

#include "adapters/network/hosts.h"

/* Each member but the first may be NULL. */
typedef struct RfsmRoute {
    const RfsmHost *host;
    RfsmTexts addresses; /* the only ones to try, if there is no proxy */
    const char *proxy;   /* a URL with no login: it is asked for a tunnel to the host */
    const char *login;   /* for the proxy, as it would stand in that URL */
    const char *header;  /* one more line for that request */
    bool to_proxy;       /* the line ends at the proxy itself */
} RfsmRoute;

typedef struct RfsmLine RfsmLine;

/* Everything here gives up once the descriptor `closing` is readable. Fails with
 * RFSM_ERROR_REFUSED if the proxy wants a login. The line ends with the pool. */
RfsmLine *rfsm_line_open(RfsmPool *pool, const RfsmRoute *route, int closing, RfsmError **err);

/* Sends `first`, and then carries bytes both ways until both ends are done, but drops what
 * `client` sends past `allowance`. With `once`, the reply is one in HTTP, and tells the client that
 * no other will follow. */
void rfsm_line_carry(RfsmLine *line, int client, const GString *first, uint64_t allowance,
                     bool once);
