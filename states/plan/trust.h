#pragma once
/* What a repository may ask for and only the user can grant: the network for a test, a copy of
 * ignored files, an MCP server for the reviewer. A grant is for one request of one project. */

#include "adapters/git/project.h"

/* [{"kind", "what", "text", "granted"}], where `kind` is `network`, `copy` or `mcp`, and `text`
 * says it to a person. */
cJSON *rfsm_trust_requests(const RfsmProject *project, const cJSON *rules);

/* Fails with RFSM_ERROR_REFUSED unless each is granted. `network` grants that kind this once. */
bool rfsm_trust_require(const cJSON *requests, bool network, RfsmError **err);

/* Stores each, and marks it as granted. */
bool rfsm_trust_grant(const RfsmProject *project, cJSON *requests, RfsmError **err);

/* Takes back all that the project was ever granted. */
bool rfsm_trust_revoke(const RfsmProject *project, RfsmError **err);
