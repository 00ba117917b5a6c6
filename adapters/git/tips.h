#pragma once
/* The user's branches as they stand now. */

#include "adapters/git/project.h"

typedef struct RfsmRef {
    const char *key, *name; /* "refs/heads/main" and "main" */
    const char *commit;
    const char *upstream, *worktree; /* a key and a folder; either may be empty */
} RfsmRef;
typedef const RfsmRef *const *RfsmRefs;

/* Those in `folders`, such as "refs/heads/". */
RfsmRefs rfsm_tip_list(RfsmPool *pool, const RfsmProject *project, RfsmTexts folders,
                       RfsmError **err);

typedef struct RfsmTip {
    const char *name, *commit;
    const char *upstream; /* the commit of the branch that it tracks, or NULL */
    const char *worktree; /* where it is checked out, or NULL */
} RfsmTip;

/* Each sets *tip, which is NULL if there is no such branch. */

/* The local branch of this name. For that of a remote's branch, the one that tracks it. */
bool rfsm_tip_find(RfsmPool *pool, const RfsmProject *project, const char *name,
                   const RfsmTip **tip, RfsmError **err);

/* The branch that had this name when it was at `commit`, whatever has been done to it since. */
bool rfsm_tip_follow(RfsmPool *pool, const RfsmProject *project, const char *name,
                     const char *commit, const RfsmTip **tip, RfsmError **err);

/* Moves it forward to `commit`, with the files of its worktree. Fails with RFSM_ERROR_CONFLICT, and
 * changes nothing, if that would lose a commit or touch a file that is not committed. */
bool rfsm_tip_advance(const RfsmProject *project, const RfsmTip *tip, const char *commit,
                      const char *why, RfsmError **err);
