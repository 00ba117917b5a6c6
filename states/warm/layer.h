#pragma once
/* A layer: files that programs made in a folder, packed away so that any folder can be made to hold
 * them again. It never changes, and shares the bytes of a file with the layer that it came from.
 * Only this program on this machine reads it. */

#include "adapters/git/files.h"

/* A layer, and a folder that holds it or is to. Beside the folder, FOLDER.stamps says which of its
 * files are as a layer left them. */
typedef struct RfsmLayer RfsmLayer;

/* A `path` that is NULL, or not there, is the empty layer. */
RfsmLayer *rfsm_layer_open(RfsmPool *pool, const char *path, const char *folder, RfsmError **err);

/* Of all its files and folders. */
RfsmTexts rfsm_layer_paths(const RfsmLayer *layer);
bool rfsm_layer_has(const RfsmLayer *layer, const char *path);

/* An RfsmClaim: whether this is one of its files, untouched. */
bool rfsm_layer_claim(const char *path, const struct stat *status, void *layer);

/* Unpacks all that was not claimed, except where something else is in the way. */
bool rfsm_layer_restore(RfsmLayer *layer, RfsmError **err);

/* Makes the folder hold the layer and nothing else. */
bool rfsm_layer_impose(RfsmLayer *layer, RfsmError **err);

/* Which of a folder's files count. */
typedef struct RfsmSelection {
    RfsmTexts tops;   /* these and all below them; NULL is the whole folder */
    RfsmClaim accept; /* a folder that it refuses counts only for what is in it; may be NULL */
    void *user;
} RfsmSelection;

/* Whether those are the layer's files, in content and mode; and with `folders`, its folders too. */
bool rfsm_layer_matches(const RfsmLayer *layer, const RfsmSelection *selection, bool folders);

typedef struct RfsmPacking {
    RfsmSelection selection;
    const RfsmLayer *under; /* all of this is taken too, where nothing replaces it; or NULL */
    RfsmTexts secrets;      /* a file that holds one is left out */
    bool withheld;          /* is set if one did */
} RfsmPacking;

/* Packs files from the folder of `held`, the last layer that was laid there, as a new one at
 * `path`. */
RfsmLayer *rfsm_layer_pack(const RfsmLayer *held, const char *path, RfsmPacking *packing,
                           RfsmError **err);
