#pragma once
/* CI pipelines that carry out a pack, one job for each run. */

#include "engine/base/json.h"

typedef struct RfsmPipeline {
    const cJSON *pack; /* as tools/ops/pack.h opens it */
    const char *path;  /* of the pack, from the repository's root */
    /* The rest may be NULL. */
    const char *runner;         /* a GitLab tag or a GitHub label */
    const char *setup;          /* a shell command that comes first */
    const char *signers;        /* a path on the runner, in place of the CI variable RFSM_SIGNERS */
    const char *out;            /* a folder on the runner, in place of artifacts */
    const char *const *secrets; /* GitHub: those to put into the environment */
} RfsmPipeline;

/* YAML. g_free it. */
char *rfsm_pipeline_gitlab(const RfsmPipeline *pipeline);
char *rfsm_pipeline_github(const RfsmPipeline *pipeline);
