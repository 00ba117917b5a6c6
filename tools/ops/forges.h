#pragma once
/* Reading the forges of the user's policy for an assistant. Results are in the forge's own words.
 */

#include "adapters/forge/read.h"

typedef struct RfsmForgePlace {
    RfsmForges forges;
    const char *forge, *project; /* as for rfsm_forge_open() */
} RfsmForgePlace;

/* Those of the policy as it is now; NULL on failure. */
RfsmForges rfsm_forges_load(RfsmPool *pool, RfsmError **err);

/* `args` are those of rfsm_forge_read(). */
cJSON *rfsm_forges_read(RfsmForgePlace place, RfsmRead what, const cJSON *args, RfsmError **err);

/* Whether the project, `ref` (for NULL, its default branch) and these files can be read. */
cJSON *rfsm_forges_check(RfsmForgePlace place, const char *ref, RfsmTexts files, RfsmError **err);

/* The end of a job's log. g_free it. */
char *rfsm_forges_log(RfsmForgePlace place, int64_t job, size_t tail, RfsmError **err);
