#pragma once
/* Finding and masking secrets, with one set of rules. Safe on any thread. */

#include <stdio.h>

#include "engine/base/table.h"

/* A finding, which never holds the secret. The scans leave its last two members to the caller. */
typedef struct RfsmSecret {
    const char *rule;
    int64_t line;
    const char *fingerprint, *path, *commit;
} RfsmSecret;
extern const RfsmField RFSM_TABLE(RfsmSecret)[];
typedef const RfsmSecret *const *RfsmSecrets;

/* Appends to *found each secret in `bytes` that is not also in `before` (NULL for a new file).
 * Fails if the scan is incomplete. */
bool rfsm_secrets_scan(RfsmPool *pool, const char *bytes, size_t length, const char *before,
                       size_t before_length, RfsmSecrets *found, RfsmError **err);

/* The same for all of a stream, of any length, in a few megabytes of memory. */
bool rfsm_secrets_scan_stream(RfsmPool *pool, FILE *stream, RfsmSecrets *found, RfsmError **err);

/* Masks free text: clean text (see rfsm_text_clean) with each secret replaced by
 * [REDACTED:rule]. A negative `length` means a string. g_free it. */
char *rfsm_secrets_mask(const char *bytes, gssize length);

/* The same for text that is clean already, whose lines keep their numbers. */
char *rfsm_secrets_mask_lines(const char *text);

/* The same for a path, an id or any other name that something may go by. A remembered value can be
 * a plain word, so only what the rules find is replaced. */
char *rfsm_secrets_mask_name(const char *name);

/* One or the other: an RfsmMask. */
char *rfsm_secrets_mask_field(const char *text, bool free_text);

/* Masks, then cuts with rfsm_text_excerpt(). */
char *rfsm_secrets_excerpt(const char *bytes, gssize length, size_t limit);

/* Of output that is still coming, how much can be masked by itself: whole lines, as far as a key
 * that has begun and not ended. */
size_t rfsm_secrets_settled(const char *bytes, size_t length);

/* From now on this process also masks `value`, whatever it looks like. A value of under six bytes
 * is ignored: masking every `1` or `true` would leave nothing to read. */
void rfsm_secrets_remember(const char *value);

/* A set of values to mask, whatever they look like. */
typedef GHashTable RfsmSecretValues;
RfsmSecretValues *rfsm_secret_values_new(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsmSecretValues, g_hash_table_unref)

/* Adds those of a settings file such as .env. One that cannot be read, or is large, has none. */
void rfsm_secret_values_learn(RfsmSecretValues *values, const char *path);

/* Masks the output of a test that saw `copy:` files. Their values are often plain words, so they
 * are masked here alone, and are not remembered. */
char *rfsm_secrets_mask_copied(RfsmSecretValues *values, const char *bytes, gssize length);
