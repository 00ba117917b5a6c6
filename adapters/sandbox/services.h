#pragma once
/* Programs that run beside another in its sandbox, and so on its loopback, in every back end. They
 * start in order before it, and end with it. */

#include "adapters/process/process.h"

typedef struct RfsmSandbox RfsmSandbox; /* sandbox.h */

typedef struct RfsmSandboxService {
    RfsmTexts run, ready;
    int64_t patience_ms; /* how long it may take to be ready */
} RfsmSandboxService;

typedef enum RfsmServiceFault {
    RFSM_SERVICE_EXITED,  /* it failed before it was ready */
    RFSM_SERVICE_LATE,    /* it was not ready in time */
    RFSM_SERVICE_UNASKED, /* the program of `ready` is missing */
    RFSM_SERVICE_TAKEN,   /* `ready` succeeded before it had started */
    RFSM_SERVICE_DIED,    /* it failed later: only with this fault has the program run */
} RfsmServiceFault;

typedef struct RfsmServiceFailure {
    size_t index;
    RfsmServiceFault fault;
    int status;
    const char *log; /* its end; neither clean nor masked */
} RfsmServiceFailure;

typedef struct RfsmServices {
    RfsmPool *pool;
    const RfsmSandboxService *const *list;
    const char *token;
    const RfsmServiceFailure *failure; /* of the last program that ran beside them, or NULL */
} RfsmServices;

/* Whether they listen where other programs of the sandbox's machine do. */
bool rfsm_services_are_exposed(const RfsmSandbox *sandbox);

/* For rfsm_sandbox_run(). One rewrites `exec` to start the sandbox's services; the other takes
 * what they have to say out of the result, so that it cannot pass for the program's. */
void rfsm_services_wrap(RfsmPool *pool, const RfsmSandbox *sandbox, RfsmExec *exec);
void rfsm_services_collect(RfsmServices *services, GString *stream);
