#pragma once
/* A packed run's way out and back: started on a runner, left there as files, imported at home. */

#include "engine/base/json.h"

/* Journals the runs of an opened pack that `names` (if empty, all) select, in the repository
 * around the working folder, and gives their ids. If one cannot start here, none does. A run that
 * this machine has already is left as it is. */
GStrv rfsm_fleet_start(const cJSON *pack, const char *const *names, RfsmError **err);

/* Writes the run's log, result and bundle into `out`/`run`. */
bool rfsm_fleet_leave(const char *run, const char *out, RfsmError **err);

/* Imports each run that was left in or below `folders`. Gives [{"folder", "run", "import",
 * "error"}], where `import` is `imported`, `known` or `refused`, with the keys of the run's status
 * unless it was refused. Fails only if there is no log at all. */
cJSON *rfsm_fleet_import(const char *const *folders, RfsmError **err);
