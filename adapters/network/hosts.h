#pragma once
/* Hosts, and patterns of them. As text, both are NAME or NAME:PORT, in lower case, with an IPv6
 * address in brackets. A pattern's name may be `*`, or start with `*.`. */

#include "engine/base/pool.h"

typedef struct RfsmHost {
    const char *name; /* with no brackets */
    int port;         /* 0 is any, or none known */
} RfsmHost;
typedef const RfsmHost *const *RfsmHosts;

/* A pattern as people type it. If it is none, gives NULL and sets *remedy, unless that is NULL. */
const RfsmHost *rfsm_host_parse(RfsmPool *pool, const char *text, const char **remedy);

/* Those of `texts` that are patterns; never NULL. */
RfsmHosts rfsm_hosts_parse(RfsmPool *pool, RfsmTexts texts);

/* The one host that a URL names, with its scheme's port unless it has another; or NULL. */
const RfsmHost *rfsm_host_of_url(RfsmPool *pool, const char *url);

const char *rfsm_host_text(RfsmPool *pool, const RfsmHost *host);

/* The hosts of the http and https URLs in a text, as text. */
RfsmTexts rfsm_hosts_in(RfsmPool *pool, const char *text);

bool rfsm_host_is_wild(const RfsmHost *pattern);

/* Whether it is this machine, going by its name alone. */
bool rfsm_host_is_loopback(const RfsmHost *host);

/* The usual names for this machine all stand for each other. A host with no port needs only its
 * name to match. */
bool rfsm_host_covers(const RfsmHost *pattern, const RfsmHost *host);

/* Whether a list such as NO_PROXY holds the host. */
bool rfsm_host_is_listed(const RfsmHost *host, const char *list);
