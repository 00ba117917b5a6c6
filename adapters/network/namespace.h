#pragma once
/* Sockets of rfsm's in a sandbox's network namespace. The kernel does all the TCP: every IPv4
 * address is local there, and a connection succeeds only where something listens. */

#include <sys/types.h>

#include "adapters/network/hosts.h"

typedef struct RfsmNamespace {
    int network, owner; /* descriptors of it, and of its user namespace */
} RfsmNamespace;

/* Opens the namespace of the process `pid`, if that is the one numbered `inode`. Else errno is
 * ENOENT. Close both descriptors unless they are -1, even if this fails. */
bool rfsm_namespace_open(RfsmNamespace *space, pid_t pid, ino_t inode);

/* Each gives a descriptor that does not block, or -1 with errno. `host` is an address. */
int rfsm_namespace_listen(const RfsmNamespace *space, const RfsmHost *host, int type);

/* A socket that hears of each connection to a port on which nothing listens. */
int rfsm_namespace_watch(const RfsmNamespace *space);

/* Where the next of those was to go, or NULL if there is none. */
const RfsmHost *rfsm_namespace_read_miss(RfsmPool *pool, int watcher);

/* The first two parts of the addresses that stand in for names. */
#define RFSM_STAND_INS "198.19"
