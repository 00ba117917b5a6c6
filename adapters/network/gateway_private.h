#pragma once
/* What the parts of a gateway share. */

#include "adapters/network/gateway.h"
#include "adapters/network/line.h"
#include "adapters/network/namespace.h"

typedef struct RfsmDoor RfsmDoor;

/* One connection, or one question about a name. It has a thread of its own. */
typedef struct RfsmVisit {
    RfsmPool *pool;
    RfsmGateway *gateway;
    const RfsmDoor *door;
    int client;
    GString *heard;
    struct sockaddr_storage *sender; /* of a question */
} RfsmVisit;

/* A socket on which the gateway listens. */
struct RfsmDoor {
    int socket, type;
    void (*serve)(RfsmVisit *visit);
    const RfsmHost *host; /* where it leads: to a host, or through a proxy; or NULL */
};

struct RfsmGateway {
    RfsmPool *pool;
    RfsmPassage *passage;
    RfsmTexts env; /* with the user's proxies */
    RfsmHosts named, public, proxies;
    RfsmTexts own_names; /* of the sandbox's loopback */
    RfsmNamespace space;
    int events, watcher, closing;
    int stop;
    GThread *thread;

    GMutex asking;
    RfsmHosts answers; /* NULL until the passage has been asked; set with both locks held */

    GMutex lock;         /* for these, and for the passage's record */
    RfsmTexts stand_ins; /* the names that have an address, in its order */
    const RfsmDoor *const *doors;
};

/* gateway.c */

/* The address that leads to the host called `name`, or NULL if there are too many. */
const char *rfsm_gateway_stand_in(RfsmGateway *gateway, const char *name);

/* rules.c */

bool rfsm_gateway_allows(RfsmGateway *gateway, const RfsmHost *host);
bool rfsm_gateway_is_proxy(const RfsmGateway *gateway, const RfsmHost *host);
void rfsm_gateway_refuse(RfsmGateway *gateway, const RfsmHost *host);

/* Fails with RFSM_ERROR_SANDBOX if the rules forbid it, and else as rfsm_line_open(). Finds the
 * route's `addresses`, and keeps the record. */
RfsmLine *rfsm_gateway_connect(const RfsmVisit *visit, RfsmRoute route, RfsmError **err);

/* proxy.c and names.c */

void rfsm_gateway_serve_proxy(RfsmVisit *visit);
void rfsm_gateway_serve_name(RfsmVisit *visit);
