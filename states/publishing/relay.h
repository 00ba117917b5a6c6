#pragma once
/* Publishing from an SSH target: the commit goes to a clone there, which pushes it to its own
 * `origin` with its own credentials. */

#include "adapters/sandbox/ssh.h"
#include "states/record/plan.h"

typedef struct RfsmRelay {
    RfsmPool *pool; /* of the relay, and of all that it gives */
    const char *root;
    RfsmVia via; /* its URLs have no login. A digest binds all of it */
    RfsmTarget *target;
} RfsmRelay;

/* Asks the clone that the plan's target names as `publish` where it fetches and pushes. */
const RfsmRelay *rfsm_relay_open(RfsmPool *pool, const RfsmPlan *plan, RfsmError **err);

/* What `git ls-remote --symref` prints there for the push URL. */
const char *rfsm_relay_list(const RfsmRelay *relay, RfsmError **err);

/* Brings the objects of the destination's `ref` into the user's repository, under no ref. */
bool rfsm_relay_fetch(const RfsmRelay *relay, const char *ref, RfsmError **err);

/* Checks there, under a lock, that the commit has the tree that it has here and that the URLs are
 * still those described, then pushes. Gives what the destination said. */
const char *rfsm_relay_push(const RfsmRelay *relay, const char *commit, const char *ref,
                            RfsmTexts options, RfsmError **err);
