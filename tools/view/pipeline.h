#pragma once
/* CI pipelines that carry out a pack, one job for each run. */

#include "states/record/plan.h"

typedef struct RfsmPackedRun {
    const char *key;      /* its id */
    const cJSON *sealed;  /* its plan, exactly as it was signed */
    const RfsmPlan *plan; /* read from that */
} RfsmPackedRun;

typedef struct RfsmPack {
    int64_t format, expires;
    const RfsmPackedRun *const *runs;
    const char *signer; /* NULL if the signature was not looked at */
} RfsmPack;

typedef struct RfsmPipeline {
    const RfsmPack *pack;
    const char *path; /* of the pack, from the repository's root */
    /* The rest may be NULL. */
    const char *runner;  /* a GitLab tag or a GitHub label */
    const char *setup;   /* a shell command that comes first */
    const char *signers; /* a path on the runner, in place of the CI variable RFSM_SIGNERS */
    const char *out;     /* a folder on the runner, in place of artifacts */
    RfsmTexts secrets;   /* GitHub: checked names, for the environment */
} RfsmPipeline;

/* YAML. g_free it. */
char *rfsm_pipeline_gitlab(const RfsmPipeline *pipeline);
char *rfsm_pipeline_github(const RfsmPipeline *pipeline);
