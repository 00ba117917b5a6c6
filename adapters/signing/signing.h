#pragma once
/* DSSE envelopes, signed and verified by `ssh-keygen -Y`. */

#include "engine/base/pool.h"

/* The namespace of every signature, as `ssh-keygen -n` and an allowed signers file name it. The
 * payload's type is signed too, so one kind of document cannot pass for another. */
#define RFSM_SIGNING_NAMESPACE "rfsm"

/* {"payloadType", "payload", "signatures": [{"keyid", "sig"}]}. `key` is what git's
 * user.signingKey takes: the path of a private key, or the path or text of a public key whose
 * private half is in ssh-agent. */
cJSON *rfsm_signing_sign(const char *type, const char *payload, size_t length, const char *key,
                         RfsmError **err);

/* Adds the signatures of `other`, which has the same payload. Says whether any was new. */
bool rfsm_signing_join(cJSON *envelope, const cJSON *other);

/* The text of an allowed signers file; g_free it. */
char *rfsm_signing_read_signers(const char *path, RfsmError **err);

/* The names of those in such a text, `allowed`, who have signed the envelope, which must have this
 * `type`. A key counts once, and so does a name. Nobody is RFSM_ERROR_REFUSED, which calls the
 * list `list_name`. */
RfsmTexts rfsm_signing_verify(RfsmPool *pool, const cJSON *envelope, const char *type,
                              const char *allowed, const char *list_name, RfsmError **err);

/* The payload (with a NUL after it; g_free it), with no look at the signatures. */
char *rfsm_signing_peek(const cJSON *envelope, const char *type, size_t *length, RfsmError **err);
