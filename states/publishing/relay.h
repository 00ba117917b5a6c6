#pragma once
/* Publishing from an SSH target: the commit goes to a clone there, which pushes it to its own
 * `origin` with its own credentials. */

#include "states/record/plan.h"

typedef struct RfsmRelay RfsmRelay;

/* Asks the clone that the plan's target names as `publish` where it fetches and pushes. `plan` must
 * outlive the result. */
RfsmRelay *rfsm_relay_open(const RfsmPlan *plan, RfsmError **err);

/* Its URLs have no login. A digest binds all of it. */
const RfsmVia *rfsm_relay_describe(const RfsmRelay *relay);

/* What `git ls-remote --symref` prints there for the push URL. g_free it. */
char *rfsm_relay_list(const RfsmRelay *relay, RfsmError **err);

/* Brings the objects of the destination's `ref` into the user's repository, under no ref. */
bool rfsm_relay_fetch(const RfsmRelay *relay, const char *ref, RfsmError **err);

/* Checks there, under a lock, that the commit has the tree that it has here and that the URLs are
 * still those described, then pushes. Gives what the destination said; g_free it. */
char *rfsm_relay_push(const RfsmRelay *relay, const char *commit, const char *ref,
                      const char *const *options, RfsmError **err);

void rfsm_relay_free(RfsmRelay *relay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsmRelay, rfsm_relay_free)
