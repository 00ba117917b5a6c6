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
    RfsmPool *pool;
    RfsmTargetSettings entry;
    const char *project, *run;
    const char *role;     /* "writer" or "tests" */
    const char *side;     /* names the object store: the role, "validation" or "holdout" */
    const char *folder;   /* the run's own, here; or NULL */
    const char *checkout; /* its counterpart here, or NULL */
    const char *pack;     /* tells apart what set-up makes for different trees, or NULL */
    bool fresh;           /* what it has made for that pack is to be forgotten */
    bool shares;          /* the caches are the project's own, and not a copy */
    bool set_up;          /* set-up has run there */
    /* Paths there, absolute or from the home folder, that its sandbox shows read-only or keeps as
     * caches; and the variables that it takes from the environment there. */
    RfsmTexts lent, cached, passed;
    RfsmTexts located, searched; /* variables there that name a toolchain; lists of its folders */
    RfsmTexts screened;          /* files that are lent only if they seem to hold no credential */
    /* An agent's settings or a command's input, as a folder here; or NULL. Its plain files are sent
     * with each program, and its path is replaced in arguments and variables. */
    const char *settings;
    const char *memory; /* the only folder in it that lasts from one program to the next, or NULL */
    const char *login;  /* a file in the home folder there that is linked into it, or NULL */
};

/* `folder` is the run's own, and gives it its name there. Refuses a host or a root that ssh or git
 * could take for something else. */
RfsmTarget *rfsm_target_new(RfsmPool *pool, const RfsmTargetSettings *entry, const char *project,
                            const char *folder, const char *role, RfsmError **err);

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
