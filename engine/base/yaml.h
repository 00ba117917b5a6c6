#pragma once
/* YAML read into a JSON tree that remembers the line of each node. */

#include "engine/base/json.h"

enum {
    RFSM_YAML_MAX_BYTES = 4 << 20,
    RFSM_YAML_MAX_DEPTH = 32,
    RFSM_YAML_MAX_NODES = 500000, /* with aliases expanded */
};

typedef struct RfsmDocument {
    char *file;
    cJSON *root;         /* an empty file is an empty object */
    GHashTable *origins; /* private */
} RfsmDocument;

/* Refuses tags, repeated keys, a second document and input past the limits. `file` and
 * `first_line` (from 1) only serve messages. */
RfsmDocument *rfsm_yaml_parse(const char *text, size_t length, const char *file, int first_line,
                              RfsmError **err);

/* The line of a node (of its key, in a map), or 0 if it is not from this document. */
int rfsm_document_line(const RfsmDocument *document, const cJSON *node);

/* How a scalar that was read as a number or a truth value was typed, or NULL. */
const char *rfsm_document_spelling(const RfsmDocument *document, const cJSON *node);

/* rfsm_fail() with RFSM_ERROR_INVALID and "file:line: " in front. `document` may be NULL. */
bool rfsm_document_fail(const RfsmDocument *document, const cJSON *node, RfsmError **err,
                        const char *hint, const char *format, ...) G_GNUC_PRINTF(5, 6);

/* Block-style YAML that parses back to `value`. g_free it. */
char *rfsm_yaml_print(const cJSON *value);

void rfsm_document_free(RfsmDocument *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsmDocument, rfsm_document_free)
