#pragma once
/* What a push would send, and the digest that a person decides on. */

#include "engine/run/call.h"
#include "states/publishing/upstream.h"

enum { RFSM_OUTGOING_MAX_COMMITS = 1000 };

typedef struct RfsmOutgoing {
    RfsmOutgoingNote *preview; /* its lists are never NULL */
    RfsmUpstream *remote;
    GHashTable *refs; /* of the remote */
} RfsmOutgoing;

/* Asks the remote what it has, and scans the rest of the delivery's history. */
RfsmOutgoing *rfsm_outgoing_new(RfsmPool *pool, const RfsmPlan *plan, const RfsmDelivery *delivery,
                                RfsmError **err);

/* The same for the delivery of a running step. */
RfsmOutgoing *rfsm_outgoing_of_call(RfsmCall *call, RfsmError **err);

/* The digest of a preview. g_free it. */
char *rfsm_outgoing_digest(const RfsmOutgoingNote *preview);

/* How a step ends after `cause`, which it takes. What a remote or a forge refuses can be mended
 * from outside, and must not cost the run: it pauses. */
RfsmEnding rfsm_outgoing_setback(RfsmCall *call, RfsmError **cause, RfsmError **err);
