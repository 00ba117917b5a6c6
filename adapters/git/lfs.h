#pragma once
/* Git LFS: a tree holds only a pointer, while what ships is the file that it points to. */

#include "adapters/git/diff.h"

enum { RFSM_LFS_MAX_POINTER_BYTES = 1024 };

bool rfsm_lfs_is_pointer(const char *bytes, size_t length);

/* If `bytes` is a pointer to a file that the store has, the path of that file; else NULL. g_free
 * it. */
char *rfsm_lfs_find(RfsmStore *store, const char *bytes, size_t length);

/* Whether `tree`, or what lies in `folder`, has a .lfsconfig that is not the user's own. It would
 * choose the server from which git-lfs downloads, outside any sandbox. */
bool rfsm_lfs_is_redirected(RfsmStore *store, const char *tree, const char *folder);

/* From now on the store also has the files in the user's LFS storage, which is what a push sends.
 */
bool rfsm_lfs_include_users(RfsmStore *store, RfsmError **err);

/* Copies the files behind the pointers that `to` adds to `from` (or NULL) into the folder
 * `storage`; NULL is that of the user's repository. */
bool rfsm_lfs_hand_over(RfsmStore *store, const char *from, const char *to, const char *storage,
                        RfsmError **err);
