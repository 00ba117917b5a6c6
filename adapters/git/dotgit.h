#pragma once
/* The .git that programs find in a checkout. It has the project's history, branches and tags, and
 * none of the user's remotes, hooks or credentials. rfsm writes it and never reads it. */

#include "adapters/git/files.h"

typedef struct RfsmDotGit {
    const char *head;        /* a commit */
    const char *cache;       /* a folder that keeps what git said about the project's refs */
    bool sandboxed;          /* objects are reached through mounts, and not at their host paths */
    const char *const *hide; /* paths for `git status` to leave out, or NULL */
} RfsmDotGit;

/* Replaces it. Appends to `mounts` what a sandbox needs: a host folder, then its place. */
bool rfsm_dotgit_write(const RfsmFiles *files, const RfsmDotGit *dotgit, GString *mounts,
                       RfsmError **err);
