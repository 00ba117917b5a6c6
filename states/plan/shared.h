#pragma once
/* The repository that a config includes: one commit of it, fetched once and kept. */

#include "states/record/plan.h"

#define RFSM_SHARED_ROOT "/include@" /* and the start of the commit's id */

typedef struct RfsmShared {
    const RfsmInclude *include;
    const char *root;    /* what stands for its root in a path. It is on no disk */
    const char *folder;  /* that of the included config, as such a path */
    const char *git_dir; /* private */
    GHashTable *files;   /* private */
} RfsmShared;

/* Refuses an `include` that is mistyped. It may be absent. */
bool rfsm_shared_check(const RfsmDocument *document, RfsmError **err);

/* The caller has seen to it that the user trusts the address. */
const RfsmShared *rfsm_shared_open(RfsmPool *pool, const RfsmInclude *include, RfsmError **err);

/* The text at a path below `root`; RFSM_ERROR_NOT_FOUND if there is none. g_free it. */
char *rfsm_shared_read(const RfsmShared *shared, const char *path, RfsmError **err);

/* The names of the files in such a folder, sorted. */
RfsmTexts rfsm_shared_list(RfsmPool *pool, const RfsmShared *shared, const char *folder);
