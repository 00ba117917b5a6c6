#pragma once
/* A plan's set-up and tests on its base, just as a run would do them, but with no run. */

#include "states/record/plan.h"

typedef struct RfsmTrial {
    const RfsmPlan *plan;
    /* `purpose` is "setup" or "tests". */
    void (*started)(const char *purpose, const RfsmPlanCommand *command, void *user);
    void (*ended)(const char *purpose, const RfsmCommandNote *note, void *user);
    void *user;
} RfsmTrial;

/* A command that fails is no error, but failed set-up ends the trial. It leaves nothing behind. */
bool rfsm_trial_run(const RfsmTrial *trial, RfsmError **err);
