#pragma once
/* Freeing the checkouts of runs that are not at work, and deleting branches that have landed.
 * Candidates and logs always stay. */

#include "engine/base/table.h"

typedef struct RfsmClean {
    RfsmTexts runs; /* names as the user gave them; none means every run, and the caches */
    bool force;     /* free a checkout even if its files cannot all be saved */
    bool dry_run;
} RfsmClean;

/* The tables in clean.c say what each member of these two means. */
typedef struct RfsmKeptRun {
    const char *run, *code, *message, *hint;
} RfsmKeptRun;

typedef struct RfsmCleaned {
    bool dry_run, caches;
    RfsmTexts freed, live;
    const RfsmKeptRun *const *kept;
    int64_t refs;
} RfsmCleaned;
extern const RfsmField RFSM_TABLE(RfsmCleaned)[];

const RfsmCleaned *rfsm_clean(RfsmPool *pool, const RfsmClean *clean, RfsmError **err);

/* Removes, in every repository, the refs that only ended runs need, and adds to *count. */
bool rfsm_clean_refs(bool dry_run, int64_t *count, RfsmError **err);

/* The ids of the runs that the user has named. */
RfsmTexts rfsm_clean_resolve(RfsmPool *pool, RfsmTexts names, RfsmError **err);

/* The tables in clean_branches.c say what each member of these two means. */
typedef struct RfsmBranchFate {
    const char *run, *branch, *commit, *landed_in, *reason;
} RfsmBranchFate;

typedef struct RfsmCleanedBranches {
    bool dry_run;
    const RfsmBranchFate *const *deleted, *const *kept;
} RfsmCleanedBranches;
extern const RfsmField RFSM_TABLE(RfsmCleanedBranches)[];

/* Deletes the branches that runs have delivered, and whose work has landed, in the repository
 * around `folder` (NULL is the working folder). With no `runs`, it goes through all of that
 * repository's. */
const RfsmCleanedBranches *rfsm_clean_branches(RfsmPool *pool, const char *folder,
                                               const RfsmClean *clean, RfsmError **err);
