#pragma once
/* What differs between two trees of a store. No attribute or setting can hide a change. */

#include "adapters/git/store.h"

/* One path. A rename is two changes. The mode is 0, and the id empty, where there is no file. */
typedef struct RfsmChange {
    const char *path;
    unsigned old_mode, new_mode;
    char old_id[RFSM_ID_SIZE], new_id[RFSM_ID_SIZE];
    const char *old_path; /* only from rfsm_diff_with_renames() */
} RfsmChange;
typedef const RfsmChange *const *RfsmDiff;

/* Sorted by path, in time that grows with the change and not with the tree. `from` may be NULL, for
 * the empty tree. */
RfsmDiff rfsm_diff_changes(RfsmPool *pool, RfsmStore *store, const char *from, const char *to,
                           RfsmError **err);

/* The same, with one change for each file that git takes to be renamed. */
RfsmDiff rfsm_diff_with_renames(RfsmPool *pool, RfsmStore *store, const char *from, const char *to,
                                RfsmError **err);

/* Adds a change that says what `path` is to become. It has its own copy of the path. */
RfsmChange *rfsm_diff_add(RfsmPool *pool, RfsmDiff *changes, const char *path, unsigned mode,
                          const char *id);

/* "added", "deleted" or "modified". */
const char *rfsm_change_status(const RfsmChange *change);

typedef struct RfsmBytes {
    const char *bytes;
    size_t length;
} RfsmBytes;

bool rfsm_diff_is_binary(RfsmBytes content);

/* With more lines than this on both sides together, a count is `rough`: it may take in unchanged
 * lines between the first change and the last. */
enum { RFSM_DIFF_MAX_LINES = 1000000 };

typedef struct RfsmLineCount {
    int64_t added, removed;
    bool rough;
} RfsmLineCount;

/* Counts the lines added and removed between two contents. Binary content has none. */
bool rfsm_diff_count(RfsmBytes before, RfsmBytes after, RfsmLineCount *count, RfsmError **err);

/* The same between two blobs. An empty id is no file. */
bool rfsm_diff_count_blobs(RfsmStore *store, const char *before, const char *after,
                           RfsmLineCount *count, RfsmError **err);

/* Lines of one text, from 0, that give way to lines of another. */
typedef struct RfsmHunk {
    size_t old_start, old_count, new_start, new_count;
} RfsmHunk;
const RfsmHunk *const *rfsm_diff_hunks(RfsmPool *pool, RfsmBytes before, RfsmBytes after,
                                       RfsmError **err);

typedef enum RfsmPatchStyle {
    RFSM_PATCH_READABLE, /* binary files, and those over 4 MiB, are only named */
    RFSM_PATCH_EXACT,    /* for `git apply` */
    RFSM_PATCH_STAT,     /* one line for each file */
} RfsmPatchStyle;

/* The patch as raw bytes, neither masked nor cleaned. `paths` narrows it to those files and
 * folders, unless NULL. */
GString *rfsm_diff_patch(RfsmStore *store, const char *from, const char *to, RfsmTexts paths,
                         RfsmPatchStyle style, RfsmError **err);

/* The id of `tree` (NULL is empty) with the new side of each change put in; g_free it. */
char *rfsm_diff_apply(RfsmStore *store, const char *tree, RfsmDiff changes, RfsmError **err);
