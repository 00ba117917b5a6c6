#pragma once
/* What a run had of the environment in which it was sealed. Whoever approves or resumes it may be
 * in another, and what is missing there is no fault of the writer's. Each check fails with
 * RFSM_ERROR_UNAVAILABLE, so that the run waits. `folder` is the run's own. */

#include "states/record/plan.h"

/* Keeps this process's PATH, and the names, never the values, of the variables that matter. */
bool rfsm_needs_record(const RfsmPlan *plan, const char *folder, RfsmError **err);

/* Before any work: the programs that the plan names, and its `pass_env` variables. */
bool rfsm_needs_check(const char *folder, RfsmError **err);

/* After a command has failed: whatever else it may have missed. */
bool rfsm_needs_excuse(const char *folder, const RfsmCommandNote *note, RfsmError **err);

/* The first PATH, if it has a folder that `path` lacks; else NULL. g_free it. */
char *rfsm_needs_lost_path(const char *folder, const char *path);
