#pragma once
/* Finding an attestation by its change: a forge makes new commits when it merges, so the name of
 * its ref does not help. For tools/ops/verify_range.c only. */

#include "tools/ops/verifier.h"

/* What an attestation says of its change, unchecked. */
typedef struct RfsmEntry {
    const char *holder, *run, *commit, *base, *tree;
    size_t files;
    RfsmMaybeInt growth; /* lines added less those removed, which no merge alters */
    bool several;        /* its branch can have more than one commit */
} RfsmEntry;
typedef const RfsmEntry *const *RfsmEntries;

typedef struct RfsmEntryIndex {
    RfsmPool *pool;
    RfsmStore *store;
    GHashTable *by_path;
    GHashTable *spent; /* the changes that have spoken for a commit */
    GHashTable *trees; /* of the commits that those delivered */
    bool several;      /* any entry is */
} RfsmEntryIndex;

RfsmEntryIndex *rfsm_range_index(RfsmPool *pool, RfsmStore *store, RfsmTexts holders);

/* Those, not yet spent, whose change is exactly that from the commit `onto` to `tree`. With
 * `several`, only such ones. NULL on failure. */
RfsmEntries rfsm_range_match(RfsmPool *pool, const RfsmEntryIndex *index, const char *onto,
                             const char *tree, bool several, RfsmError **err);

/* The tree of its base, if that is only a delivery which has been squashed or rebased; or NULL. */
const char *rfsm_range_rewritten_base(const RfsmEntryIndex *index, const RfsmEntry *entry);

void rfsm_range_spend(RfsmEntryIndex *index, const RfsmEntry *entry);

/* The tree that carrying the change from `from` to `to` onto `onto` gives, if nothing clashes. */
const char *rfsm_range_carry(RfsmPool *pool, RfsmStore *store, const char *from, const char *to,
                             const char *onto);
