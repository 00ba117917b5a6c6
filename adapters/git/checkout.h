#pragma once
/* A checkout of our own, with its submodules. Whatever a program or a crash has done to it, it can
 * be put back or snapshotted. */

#include "adapters/git/ancestry.h"
#include "adapters/git/files.h"

typedef struct RfsmCheckout {
    RfsmStore *store;
    const char *home; /* holds its indexes and, in a folder of their own, its files */
    bool sandboxed;
    RfsmLender lender;   /* of packed history */
    const char *indexes; /* a folder with copies to use in their place, or NULL */
    bool busy;           /* as in RfsmFiles */
} RfsmCheckout;

char *rfsm_checkout_path(const RfsmCheckout *checkout); /* of the files; g_free it */

/* Gives this handle copies of the indexes, which last as long as `pool`. Its snapshots then need no
 * lock, and change nothing for whoever owns the checkout. */
bool rfsm_checkout_copy_indexes(RfsmPool *pool, RfsmCheckout *checkout, RfsmError **err);

typedef struct RfsmReset {
    const char *tree;
    const char *head;  /* the commit for the checkout's own .git */
    const char *held;  /* the tree id that the index is known to hold, or NULL */
    RfsmClaim keep;    /* which untracked files stay; NULL for none */
    void *user;        /* for `keep` */
    RfsmTexts hide;    /* paths for the checkout's own git to leave out, or NULL */
    GPtrArray *absent; /* gets the paths of submodules that the user has not got, or NULL */
    bool untouched;    /* its files are known to be those of `held`, and no others */
    /* From rfsm_checkout_save_times(), or NULL. A file that is as it was then gets the time that it
     * had, and any other a later one. */
    const char *times;
    bool renew; /* every file gets the present time, as in a new clone */
    const char
        *base; /* the parent of `head`, if that is a commit of `tree` made for this; or NULL */
} RfsmReset;

/* Makes the checkout, or puts it back. What it writes has the present time, for build tools. */
bool rfsm_checkout_reset(const RfsmCheckout *checkout, const RfsmReset *reset, RfsmError **err);

/* Notes in the new `folder` what time each tracked file has. */
bool rfsm_checkout_save_times(const RfsmCheckout *checkout, const char *folder, RfsmError **err);

/* Whether files that git wrote for the tree `from` are what it would write now for `to`, wherever
 * the two agree. Attributes, filters and submodules can prevent that. */
bool rfsm_checkout_is_reusable(const RfsmCheckout *checkout, const char *from, const char *to);

/* What a sandbox must mount, read-only, for git to work there: from, to, from, to, NULL. */
GStrv rfsm_checkout_mounts(const RfsmCheckout *checkout, RfsmError **err);

/* The topmost untracked files and folders. Without `ignored`, only those that a snapshot would
 * take, or would report in a submodule. `touched` gets the tracked files that may have changed in
 * any way, unless it is NULL. */
GStrv rfsm_checkout_extras(const RfsmCheckout *checkout, bool ignored, GPtrArray *touched,
                           RfsmError **err);

/* Stores the files and gives their tree; g_free the id. An edit inside a submodule is a problem. */
char *rfsm_checkout_snapshot(const RfsmCheckout *checkout, const RfsmIntake *intake,
                             RfsmError **err);
