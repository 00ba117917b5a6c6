#pragma once
/* The user's project, as git sees it. Nothing here loads libgit2. */

#include "engine/base/pool.h"

typedef struct RfsmProject {
    const char *root;   /* absolute, with links resolved */
    const char *folder; /* where the search began, from the root; "" at the root */
    bool git;           /* if not, the root is the folder itself and the rest is NULL */
    const char *git_dir, *common_dir, *objects;
} RfsmProject;

/* The project around `start` (NULL is the working folder), for one call of git. A folder outside
 * any repository is no error; a repository that git or rfsm cannot use is. */
const RfsmProject *rfsm_project_find(RfsmPool *pool, const char *start, RfsmError **err);

/* The commit that `revision` names (NULL is HEAD); g_free it. `ref` may be NULL; it gets the short
 * name of the branch, or NULL if the revision is not one. Fails with RFSM_ERROR_NOT_FOUND, and the
 * remedy, for an unknown revision, a repository with no commit and a folder with no git. */
char *rfsm_project_resolve(const RfsmProject *project, const char *revision, char **ref,
                           RfsmError **err);

/* The sorted paths that differ from HEAD, untracked ones included. A folder that is wholly
 * untracked is one path, ending in a slash. Empty with no git. */
GStrv rfsm_project_uncommitted(const RfsmProject *project, RfsmError **err);
