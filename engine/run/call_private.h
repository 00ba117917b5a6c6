#pragma once
/* The inside of a call, which the runner makes and actions do not see. */

#include "engine/run/call.h"
#include "engine/run/runner.h"

struct RfsmCall {
    RfsmRunner *runner;
    const RfsmStep *step;
    char *key;
    cJSON *facts;
    RfsmLock *inbox; /* see rfsm_call_close_inbox() */

    /* How it ended, for the runner to journal once every step beside it has ended too. */
    RfsmEnding ending;
    cJSON *pause;
    RfsmError *error;
    const char *reason;
};

RfsmCall *rfsm_call_new(RfsmRunner *runner, const RfsmStep *step);
void rfsm_call_free(RfsmCall *call);

/* The data of a `paused` event. `step` and `digest` may be NULL. Takes `request`. */
cJSON *rfsm_pause_new(const char *step, const char *kind, const char *digest, cJSON *request);
cJSON *rfsm_request_new(const char *message, const char *hint);
