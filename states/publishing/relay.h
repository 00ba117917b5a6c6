#pragma once
/* Publishing from an SSH target: the commit goes to a clone there, which pushes it to its own
 * `origin` with its own credentials. */

#include "engine/base/json.h"

typedef struct RfsmRelay RfsmRelay;

/* Whether the plan's target has `publish`, which only the user's policy can give it. */
bool rfsm_relay_is_wanted(const cJSON *plan);

/* Asks the clone where it fetches and pushes. `plan` must outlive the result. */
RfsmRelay *rfsm_relay_open(const cJSON *plan, RfsmError **err);

/* {"name", "host", "repository", "origin_url", "push_url"}, with no login: what a digest binds. */
const cJSON *rfsm_relay_describe(const RfsmRelay *relay);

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
