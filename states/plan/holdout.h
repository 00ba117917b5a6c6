#pragma once
/* Held-out tests: a folder of the user's, which a plan knows by its digest alone. */

#include "states/record/plan.h"

enum { RFSM_HOLDOUT_MAX_FILES = 10000, RFSM_HOLDOUT_MAX_BYTES = 64 << 20 };

typedef struct RfsmHeldOutFile {
    const char *path, *bytes;
    size_t length;
    bool program;
} RfsmHeldOutFile;
typedef const RfsmHeldOutFile *const *RfsmHeldOutFiles;

/* Its files. If they are not those that were sealed, fails with RFSM_ERROR_UNAVAILABLE. */
RfsmHeldOutFiles rfsm_holdout_read(RfsmPool *pool, const RfsmHoldout *holdout, RfsmError **err);

/* Lays them over a checkout, in place of whatever is in their way. It follows no link. */
bool rfsm_holdout_place(const RfsmHoldout *holdout, const char *checkout, RfsmError **err);
