#pragma once
/* A folder of packs that hold exactly what can be reached from one commit. Those that were made for
 * another commit are used again as far as the two have a history in common. For this folder alone.
 */

#include "adapters/git/objects.h"
#include "engine/base/table.h"

/* What `tip` reaches, and the tips of the stretches before it do not. */
typedef struct RfsmStretch {
    const char *tip, *pack;
} RfsmStretch;
typedef const RfsmStretch *const *RfsmStretches;

typedef struct RfsmPacks {
    const char *shallow;     /* the digest of where the user's history ended */
    RfsmStretches stretches; /* the oldest first */
    const char *key, *rest;  /* what the last pack was made for, and its name if it is needed */
} RfsmPacks;

typedef struct RfsmPacking {
    RfsmPool *pool;
    RfsmStore *store;
    const char *folder; /* has `objects` for git, and may have `shallow` as in a .git */
    RfsmPacks packs;
    git_odb *odb; /* of the stretches */
    bool changed; /* the folder is worth keeping in place of the one that it came from */
} RfsmPacking;

/* Makes the folder's stretches those of the user's `commit`, or none for NULL. */
bool rfsm_packs_reach(RfsmPacking *packing, const char *commit, RfsmError **err);

/* Then adds what they lack of `base`, which is that commit or a snapshot on it, and the tag objects
 * whose ids are in `tags`, one to a line. Whatever else the folder had is removed. */
bool rfsm_packs_finish(RfsmPacking *packing, const char *base, const GString *tags,
                       RfsmError **err);
