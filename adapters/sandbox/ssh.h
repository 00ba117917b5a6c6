#pragma once
/* SSH targets, through the system's ssh and its config. The remote login shell gets one fixed
 * line; all else follows on standard input, quoted, with data/target.sh in front of it. Whatever
 * goes wrong on the way or over there is RFSM_ERROR_UNAVAILABLE. */

#include "adapters/sandbox/sandbox.h"
#include "adapters/sandbox/settings.h"
#include "engine/base/file.h"

/* Files cross as they are: no filter or line-ending rule applies on either side. */
#define RFSM_SSH_ATTRIBUTES "* -text -filter -ident -working-tree-encoding"

/* One checkout of one run on a target. */
struct RfsmTarget {
    RfsmTargetSettings entry; /* its texts must outlive this, but for `root`, which is its own */
    char *project, *run;
    const char *role; /* "writer" or "tests" */
    const char *side; /* names the object store: the role, or "validation" */
    char *folder;     /* the run's own, here; or NULL */
    char *checkout;   /* its counterpart here, or NULL */
    RfsmLock *lock;   /* on the use of the checkout there, or NULL */
    char *pack;       /* tells apart what set-up makes for different trees, or NULL */
    bool fresh;       /* what it has made for that pack is to be forgotten */
    bool shares;      /* the caches are the project's own, and not a copy */
    bool set_up;      /* set-up has run there */
    /* Paths there, absolute or from the home folder, that its sandbox shows read-only or keeps as
     * caches; and the variables that it takes from the environment there. */
    GPtrArray *lent, *cached, *passed;
    GPtrArray *screened; /* files that are lent only if they seem to hold no credential */
    char *settings, *memory, *login; /* see rfsm_target_place_agent() */
};

/* `folder` is the run's own, and gives it its name there. Refuses a host or a root that ssh or git
 * could take for something else. */
RfsmTarget *rfsm_target_new(const RfsmTargetSettings *entry, const char *project,
                            const char *folder, const char *role, RfsmError **err);

/* Gives an agent a settings folder there. The plain files of the folder `settings` here are sent
 * with each program, and its path is replaced in arguments and variables. Only the folder `memory`
 * in it lasts from one program to the next. `login`, a file in the home folder there, is linked
 * into it. Those two may be NULL. */
void rfsm_target_place_agent(RfsmTarget *target, const char *settings, const char *memory,
                             const char *login);

/* The path of the checkout there, and git's URL of the object store. g_free them. */
char *rfsm_target_checkout(const RfsmTarget *target);
char *rfsm_target_url(const RfsmTarget *target);

/* The value of GIT_SSH_COMMAND for that URL. g_free it. */
char *rfsm_target_ssh_command(const RfsmTarget *target);

/* Calls a function of the scripts in data/. A status that it returns is no error. */
bool rfsm_ssh_call(const RfsmTarget *target, const char *function, RfsmTexts words,
                   RfsmResult *result, RfsmError **err);

/* The same for one that must succeed. Gives the last line that it printed; g_free it. */
char *rfsm_ssh_request(const RfsmTarget *target, RfsmTexts words, RfsmError **err);

/* Fails unless the sandbox's target has what rfsm needs, and `kind` works there. */
bool rfsm_target_check(const RfsmSandbox *sandbox, const RfsmSandboxKind *kind, RfsmError **err);

/* Fails with RFSM_ERROR_UNAVAILABLE, the target's name and the remedy. */
bool rfsm_target_fail(const RfsmTarget *target, const char *cause, RfsmError **err);

void rfsm_target_free(RfsmTarget *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsmTarget, rfsm_target_free)
