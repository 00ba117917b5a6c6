#pragma once
/* What set-up made in a clean checkout, packed away so that whatever tests do to it can be undone
 * without running set-up again. */

#include <sys/stat.h>

#include "engine/base/pool.h"

typedef struct RfsmSetupOutput RfsmSetupOutput;

/* Packs the files and folders `paths` of `folder` as `pack`, which exists only once it is whole.
 * `stamps` is a file of that checkout's own, which records how they were left. */
bool rfsm_setup_output_pack(const char *pack, const char *folder, RfsmTexts paths,
                            const char *stamps, RfsmError **err);

RfsmSetupOutput *rfsm_setup_output_open(RfsmPool *pool, const char *pack, const char *stamps,
                                        RfsmError **err);

/* An RfsmClaim: whether this is one of the packed files, untouched. */
bool rfsm_setup_output_claim(const char *path, const struct stat *status, void *output);

/* Unpacks all that was not claimed, except where the tree has a file of its own. */
bool rfsm_setup_output_restore(RfsmSetupOutput *output, const char *folder, RfsmError **err);
