#pragma once
/* Packs: approved plans, each with the id of its one run, signed for other machines to carry out.
 * docs/fleet.md describes the file. */

#include "tools/view/pipeline.h"

/* As many jobs as one GitHub matrix can have. */
enum { RFSM_PACK_MAX_RUNS = 256 };

/* Fails unless another machine could carry `plan` out. */
bool rfsm_pack_accepts(const RfsmPlan *plan, RfsmError **err);

/* The signed envelope for a list of plans that the user has approved. Remembers them, so that
 * their runs can be imported. A NULL `key` is git's. */
cJSON *rfsm_pack_make(const RfsmPlan *const *plans, const char *key, int64_t lifetime_ms,
                      RfsmError **err);

/* The pack, if someone in the file `signers` signed it and it has not expired. With NULL for
 * `signers`, the signature is not looked at. */
const RfsmPack *rfsm_pack_open(RfsmPool *pool, const char *path, const char *signers,
                               RfsmError **err);

/* Fails unless `run` was packed on this machine, with the plan whose digest is given. */
bool rfsm_pack_recall(const char *run, const char *digest, RfsmError **err);

/* How long a pack of `plans` may start runs: `wanted` (or NULL), within every plan's approval. */
bool rfsm_pack_lifetime(const RfsmPlan *const *plans, const char *wanted, int64_t *ms,
                        RfsmError **err);
