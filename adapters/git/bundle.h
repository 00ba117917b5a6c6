#pragma once
/* Work between the stores of two machines that share its base, as a git bundle in a folder. Files
 * under Git LFS lie beside it. */

#include "adapters/git/store.h"

typedef struct RfsmCargo {
    const char *base;
    RfsmTexts trees;             /* NULL-terminated */
    const char *branch, *commit; /* one commit on the base, or both NULL */
} RfsmCargo;

/* With nothing to carry, writes nothing. */
bool rfsm_bundle_write(RfsmStore *store, const RfsmCargo *cargo, const char *folder,
                       RfsmError **err);

/* Takes the objects into the store alone, and fails unless they are what `cargo` says. Its commit
 * must be of the last of its trees. */
bool rfsm_bundle_read(RfsmStore *store, const RfsmCargo *cargo, const char *folder,
                      RfsmError **err);

/* Gives the user's repository the branch of a cargo that was read. One of that name which holds
 * other work is left alone, with RFSM_ERROR_CONFLICT. */
bool rfsm_bundle_land(RfsmStore *store, const RfsmCargo *cargo, RfsmError **err);
