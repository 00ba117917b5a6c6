#pragma once
/* All that a checkout's git may know of the project: one commit, its history, and the branches and
 * tags that point into that. Other branches, the stash and other runs' work are not in it. */

#include "adapters/git/store.h"

/* Keeps folders between runs, as hard links. Neither call can fail, and either may do nothing. */
typedef struct RfsmLender {
    void (*borrow)(const void *user, const char *name, const char *to);
    void (*lend)(const void *user, const char *name, const char *from);
    const void *user;
} RfsmLender;

/* The folder in `parent` that has the ancestry of `base`: `objects`, `packed-refs` and perhaps
 * `shallow`, as in a .git. It is made if need be, and never changes. g_free the path. */
char *rfsm_ancestry_folder(RfsmStore *store, const char *base, const char *parent,
                           const RfsmLender *lender, RfsmError **err);
