#pragma once
/* Folders that stand in for a run's own, for work that is no run's. */

#include "engine/base/pool.h"

/* A new one. It is removed with the pool, and so is what it has on a target. */
const char *rfsm_scratch_folder(RfsmPool *pool, RfsmError **err);

/* Removes those whose process was killed. */
void rfsm_scratch_sweep(void);
