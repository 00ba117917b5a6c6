#pragma once
/* A plan's set-up and tests on its base, just as a run would do them, but with no run. */

#include "engine/base/json.h"

typedef struct RfsmTrial {
    const cJSON *plan;
    /* `purpose` is "setup" or "tests". `record` is one of executor.h. */
    void (*started)(const char *purpose, const cJSON *command, void *user);
    void (*ended)(const char *purpose, const cJSON *record, void *user);
    void *user;
} RfsmTrial;

/* A command that fails is no error, but failed set-up ends the trial. It leaves nothing behind but
 * warm caches. */
bool rfsm_trial_run(const RfsmTrial *trial, RfsmError **err);
