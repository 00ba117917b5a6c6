#pragma once
/* The project's files as a plan may read them: at the base commit, never in a candidate. */

#include "adapters/git/store.h"
#include "engine/base/pool.h"

typedef struct RfsmBasis {
    const RfsmProject *project;
    RfsmStore *store;
    const char *commit; /* NULL until a base is chosen: then the working folder is read */
    const char *ref;
    bool at_head;          /* the base is HEAD, or a snapshot on top of it */
    RfsmTexts uncommitted; /* known where `at_head` is true */
    RfsmTexts consulted;   /* the rule files that were found */
    RfsmTexts edited;      /* those of them that are not as committed */
    bool asking;           /* what the rules ask for is wanted, so an `include` may be untrusted */
    /* Nothing of the working folder counts. Of what detection asks about this machine, which it
     * adds to `asked`, it finds only what is `assumed`; or, if that is NULL, the programs. */
    bool committed;
    RfsmTexts assumed, asked;
    GHashTable *listings;
    RfsmPool *pool;
} RfsmBasis;

RfsmBasis *rfsm_basis_of(RfsmPool *pool, const RfsmProject *project);

/* The project around `folder` (NULL is the working folder). */
RfsmBasis *rfsm_basis_open(RfsmPool *pool, const char *folder, RfsmError **err);

/* Makes a commit (HEAD for NULL), or a snapshot of the working folder, the base. */
bool rfsm_basis_choose(RfsmBasis *basis, const char *revision, RfsmError **err);
bool rfsm_basis_snapshot(RfsmBasis *basis, RfsmError **err);

/* Makes a commit of the store the base, whatever the working folder holds. */
bool rfsm_basis_pin(RfsmBasis *basis, const char *commit, RfsmError **err);

/* Paths are from the root. Both set *text, which is NULL for a missing file; g_free it.
 * rfsm_basis_read() gives the bytes as they are. rfsm_basis_rule() is for files that bind a run:
 * it gives UTF-8 text, and at HEAD the user's own edits count. */
bool rfsm_basis_read(RfsmBasis *basis, const char *path, char **text, RfsmError **err);
bool rfsm_basis_rule(RfsmBasis *basis, const char *path, char **text, RfsmError **err);

/* The names in a folder, those of folders ending in a slash. Borrowed. */
RfsmTexts rfsm_basis_list(RfsmBasis *basis, const char *folder, RfsmError **err);

/* Whether the base has a file or folder at `path`. */
bool rfsm_basis_has(RfsmBasis *basis, const char *path);

/* Whether the base is HEAD, and the working folder differs from that at `path`. */
bool rfsm_basis_is_uncommitted(const RfsmBasis *basis, const char *path);

/* `path`, which is absolute, from the root; NULL if it lies outside. Borrowed from `path`. */
const char *rfsm_basis_relative(const RfsmBasis *basis, const char *path);
