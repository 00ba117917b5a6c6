#pragma once
/* The only way out of a sandbox whose network is filtered. It runs in rfsm, and listens in the
 * sandbox's network namespace.
 *
 * Programs that follow the proxy variables find an HTTP proxy. For those that do not, a name server
 * gives each allowed name an address of its own, at which the usual ports lead to that host. No
 * name that is refused is ever looked up outside. */

#include <sys/types.h>

#include "adapters/network/passage.h"

typedef struct RfsmGateway RfsmGateway;

/* The variables by which programs find a proxy. */
extern const char *const rfsm_proxy_variables[];

/* Takes the user's proxies out of *env, to go out through them, and puts itself there. It closes
 * with the pool; until then the passage is its own. */
RfsmGateway *rfsm_gateway_new(RfsmPool *pool, RfsmPassage *passage, GStrv *env);

/* What the sandbox must have as /etc/resolv.conf, and as /etc/hosts. */
#define RFSM_GATEWAY_RESOLVER "nameserver 127.0.0.1\noptions timeout:30 attempts:3\n"
const char *rfsm_gateway_hosts_file(const RfsmGateway *gateway);

/* Starts to serve the network namespace `inode` of the process `pid`, unless that has ended. */
bool rfsm_gateway_open(RfsmGateway *gateway, pid_t pid, ino_t inode, RfsmError **err);
