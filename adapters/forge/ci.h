#pragma once
/* What a forge's CI says about one commit. */

#include "adapters/forge/forge.h"

/* Where several results meet, the last in this order wins. */
typedef enum RfsmCiStatus {
    RFSM_CI_NONE, /* nothing ran */
    RFSM_CI_PASSED,
    RFSM_CI_ERRORED, /* cancelled, or the runner broke: no verdict on the commit */
    RFSM_CI_PENDING,
    RFSM_CI_FAILED,
} RfsmCiStatus;

/* Their names, NULL-terminated. */
extern const char *const rfsm_ci_statuses[];

enum { RFSM_CI_WAIT_MS = 60 * 60 * 1000, RFSM_CI_GRACE_MS = 60 * 1000 }; /* the usual waits */

typedef struct RfsmCiJob {
    const char *name;
    RfsmCiStatus status;
    const char *url;
    bool optional;
    const char *log;
} RfsmCiJob;
extern const RfsmField RFSM_TABLE(RfsmCiJob)[];

typedef struct RfsmCiQuery {
    const char *commit;
    int64_t request;  /* the number of its merge request, or 0 */
    int64_t wait_ms;  /* for a verdict */
    int64_t grace_ms; /* for a first pipeline to appear */
} RfsmCiQuery;

/* {"commit", "status", "jobs": [{"name", "status", "url", "optional", "log"}]}, with the jobs that
 * block first. The first few of those have what their log says of the failure. */
cJSON *rfsm_forge_ci(RfsmForge *forge, const RfsmCiQuery *query, RfsmError **err);

/* The last `tail` bytes of a job's log, masked before they are cut. g_free it. */
char *rfsm_forge_job_log(RfsmForge *forge, int64_t job, size_t tail, RfsmError **err);
