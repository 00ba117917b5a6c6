#pragma once
/* Strict parsing, the canonical form, and short accessors over cJSON. */

#include <cJSON.h>
#include <stdint.h>

#include "engine/base/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cJSON, cJSON_Delete)

typedef const char *const *RfsmTexts; /* ends with NULL */
#define RFSM_STRINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Loops over a list or an object, declaring `item`. NULL is empty. */
#define RFSM_JSON_EACH(item, parent)                                                               \
    for (const cJSON *(item) = rfsm_json_first(parent); (item); (item) = (item)->next)

static inline const cJSON *rfsm_json_first(const cJSON *parent)
{
    return parent ? parent->child : NULL;
}

/* Refuses what cJSON would let through: bad UTF-8, repeated keys, trailing text. A \u0000, at
 * which cJSON would cut the string, becomes U+FFFD. */
cJSON *rfsm_json_parse(const char *text, size_t length, RfsmError **err);

/* The same for a file of ours, read as by rfsm_file_read(). */
cJSON *rfsm_json_read(const char *path, size_t limit, RfsmError **err);

/* Writes a private file. Takes `value`. */
bool rfsm_json_save(const char *path, cJSON *value, RfsmError **err);

/* Compact, with keys sorted by their bytes. Bytes that are not UTF-8 become U+FFFD. g_free it. */
char *rfsm_json_canonical(const cJSON *value);

/* Indented, with keys in their own order, for people. g_free it. */
char *rfsm_json_pretty(const cJSON *value);

/* The SHA-256 of the canonical form, in hex. g_free it. */
char *rfsm_json_digest(const cJSON *value);

/* A deep copy; NULL for NULL. */
cJSON *rfsm_json_copy(const cJSON *value);

/* Readers. `path` is keys joined by dots, so use cJSON_GetObjectItemCaseSensitive() for a key
 * that comes from outside. Whatever is missing, null or of another type gives NULL, false or
 * `fallback`. Results are borrowed. */
cJSON *rfsm_json_get(const cJSON *object, const char *path);
const char *rfsm_json_text(const cJSON *object, const char *path);
const char *rfsm_json_text_or(const cJSON *object, const char *path, const char *fallback);
int64_t rfsm_json_int(const cJSON *object, const char *path, int64_t fallback);
double rfsm_json_number(const cJSON *object, const char *path, double fallback);
bool rfsm_json_true(const cJSON *object, const char *path);
bool rfsm_json_is(const cJSON *object, const char *path, const char *text);
int rfsm_json_count(const cJSON *object, const char *path);

/* Writers. Each replaces `key` if it is there; a NULL value is written as null. rfsm_json_put()
 * takes `value` and returns it. */
cJSON *rfsm_json_put(cJSON *object, const char *key, cJSON *value);
void rfsm_json_put_copy(cJSON *object, const char *key, const cJSON *value);
void rfsm_json_put_text(cJSON *object, const char *key, const char *text);
void rfsm_json_put_int(cJSON *object, const char *key, int64_t number);
void rfsm_json_put_bool(cJSON *object, const char *key, bool truth);

/* Appends to a list. rfsm_json_add_object() returns the new, empty item. */
void rfsm_json_add_text(cJSON *list, const char *text);
cJSON *rfsm_json_add_object(cJSON *list);

/* Between a list of strings and a NULL-terminated vector. NULL is the empty list. */
GStrv rfsm_json_to_strv(const cJSON *list);
cJSON *rfsm_json_from_strv(const char *const *strings);
