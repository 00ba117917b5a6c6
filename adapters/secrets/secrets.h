#pragma once
/* Finding and masking secrets, with one set of rules. Safe on any thread. */

#include "engine/base/json.h"

/* Appends {"rule", "line", "fingerprint"} to `findings` for each secret in `bytes` that is not also
 * in `before` (NULL for a new file). A finding never holds the secret. Fails if the scan is
 * incomplete. */
bool rfsm_secrets_scan(const char *bytes, size_t length, const char *before, size_t before_length,
                       cJSON *findings, RfsmError **err);

/* The one masking function: clean text (see rfsm_text_clean) with each secret replaced by
 * [REDACTED:rule]. A negative `length` means a string. g_free it. */
char *rfsm_secrets_mask(const char *bytes, gssize length);

/* Masks, then cuts with rfsm_text_excerpt(). */
char *rfsm_secrets_excerpt(const char *bytes, gssize length, size_t limit);

/* From now on this process also masks `value`, whatever it looks like. A value of under six bytes
 * is ignored: masking every `1` or `true` would leave nothing to read. */
void rfsm_secrets_remember(const char *value);
