#pragma once
/* The user's hooks, which rfsm never runs. */

#include "adapters/git/store.h"

/* A sentence on those that git would run for a commit or a push, and on how to have their checks
 * all the same; NULL if there are none. */
const char *rfsm_hooks_notice(RfsmPool *pool, const RfsmStore *store);
