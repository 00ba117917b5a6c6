#pragma once
/* Structs with a field table. One table reads a struct from JSON, checks it, writes it, masks it,
 * and gives its schema and its rows in the manual:
 *
 *     const RfsmField RFSM_TABLE(RfsmFile)[] = {
 *         RFSM_KEY(RfsmFile, path, TEXT, "From the root."),
 *         RFSM_NULLABLE(RfsmFile, added, INT, "Lines; null for a binary file."),
 *         {0},
 *     };
 *
 * A row whose kind does not suit its member does not compile. */

#include "engine/base/fields.h"
#include "engine/base/pool.h"

/* Values that can be unknown. A text needs this only where null and no key at all differ. */
#define RFSM_MAYBE(T)                                                                              \
    struct {                                                                                       \
        bool known;                                                                                \
        _Alignas(int64_t) T value; /* in the same place for every T */                             \
    }
typedef RFSM_MAYBE(bool) RfsmMaybeBool;
typedef RFSM_MAYBE(int64_t) RfsmMaybeInt;
typedef RFSM_MAYBE(double) RfsmMaybeNumber;
typedef RFSM_MAYBE(const char *) RfsmMaybeText;
#define RFSM_OR(maybe, otherwise) ((maybe).known ? (maybe).value : (otherwise))

#define RFSM_TABLE(T) rfsm_table_##T

/* The rows. After the kind come the member's sentence, and any more members of RfsmField.
 *   RFSM_KEY       is always there. A list that is NULL is written as []
 *   RFSM_NULLABLE  is written as null if it is NULL or unknown, and may be absent when read
 *   RFSM_OPTIONAL  is left out if it is NULL, unknown, false or 0
 *   RFSM_ROW       is for a key that is not its member's name; optional unless it says otherwise */
#define RFSM_KEY(T, m, kind, ...)                                                                  \
    RFSM_ROW_(#m, T, m, RFSM_AS_##kind, .required = true, .doc = __VA_ARGS__)
#define RFSM_NULLABLE(T, m, kind, ...)                                                             \
    RFSM_ROW_(#m, T, m, RFSM_AS_##kind, .nullable = true, .doc = __VA_ARGS__)
#define RFSM_OPTIONAL(T, m, kind, ...) RFSM_ROW_(#m, T, m, RFSM_AS_##kind, .doc = __VA_ARGS__)
#define RFSM_ROW(key, T, m, kind, ...) RFSM_ROW_(key, T, m, RFSM_AS_##kind, .doc = __VA_ARGS__)

/* The kinds, each with the C types that can hold it. */
/* clang-format off */
#define RFSM_AS_BOOL (bool: RFSM_IN_PLACE, RfsmMaybeBool: RFSM_IN_MAYBE), RFSM_TYPE_BOOL
#define RFSM_AS_INT (int64_t: RFSM_IN_PLACE, RfsmMaybeInt: RFSM_IN_MAYBE), RFSM_TYPE_INT
#define RFSM_AS_DURATION (int64_t: RFSM_IN_PLACE, RfsmMaybeInt: RFSM_IN_MAYBE), RFSM_TYPE_DURATION
#define RFSM_AS_NUMBER (double: RFSM_IN_PLACE, RfsmMaybeNumber: RFSM_IN_MAYBE), RFSM_TYPE_NUMBER
#define RFSM_AS_TEXT (const char *: RFSM_IN_PLACE, RfsmMaybeText: RFSM_IN_MAYBE), RFSM_TYPE_TEXT
#define RFSM_AS_FREE_TEXT RFSM_AS_TEXT, .free_text = true
#define RFSM_AS_ENUM(words) (const char *: RFSM_IN_PLACE, unsigned: RFSM_IN_ENUM), RFSM_TYPE_ENUM, .values = (words)
#define RFSM_AS_TEXTS (RfsmTexts: RFSM_IN_PLACE), RFSM_TYPE_LIST, .item = &rfsm_field_text
#define RFSM_AS_LIST(U) (const U *const *: RFSM_IN_PLACE), RFSM_TYPE_LIST, .item = RFSM_FORM(U)
#define RFSM_AS_MAP(U) (const U *const *: RFSM_IN_PLACE), RFSM_TYPE_MAP, .item = RFSM_FORM(U)
#define RFSM_AS_OBJECT(U) (U: RFSM_IN_PLACE, const U *: RFSM_IN_POINTER), RFSM_TYPE_OBJECT, .fields = RFSM_TABLE(U), .size = sizeof(U) /* NOLINT(bugprone-macro-parentheses): U is a type */
#define RFSM_AS_JSON(TYPE) (const cJSON *: RFSM_IN_JSON), RFSM_TYPE_##TYPE /* whose keys are not ours */

#define RFSM_ROW_(...) RFSM_ROW__(__VA_ARGS__)
#define RFSM_ROW__(key, T, m, types, ...) {key, __VA_ARGS__, .offset = offsetof(T, m), .width = G_SIZEOF_MEMBER(T, m), .storage = _Generic(((T *)0)->m, RFSM_SPREAD types)}
#define RFSM_SPREAD(...) __VA_ARGS__
/* clang-format on */

/* The whole struct, as one field. */
#define RFSM_FORM(T)                                                                               \
    (&(const RfsmField){.type = RFSM_TYPE_OBJECT, .fields = RFSM_TABLE(T), .size = sizeof(T)})

/* Checks `json` as rfsm_fields_verify() does, and gives a struct whose texts point into it. */
#define RFSM_READ(pool, T, json, err) ((T *)rfsm_table_read(pool, RFSM_FORM(T), json, err))
#define RFSM_READ_LIST(pool, T, json, err)                                                         \
    ((const T *const *)rfsm_table_read_list(pool, RFSM_FORM(T), json, err))

/* New JSON, which the caller owns, of a struct (NULL for NULL) or of a list of them. */
#define RFSM_WRITE(T, value) rfsm_table_write(RFSM_FORM(T), RFSM_TYPED(T, value))
#define RFSM_WRITE_LIST(T, list)                                                                   \
    rfsm_table_write_list(RFSM_FORM(T), 1 ? (list) : (const T *const *)NULL)

/* The same for a small file of rfsm's own. */
#define RFSM_LOAD(pool, T, path, limit, err)                                                       \
    RFSM_READ(pool, T, rfsm_pool_json(pool, rfsm_json_read(path, limit, err)), err)
#define RFSM_SAVE(path, T, value, err) rfsm_json_save(path, RFSM_WRITE(T, value), err)

/* A copy that shares nothing with the original. */
#define RFSM_CLONE(pool, T, value) ((T *)rfsm_table_clone(pool, RFSM_FORM(T), RFSM_TYPED(T, value)))

/* Lays each member that `from` (or NULL) has, as RFSM_OPTIONAL counts it, over that of `to`. */
#define RFSM_OVERLAY(T, to, from)                                                                  \
    rfsm_table_overlay(RFSM_FORM(T), 1 ? (to) : (T *)NULL, RFSM_TYPED(T, from))

/* Whether the struct at `owner` has a value for one of its fields. */
bool rfsm_table_has(const RfsmField *field, const void *owner);

void *rfsm_table_read(RfsmPool *pool, const RfsmField *form, const cJSON *json, RfsmError **err);
const void *rfsm_table_read_list(RfsmPool *pool, const RfsmField *form, const cJSON *json,
                                 RfsmError **err);
cJSON *rfsm_table_write(const RfsmField *form, const void *value);
cJSON *rfsm_table_write_list(const RfsmField *form, const void *list);
void *rfsm_table_clone(RfsmPool *pool, const RfsmField *form, const void *value);
void rfsm_table_overlay(const RfsmField *form, void *to, const void *from);

/* Gives a masked copy of a text, to g_free. What is not free text is a name: a path, an id. */
typedef char *(*RfsmMask)(const char *text, bool free_text);

/* Masks each string of `json` in place, as its field says. One with no field is free text. */
void rfsm_table_mask(const RfsmField *form, cJSON *json, RfsmMask mask);
