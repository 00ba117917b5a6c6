#pragma once
/* A project's private object store, in the state folder. It borrows the user's objects and holds
 * every snapshot, so nothing enters their repository before delivery. Wherever a `tree` is asked
 * for, the full id of a tree or of a commit will do. One handle serves one thread. */

#include "adapters/git/project.h"

typedef struct RfsmStore RfsmStore;

enum { RFSM_ID_SIZE = 41 }; /* an object id in hex, with its NUL */

enum {
    RFSM_MODE_FOLDER = 0040000,
    RFSM_MODE_FILE = 0100644,
    RFSM_MODE_PROGRAM = 0100755,
    RFSM_MODE_LINK = 0120000,
    RFSM_MODE_SUBMODULE = 0160000,
};

static inline bool rfsm_mode_is_file(unsigned mode)
{
    return mode == RFSM_MODE_FILE || mode == RFSM_MODE_PROGRAM;
}

/* Makes the store, or brings it up to date with the project. */
RfsmStore *rfsm_store_open(const RfsmProject *project, RfsmError **err);

/* The store of a project that has been opened before. It does not call git. */
RfsmStore *rfsm_store_reopen(const char *root, bool git, RfsmError **err);

/* Gives the store of the working folder `to` all that the store of `from` holds. Either folder may
 * be gone. */
bool rfsm_store_share(const char *from, const char *to, RfsmError **err);

/* The roots of all repositories that have a store. */
RfsmTexts rfsm_store_roots(RfsmPool *pool);

/* A place for what else is kept about the project's working folder. g_free the path. */
char *rfsm_store_file(const RfsmStore *store, const char *name);

const RfsmProject *rfsm_store_project(const RfsmStore *store);

/* The id of the tree itself; g_free it. */
char *rfsm_store_tree(RfsmStore *store, const char *tree, RfsmError **err);

/* A file's bytes with a NUL after them; `length` may be NULL. A symbolic link is followed while it
 * stays in the tree. Fails with RFSM_ERROR_NOT_FOUND, or RFSM_ERROR_LIMIT. g_free it. */
char *rfsm_store_read(RfsmStore *store, const char *tree, const char *path, size_t limit,
                      size_t *length, RfsmError **err);

/* The same for a blob, by its id. */
char *rfsm_store_blob(RfsmStore *store, const char *id, size_t limit, size_t *length,
                      RfsmError **err);

/* Stores a blob, and gives its id; g_free it. */
char *rfsm_store_put(RfsmStore *store, const char *bytes, size_t length, RfsmError **err);

/* The names in `folder` ("" is the root), those of folders and submodules ending in a slash. With
 * `recursive`, the paths of all files below it instead, from that folder. A missing folder is
 * empty. */
GStrv rfsm_store_list(RfsmStore *store, const char *tree, const char *folder, bool recursive,
                      RfsmError **err);

/* A commit of the tree id `tree` that depends on its arguments alone. `parent` may be NULL. g_free
 * the id. */
char *rfsm_store_commit(RfsmStore *store, const char *tree, const char *parent, const char *message,
                        RfsmError **err);

/* git does not store what it can borrow, and the user may prune that. This copies whatever `to`
 * adds to `from` (or NULL) into the store itself. */
bool rfsm_store_own(RfsmStore *store, const char *from, const char *to, RfsmError **err);

void rfsm_store_free(RfsmStore *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsmStore, rfsm_store_free)
