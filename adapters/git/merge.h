#pragma once
/* Merging trees in the store, and knowing when a conflict has been resolved. */

#include "adapters/git/diff.h"
#include "engine/base/table.h"

/* The table in merge.c says what each member means. */
typedef struct RfsmConflict {
    const char *path, *what;
    RfsmMaybeInt markers;
} RfsmConflict;
typedef const RfsmConflict *const *RfsmConflicts;
extern const RfsmField RFSM_TABLE(RfsmConflict)[];

/* Carries the change from the tree `from` to the tree `to` onto the tree `onto`. */
typedef struct RfsmMerge {
    const char *from, *to, *onto;
    const char *to_name, *onto_name; /* for markers and messages; by default change and base */
} RfsmMerge;

/* Gives the tree, which the store keeps, and appends to *conflicts. Lines that clash stand between
 * the usual markers. Of any other clash, the tree has the side that is there, `to` first. */
const char *rfsm_merge(RfsmPool *pool, RfsmStore *store, const RfsmMerge *merge,
                       RfsmConflicts *conflicts, RfsmError **err);

/* What that would do to `onto`. What cannot be merged at all clashes. */
typedef enum RfsmMergeEffect {
    RFSM_MERGE_IDLE,
    RFSM_MERGE_ADDS,
    RFSM_MERGE_CLASHES
} RfsmMergeEffect;
RfsmMergeEffect rfsm_merge_try(RfsmStore *store, const RfsmMerge *merge);

/* Appends each file that gains a conflict's markers from `from` to `to`, other than those that it
 * has in `base`: what a person has committed unresolved. */
bool rfsm_merge_find_markers(RfsmPool *pool, RfsmStore *store, const char *base, const char *from,
                             const char *to, RfsmConflicts *conflicts, RfsmError **err);

/* Whether a file holds a marker of one of these conflicts. */
bool rfsm_merge_is_unresolved(RfsmConflicts conflicts, const char *path, RfsmBytes content);

/* Those of them whose markers `tree` still has, where they were or in a file changed since `base`.
 */
RfsmConflicts rfsm_merge_left(RfsmPool *pool, RfsmStore *store, RfsmConflicts conflicts,
                              const char *base, const char *tree);
