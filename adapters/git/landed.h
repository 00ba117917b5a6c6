#pragma once
/* Whether the work of one commit is in the history of another, however it was merged. */

#include "adapters/git/store.h"

/* Whether `target` descends from `tip`, or one of the commits that lead to it holds all that `tip`
 * has changed, as after a squash or a rebase. That includes what it has taken back from the commits
 * below it, or from those that it `replaces`. All are ids. What cannot be read has not landed. */
bool rfsm_landed(RfsmStore *store, const char *tip, RfsmTexts replaces, const char *target);
