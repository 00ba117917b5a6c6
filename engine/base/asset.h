#pragma once
/* Files built into the program: all of workflows/, and of every folder named data/. */

#include <stddef.h>

typedef struct RfsmAsset {
    const char *path; /* from the root of the source tree */
    const char *text; /* with a NUL after it */
    size_t length;
} RfsmAsset;

/* Sorted by path, ending with {0}. */
extern const RfsmAsset rfsm_assets[];

/* The text of an asset, or NULL. */
const char *rfsm_asset_text(const char *path);
