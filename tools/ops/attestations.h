#pragma once
/* Attestations in files, and under their refs here and on a remote. */

#include "states/publishing/upstream.h"

/* The envelope in a file; `-` is standard input. */
cJSON *rfsm_attestations_read(RfsmPool *pool, const char *path, RfsmError **err);

/* The statement of an envelope, with no look at its signatures; or NULL. */
const cJSON *rfsm_attestations_peek(RfsmPool *pool, const cJSON *envelope);

/* The repository's remote `name` or, for NULL, its usual one. *remote is NULL if it has none. */
bool rfsm_attestations_remote(RfsmPool *pool, const char *root, const char *name,
                              const RfsmUpstream **remote, RfsmError **err);

/* The commits that hold the attestation of `commit`, or with "" of every commit, after fetching
 * them from `remote` unless that is NULL. */
RfsmTexts rfsm_attestations_find(RfsmPool *pool, const char *root, const RfsmUpstream *remote,
                                 const char *commit, RfsmError **err);

/* The envelope in one of those. */
cJSON *rfsm_attestations_open(RfsmPool *pool, RfsmStore *store, const char *holder,
                              RfsmError **err);

/* Files `envelope` under `commit` on the remote. Signatures that are there already stay. */
bool rfsm_attestations_push(RfsmPool *pool, const RfsmProject *project, const RfsmUpstream *remote,
                            const char *commit, const cJSON *envelope, RfsmError **err);
