#pragma once
/* What a push would send, and the digest that a person decides on. */

#include "engine/run/call.h"
#include "states/publishing/upstream.h"

enum { RFSM_OUTGOING_MAX_COMMITS = 1000 };

typedef struct RfsmOutgoing {
    cJSON *preview; /* as tools/ops/publish.h describes it */
    RfsmUpstream *remote;
    GHashTable *refs; /* of the remote */
} RfsmOutgoing;

/* Asks the remote what it has, and scans the rest of the history of `delivered` (delivered.h).
 * `plan` must outlive the result. */
RfsmOutgoing *rfsm_outgoing_new(const cJSON *plan, const cJSON *delivered, RfsmError **err);

/* The same for the delivery of a running step. */
RfsmOutgoing *rfsm_outgoing_of_call(RfsmCall *call, RfsmError **err);

/* Whether the scan was complete, and found nothing. */
bool rfsm_outgoing_is_clean(const cJSON *preview);

/* The digest of a preview. g_free it. */
char *rfsm_outgoing_digest(const cJSON *preview);

/* How a step ends after `cause`, which it takes. What a remote or a forge refuses can be mended
 * from outside, and must not cost the run: it pauses. */
RfsmEnding rfsm_outgoing_setback(RfsmCall *call, RfsmError **cause, RfsmError **err);

void rfsm_outgoing_free(RfsmOutgoing *outgoing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsmOutgoing, rfsm_outgoing_free)
