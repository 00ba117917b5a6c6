#pragma once
/* How commits are related. git is asked, as only it knows where a shallow clone ends. Commits of
 * the store count as well as the user's. */

#include "adapters/git/store.h"

/* Whether `other` is `commit` or lies in its history. False too if either is unknown. */
bool rfsm_kin_contains(RfsmStore *store, const char *commit, const char *other);

/* Sets *fork to the newest commit that `commit` shares with any of `others`, or to NULL. */
bool rfsm_kin_fork(RfsmPool *pool, RfsmStore *store, const char *commit, RfsmTexts others,
                   const char **fork, RfsmError **err);

/* Those of `commits` that no other of them contains, in their order and each once. */
RfsmTexts rfsm_kin_heads(RfsmPool *pool, RfsmStore *store, RfsmTexts commits, RfsmError **err);
