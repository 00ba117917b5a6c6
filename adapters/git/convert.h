#pragma once
/* Between blobs and the files that git makes of them in the user's folder, through their filters
 * and line endings. `scratch` is a folder of ours, which is emptied first. Results are in the pool
 * of `users`. */

#include "adapters/git/files.h"

/* The paths at which git looks for the attributes of these files. */
RfsmTexts rfsm_convert_attribute_files(RfsmPool *pool, RfsmDiff changes);

/* Writes the new side of `changes` as git would in the user's folder, but into one below
 * `scratch`. Gives that. */
const char *rfsm_convert_out(const RfsmFiles *users, const char *scratch, RfsmDiff changes,
                             RfsmError **err);

/* `stored` gives the blobs that git has made of some of the user's files. A filter may drop
 * content, such as a notebook's outputs, so this gives the paths of those that their blob does not
 * restore. */
RfsmTexts rfsm_convert_losses(const RfsmFiles *users, const char *scratch, RfsmDiff stored,
                              RfsmError **err);

/* Puts in the place of `content`, if it has any, what the user's filters other than Git LFS make of
 * the blob `id` at `path`. */
bool rfsm_convert_blob(RfsmPool *pool, RfsmStore *store, const char *path, const char *id,
                       RfsmBytes *content, RfsmError **err);
