#pragma once
/* What a sandbox back end defines, and the list of them. A back end turns a program, and the
 * sandbox that it is to run in, into one command for this machine. */

#include "adapters/process/process.h"

typedef struct RfsmSandbox RfsmSandbox; /* sandbox.h */

/* Every member is optional, but `mounts` needs `target_variables` to work on a target. */
typedef struct RfsmSandboxKind {
    bool isolates;  /* it can withhold the network, and put the checkout at another path */
    bool mounts;    /* programs see the host through the sandbox's `mounts` */
    bool filters;   /* on this machine, `wrap` heeds `on_start`, and so can give a `passage` */
    bool has_image; /* programs see a system of its own: the user's tools and home are absent */
    const char *install; /* how to give it a missing program, if not on this machine's PATH */

    /* Once, before any program: reads `settings`, and fails if the back end cannot work. */
    bool (*open)(RfsmSandbox *sandbox, RfsmError **err);

    /* Rewrites the program's own `exec`, so that it starts it in the sandbox. */
    bool (*wrap)(RfsmPool *pool, const RfsmSandbox *sandbox, RfsmExec *exec, RfsmError **err);

    /* Fails if the result is a failure of the back end, and not of the program in `exec`. Not
     * called if rfsm ended the program. */
    bool (*judge)(const RfsmSandbox *sandbox, const RfsmExec *exec, const RfsmResult *result,
                  RfsmError **err);

    /* Only a target knows its own paths, so for a kind with `mounts` target.sh takes the place of
     * `wrap` and `judge` there. Gives the shell variables that its `enclose` reads; g_free them. */
    char *(*target_variables)(const RfsmSandbox *sandbox);
} RfsmSandboxKind;

extern const RfsmSandboxKind rfsm_sandbox_off, /* only the environment is built */
    rfsm_sandbox_bubblewrap, rfsm_sandbox_container, rfsm_sandbox_ssh;

/* The last line that a failed back end printed, made clean. g_free it. */
char *rfsm_sandbox_complaint(const RfsmResult *result);
