#pragma once
/* The one thing that a run gives the user's repository: a commit, on a branch. */

#include "adapters/git/store.h"

typedef struct RfsmBranch {
    const char *name;
    const char *tree, *parent; /* ids */
    const char *message;
    int64_t date_ms;
    const char *replaces; /* the commit from which the branch may be moved, or NULL */
    int64_t sign_timeout_ms;
} RfsmBranch;

/* Commits as the user, signed if they sign their commits, and gives the id; g_free it. Doing it
 * again gives the same commit. A branch that someone else has made, moved or checked out is left
 * alone, with RFSM_ERROR_CONFLICT. A failure to sign is RFSM_ERROR_UNAVAILABLE. */
char *rfsm_branch_deliver(RfsmStore *store, const RfsmBranch *branch, RfsmError **err);
