#pragma once
/* What a push would send, and the digest that a person decides on. */

#include "adapters/git/store.h"
#include "engine/run/call.h"
#include "states/publishing/upstream.h"

typedef struct RfsmOutgoing {
    RfsmOutgoingNote *preview; /* its lists are never NULL */
    RfsmUpstream *remote;
    GHashTable *refs;        /* of the remote */
    const char *merged_head; /* the last commit of preview->merged */
    bool done;               /* that request has taken this very commit to this target */
} RfsmOutgoing;

/* Asks the remote what it has, and scans the rest of the delivery's history. */
RfsmOutgoing *rfsm_outgoing_new(RfsmPool *pool, const RfsmPlan *plan, const RfsmDelivery *delivery,
                                RfsmError **err);

/* The same for the delivery of a running step. */
RfsmOutgoing *rfsm_outgoing_of_call(RfsmCall *call, RfsmError **err);

/* Fetches `ref`, under no name, unless the repository has the `commit` that it is at. */
bool rfsm_unpushed_fetch(const RfsmOutgoing *outgoing, RfsmStore *store, const char *ref,
                         const char *commit, RfsmError **err);

/* Sets `commits`, `secrets` and `incomplete` of the preview, from its `commit` and `target`. */
bool rfsm_unpushed_scan(RfsmPool *pool, RfsmOutgoing *outgoing, const RfsmPlan *plan,
                        RfsmError **err);

/* The digest of a preview. g_free it. */
char *rfsm_outgoing_digest(const RfsmOutgoingNote *preview);

/* How a step ends once *err is set. What a remote or a forge refuses can be mended from outside,
 * and must not cost the run: the error is cleared, and it pauses. */
RfsmEnding rfsm_outgoing_setback(RfsmCall *call, RfsmError **err);

/* The `derive` of an action whose `ok` is that it has noted what the forge did. */
void rfsm_outgoing_derive_forged(const RfsmTrail *trail, cJSON *facts);
