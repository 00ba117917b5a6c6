#pragma once
/* What a repository may ask for and only the user can grant: the network for a test, a host, a copy
 * of ignored files, an MCP server for the reviewer. A grant is for one request of one project. */

#include "states/plan/config.h"

typedef enum RfsmTrustKind {
    RFSM_TRUST_NETWORK,
    RFSM_TRUST_COPY,
    RFSM_TRUST_MCP,
    RFSM_TRUST_HOST,
    RFSM_TRUST_TEST_HOSTS,
    RFSM_TRUST_INCLUDE
} RfsmTrustKind;

typedef struct RfsmTrustRequest {
    RfsmTrustKind kind;
    const char *what, *text;
    bool granted;
} RfsmTrustRequest;
extern const RfsmField RFSM_TABLE(RfsmTrustRequest)[];
typedef const RfsmTrustRequest *const *RfsmTrustRequests;

RfsmTrustRequests rfsm_trust_requests(RfsmPool *pool, const RfsmProject *project,
                                      const RfsmRules *rules);

/* Fails with RFSM_ERROR_REFUSED unless each is granted. `network` grants, this once, what tests ask
 * of the network. */
bool rfsm_trust_require(RfsmTrustRequests requests, bool network, RfsmError **err);

/* Stores each. `requests` does not change: ask for them again to see them as granted. */
bool rfsm_trust_grant(const RfsmProject *project, RfsmTrustRequests requests, RfsmError **err);

/* Takes back all that the project was ever granted. */
bool rfsm_trust_revoke(const RfsmProject *project, RfsmError **err);
