#pragma once
/* What set-up made in a clean checkout, packed away so that whatever tests do to it can be undone
 * without running set-up again. */

#include <sys/stat.h>

#include "engine/base/error.h"

typedef struct RfsmMade RfsmMade;

/* Packs the files and folders `paths` of `folder` as `pack`, which exists only once it is whole.
 * `stamps` is a file of that checkout's own, which records how they were left. */
bool rfsm_made_pack(const char *pack, const char *folder, char *const *paths, const char *stamps,
                    RfsmError **err);

RfsmMade *rfsm_made_open(const char *pack, const char *stamps, RfsmError **err);

/* An RfsmClaim: whether this is one of the packed files, untouched. */
bool rfsm_made_claim(const char *path, const struct stat *status, void *made);

/* Unpacks all that was not claimed, except where the tree has a file of its own. */
bool rfsm_made_restore(RfsmMade *made, const char *folder, RfsmError **err);

void rfsm_made_free(RfsmMade *made);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsmMade, rfsm_made_free)
