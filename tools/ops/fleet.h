#pragma once
/* A packed run's way out and back: started on a runner, left there as files, imported at home. */

#include "tools/ops/pack.h"
#include "tools/view/run.h"

/* Journals the runs of an opened pack that `names` (if empty, all) select, in the repository
 * around the working folder, and gives their ids. If one cannot start here, none does. A run that
 * this machine has already is left as it is. */
RfsmTexts rfsm_fleet_start(RfsmPool *pool, const RfsmPack *pack, RfsmTexts names, RfsmError **err);

/* Writes the run's log, result and bundle into `out`/`run`. */
bool rfsm_fleet_leave(const char *run, const char *out, RfsmError **err);

typedef struct RfsmImport {
    const char *folder;
    const char *id;          /* NULL if its log names no run */
    const RfsmRun *run;      /* NULL if it was refused */
    RfsmStoredError refusal; /* why */
    bool fresh;              /* it was not here already */
} RfsmImport;
typedef const RfsmImport *const *RfsmImports;

/* Imports each run that was left in or below `folders`. Fails only if one has no log at all. */
RfsmImports rfsm_fleet_import(RfsmPool *pool, RfsmTexts folders, RfsmError **err);
