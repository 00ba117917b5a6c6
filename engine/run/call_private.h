#pragma once
/* The inside of a call, which the runner makes and actions do not see. */

#include "engine/run/call.h"
#include "engine/run/runner.h"

struct RfsmCall {
    RfsmRunner *runner;
    const RfsmStep *step;
    RfsmPool *pool;
    const char *key;
    const cJSON *facts;
    const RfsmRecord *record; /* the last fold, and of how many events */
    int64_t folded;
    GThread *thread; /* NULL for the step that runs on the runner's own */
    RfsmLock *inbox; /* see rfsm_call_close_inbox() */

    /* For a call beside a run, whose runner has no journal. */
    const RfsmNote *const *notes;
    int64_t deadline_ms;

    /* How it ended, for the runner to journal once every step beside it has ended too. */
    RfsmEnding ending;
    RfsmPaused pause;
    RfsmError *error;
    const char *reason;
};

RfsmCall *rfsm_call_new(RfsmRunner *runner, const RfsmStep *step);
void rfsm_call_free(RfsmCall *call);
