#pragma once
/* What a run starts from. */

#include "adapters/git/store.h"

/* The working folder as a commit in the store, on top of HEAD if there is one: the same files
 * give the same commit, and no edits give HEAD itself. Ignored files stay out. Works with no git
 * and with no commit. `uncommitted` may be NULL; it gets the paths that differ from HEAD, or none
 * where there is no HEAD. g_free the id. */
char *rfsm_base_snapshot(RfsmStore *store, GStrv *uncommitted, RfsmError **err);

/* The same kind of commit for any tree, on top of the user's own commit that `base` is or rests on.
 * g_free the id. */
char *rfsm_base_of_tree(RfsmStore *store, const char *base, const char *tree, RfsmError **err);

/* Sets *committed to the user's own commit: `commit` itself, or the one below a snapshot, or NULL
 * if a snapshot has none. g_free it. */
bool rfsm_base_committed(RfsmStore *store, const char *commit, char **committed, RfsmError **err);

typedef enum RfsmKinship {
    RFSM_KIN_AHEAD,  /* it builds on the base */
    RFSM_KIN_FORKED, /* both have gone on from where they parted */
    RFSM_KIN_BEHIND, /* it is older than the base, or shares no known history with it */
} RfsmKinship;

/* The tree of the user's commit `change`; or, if it has forked, its merge with `base`, so that it
 * undoes nothing that the base has gained. The store keeps it. A clash gives RFSM_ERROR_CONFLICT.
 * g_free the id. */
char *rfsm_base_carry(RfsmStore *store, const char *base, const char *change, RfsmKinship *kinship,
                      RfsmError **err);

/* Keeps `commit` safe from `git gc`, by one ref under refs/rfsm/ that all runs from it share. A
 * snapshot is in the store, so the ref names the commit below it. */
bool rfsm_base_keep(RfsmStore *store, const char *commit, RfsmError **err);

/* The commits that are kept so. */
GStrv rfsm_base_kept(const RfsmProject *project, RfsmError **err);

/* Removes the refs of these commits. What only they have kept is first copied into the
 * stores of the worktrees at `roots`. */
bool rfsm_base_release(const RfsmProject *project, RfsmTexts roots, RfsmTexts commits,
                       RfsmError **err);
