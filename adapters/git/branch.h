#pragma once
/* The one thing that a run gives the user's repository: a commit, on a branch. */

#include "adapters/git/store.h"

/* The message of each entry that a delivery leaves in a reflog. */
#define RFSM_BRANCH_DELIVERED "rfsm: deliver"

enum { RFSM_SIGN_TIMEOUT_MS = 60 * 1000 }; /* the longest wait for a signature */

typedef struct RfsmCommit {
    const char *tree;
    RfsmTexts parents;
    const char *message; /* it ends with trailers, if `signoff` is to add one */
    bool signoff;
    int64_t date_ms, sign_timeout_ms;
} RfsmCommit;

/* Commits as the user, signed if they sign their commits, puts that in their repository and gives
 * its id. A failure to sign is RFSM_ERROR_UNAVAILABLE. */
const char *rfsm_branch_commit(RfsmPool *pool, RfsmStore *store, const RfsmCommit *commit,
                               RfsmError **err);

typedef struct RfsmBranch {
    const char *name;
    RfsmCommit commit;
    const char *id;       /* a commit that serves as it is, or NULL */
    const char *replaces; /* the commit from which the branch may be moved, or NULL */
} RfsmBranch;

/* Sets `id`, and has the branch point there. Doing it again gives the same. With no `replaces`, a
 * `name` that is taken, here or on a remote, gets a suffix. With it, a branch that someone else has
 * moved or checked out is left alone, with RFSM_ERROR_CONFLICT. */
bool rfsm_branch_deliver(RfsmPool *pool, RfsmStore *store, RfsmBranch *branch, RfsmError **err);

bool rfsm_branch_is_name(const char *name);

/* `name` itself for 1, and "name-2" for 2. */
const char *rfsm_branch_numbered(RfsmPool *pool, const char *name, int number);
