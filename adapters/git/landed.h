#pragma once
/* Whether the work of one commit is in the history of another, however it was merged. */

#include "adapters/git/store.h"

/* Sets *landed if `target` descends from `tip`, or if one of the commits that lead to it holds all
 * that `tip` and the commits below it have changed, as after a squash or a rebase. Both are ids. */
bool rfsm_landed_check(RfsmStore *store, const char *tip, const char *target, bool *landed,
                       RfsmError **err);
