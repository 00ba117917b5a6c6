#pragma once
/* Field tables: one description of a format, from which come its checks and its JSON Schema. */

#include "engine/base/yaml.h"

typedef enum RfsmType {
    RFSM_TYPE_ANY,
    RFSM_TYPE_BOOL,
    RFSM_TYPE_INT,
    RFSM_TYPE_NUMBER,
    RFSM_TYPE_TEXT,     /* in YAML, `007` and `true` are text as typed */
    RFSM_TYPE_ENUM,     /* one of `values` */
    RFSM_TYPE_DURATION, /* "90s", "1h30m"; checking turns it into milliseconds */
    RFSM_TYPE_LIST,     /* of `item` */
    RFSM_TYPE_MAP,      /* from any key to `item` */
    RFSM_TYPE_OBJECT,   /* with the keys in `fields` */
    RFSM_TYPE_ONE_OF,   /* the first of `fields` that has the value's shape; each needs a name */
} RfsmType;

/* How a member of a struct holds its field. The rows of table.h work that out. */
typedef enum RfsmStorage {
    RFSM_IN_NONE,
    RFSM_IN_PLACE,
    RFSM_IN_MAYBE,
    RFSM_IN_ENUM,
    RFSM_IN_POINTER,
    RFSM_IN_JSON
} RfsmStorage;

/* A table of fields ends with {0}. */
typedef struct RfsmField {
    const char *name;
    RfsmType type;
    const char *doc;
    bool required;
    bool nullable;                  /* keep a null; otherwise it counts as an absent key */
    bool open;                      /* OBJECT: let unknown keys through */
    int64_t min, max;               /* INT, NUMBER: at least min; at most max unless it is 0 */
    const char *const *values;      /* ENUM, NULL-terminated */
    const struct RfsmField *item;   /* LIST, MAP */
    const struct RfsmField *fields; /* OBJECT, ONE_OF */
    bool always;                    /* written even if it is false or 0, though a log may lack it */
    bool free_text;                 /* anyone's words, and no name that something goes by */
    bool verbatim;                  /* never masked: it is compared, or was masked as it came in */
    RfsmStorage storage;
    size_t offset, width; /* of its member. A row without a width can only be read */
    size_t size;          /* of an OBJECT's struct */
} RfsmField;

#define RFSM_FIELDS(...) ((const RfsmField[]){__VA_ARGS__, {0}})

/* The `item` of a list of strings. */
extern const RfsmField rfsm_field_text;

/* Checks `value` against `field`, and normalises it in place. Errors name the file, the line and
 * the nearest known word. `document` is where the value came from, or NULL for plain JSON. */
bool rfsm_fields_check(const RfsmField *field, cJSON *value, const RfsmDocument *document,
                       RfsmError **err);

/* The same for JSON that some rfsm has stored. It changes nothing, and lets through unknown keys
 * and numbers past a `max`, which binds only what people write.
 */
bool rfsm_fields_verify(const RfsmField *field, const cJSON *value, RfsmError **err);

/* rfsm_yaml_parse(), then rfsm_fields_check() on the root. */
RfsmDocument *rfsm_fields_parse(const RfsmField *field, const char *text, size_t length,
                                const char *file, RfsmError **err);

const RfsmField *rfsm_fields_find(const RfsmField *fields, const char *name);

/* Whether rfsm may write null for it: an RfsmMaybeText can be null as well as absent. */
bool rfsm_fields_stores_null(const RfsmField *field);

/* The JSON Schema, without "$schema", of what rfsm_fields_check() accepts; and of what
 * rfsm_fields_verify() does. */
cJSON *rfsm_fields_schema(const RfsmField *field);
cJSON *rfsm_fields_stored_schema(const RfsmField *field);
