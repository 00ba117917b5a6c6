#pragma once
/* DSSE envelopes, signed and verified by `ssh-keygen -Y`. */

#include "engine/base/json.h"

/* The namespace of every signature, as `ssh-keygen -n` and an allowed signers file name it. The
 * payload's type is signed too, so one kind of document cannot pass for another. */
#define RFSM_SIGNING_NAMESPACE "rfsm"

/* {"payloadType", "payload", "signatures": [{"keyid", "sig"}]}. `key` is what git's
 * user.signingKey takes: the path of a private key, or the path or text of a public key whose
 * private half is in ssh-agent. */
cJSON *rfsm_signing_sign(const char *type, const char *payload, size_t length, const char *key,
                         RfsmError **err);

/* The payload (with a NUL after it; g_free it), if the envelope has this `type` and a good
 * signature by someone in the allowed signers file `signers`, whose name goes to *signer (g_free
 * it). A bad signature or an unknown signer is RFSM_ERROR_REFUSED. */
char *rfsm_signing_verify(const cJSON *envelope, const char *type, const char *signers,
                          size_t *length, char **signer, RfsmError **err);

/* The payload, with no look at the signatures. */
char *rfsm_signing_peek(const cJSON *envelope, const char *type, size_t *length, RfsmError **err);
