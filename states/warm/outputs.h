#pragma once
/* Kinds of file that builds read and write. states/plan/data/outputs.yaml explains each. */

#include "engine/base/pool.h"

typedef struct RfsmOutputs {
    RfsmTexts sources, headers, dependencies, objects, records, logs, checked, results, installed,
        prose, litter;
} RfsmOutputs;

const RfsmOutputs *rfsm_outputs(void);

typedef enum RfsmOutput {
    RFSM_OUTPUT_OTHER,   /* it is not kept */
    RFSM_OUTPUT_CHECKED, /* it cannot be stale */
    RFSM_OUTPUT_LOG,
    RFSM_OUTPUT_RECORD, /* this and the next may rest on all that was read before them */
    RFSM_OUTPUT_INPUT,  /* later steps of the build read it */
} RfsmOutput;

/* What the file is that a build has written at `path` below `folder`. */
RfsmOutput rfsm_output_kind(const char *folder, const char *path);
