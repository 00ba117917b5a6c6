#pragma once
/* Freeing the checkouts of runs that are not at work. Candidates and logs always stay. */

#include "engine/base/json.h"

typedef struct RfsmClean {
    const char *const *runs; /* names as the user gave them; none means every run, and the caches */
    bool force;              /* free a checkout even if its files cannot all be saved */
    bool dry_run;
} RfsmClean;

/* Gives {"dry_run", "freed": [run], "live": [run], "kept": [{"run", "message", "hint"}],
 * "caches": whether the package caches were freed, "refs": how many of refs/rfsm/ were removed}. */
cJSON *rfsm_clean(const RfsmClean *clean, RfsmError **err);

/* Removes, in every repository, the refs that only ended runs need, and adds to *count. */
bool rfsm_clean_refs(bool dry_run, int64_t *count, RfsmError **err);
