#pragma once
/* Where a program runs and what it can reach there: one description, for every back end. */

#include "adapters/network/passage.h"
#include "adapters/sandbox/kind.h"
#include "adapters/sandbox/mounts.h"
#include "adapters/sandbox/services.h"

typedef struct RfsmTarget RfsmTarget; /* ssh.h */

/* Read its members freely; change `mounts` and `env` through the functions. */
struct RfsmSandbox {
    RfsmPool *pool;               /* the sandbox lives as long, and so do the locks that it holds */
    const RfsmSandboxKind *kind;  /* starts its programs from this machine */
    const RfsmSandboxKind *inner; /* confines them: `kind` itself, or another on the target */
    RfsmTarget *target;           /* where they run, or NULL for this machine */
    const void *settings; /* the struct for `inner` in the plan, which must outlive this; or NULL */
    const char *checkout; /* the host folder that `root` shows, or NULL */
    const char *image;    /* the digest of the image in use, or NULL */
    bool offline;         /* its settings forbid the network */
    bool network;         /* its machine's, whole; without it there is a loopback of its own */
    RfsmPassage
        *passage;       /* with that, what it can reach all the same, if `kind` filters; or NULL */
    bool nests;         /* its programs start a bubblewrap of their own */
    const char *root;   /* the checkout as seen from inside, or NULL */
    const char *folder; /* where programs start unless RfsmExec says, as seen from inside */
    const char *home;   /* the host folder that is $HOME inside, or NULL */
    const char *input;  /* see rfsm_sandbox_hand() */
    GPtrArray *mounts;  /* of RfsmMount */
    GStrv env;
    RfsmTexts withheld;     /* variables that never get in, whoever sets them; or NULL */
    RfsmServices *services; /* what runs beside each program, or NULL */
};

/* With no network and an empty environment. */
RfsmSandbox *rfsm_sandbox_new(RfsmPool *pool, const RfsmSandboxKind *kind);

/* Where a command starts, from the root; NULL if that is the usual place. Borrowed from `exec`. */
const char *rfsm_sandbox_own_folder(const RfsmSandbox *sandbox, const RfsmExec *exec);

/* rfsm_process_run() in the sandbox. `exec->env` is added to its variables, and `exec->folder` is
 * as seen from inside. */
bool rfsm_sandbox_run(const RfsmSandbox *sandbox, const RfsmExec *exec, RfsmResult *result,
                      RfsmError **err);

/* The same beside it: on its machine, with the user's own environment there. */
bool rfsm_sandbox_run_outside(const RfsmSandbox *sandbox, RfsmTexts argv, RfsmResult *result,
                              RfsmError **err);

/* Shows the plain files of a host folder, in any back end. $RFSM_INPUT says where. */
#define RFSM_SANDBOX_INPUT "/run/rfsm-input"
void rfsm_sandbox_hand(RfsmSandbox *sandbox, const char *folder);

/* A NULL value unsets. */
void rfsm_sandbox_setenv(RfsmSandbox *sandbox, const char *name, const char *value);
const char *rfsm_sandbox_getenv(const RfsmSandbox *sandbox, const char *name);

/* Copies a variable of rfsm's own environment. On a target, takes it from the environment
 * there. False if it is not set here. */
bool rfsm_sandbox_pass(RfsmSandbox *sandbox, const char *name);

/* Starts a trivial program in it. Fails with RFSM_ERROR_SANDBOX, the cause and the remedy. */
bool rfsm_sandbox_check(const RfsmSandbox *sandbox, RfsmError **err);
