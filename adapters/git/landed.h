#pragma once
/* Whether the work of one commit is in the history of another, however it was merged. */

#include "adapters/git/store.h"

/* Whether `target` descends from `tip`, or one of the commits that lead to it holds all that `tip`
 * and the commits below it have changed, as after a squash or a rebase. Both are ids. What cannot
 * be read has not landed. */
bool rfsm_landed(RfsmStore *store, const char *tip, const char *target);
