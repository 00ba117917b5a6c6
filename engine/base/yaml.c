#include "engine/base/yaml.h"

#include <string.h>
#include <yaml.h>

typedef struct Origin {
    int line;
    char spelling[]; /* empty unless the node is a number or a truth value */
} Origin;

typedef struct Reader {
    yaml_parser_t parser;
    yaml_event_t event;
    RfsmDocument *document;
    GHashTable *anchors; /* name -> a finished node of the document */
    int first_line;
    size_t nodes, bytes;
    RfsmError **err;
} Reader;

static int line_of(const Reader *reader, yaml_mark_t mark)
{
    return reader->first_line + (int)mark.line;
}

static bool refuse(Reader *reader, RfsmErrorCode code, const char *hint, const char *problem)
{
    return rfsm_fail(reader->err, code, hint, "%s:%d: %s", reader->document->file,
                     line_of(reader, reader->event.start_mark), problem);
}

static bool advance(Reader *reader)
{
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event))
        return true;
    const yaml_parser_t *parser = &reader->parser;
    const yaml_char_t *start = parser->input.string.start;
    bool pasted = memmem(start, parser->input.string.end - start, "\u00a0", 2);
    return rfsm_fail(
        reader->err, RFSM_ERROR_INVALID,
        pasted ? "the file holds a no-break space, as pasted text often does; type a plain one"
               : "indent with spaces, and quote text that holds ': ' or starts with one of "
                 "* & ! % @ ` { [",
        "%s:%d: not valid YAML: %s", reader->document->file, line_of(reader, parser->problem_mark),
        parser->problem);
}

static void remember(Reader *reader, const cJSON *node, int line, const char *spelling)
{
    size_t size = strlen(spelling) + 1;
    Origin *origin = g_malloc(sizeof *origin + size);
    origin->line = line;
    memcpy(origin->spelling, spelling, size);
    g_hash_table_insert(reader->document->origins, (void *)node, origin);
}

static bool within_limits(Reader *reader, int depth, size_t bytes)
{
    if (depth > RFSM_YAML_MAX_DEPTH)
        return refuse(reader, RFSM_ERROR_LIMIT, NULL, "nested more than 32 levels deep");
    reader->bytes += bytes;
    if (++reader->nodes > RFSM_YAML_MAX_NODES || reader->bytes > 2 * RFSM_YAML_MAX_BYTES)
        return refuse(reader, RFSM_ERROR_LIMIT, NULL, "too large once its aliases are expanded");
    return true;
}

/* What an unquoted word means in YAML's core schema, or NULL if it is text. */
static cJSON *resolve(const char *text)
{
    if (!*text || g_strv_contains(RFSM_STRINGS("~", "null", "Null", "NULL"), text))
        return cJSON_CreateNull();
    if (g_strv_contains(RFSM_STRINGS("true", "True", "TRUE"), text))
        return cJSON_CreateTrue();
    if (g_strv_contains(RFSM_STRINGS("false", "False", "FALSE"), text))
        return cJSON_CreateFalse();
    if (text[strspn(text, "+-.0123456789eE")])
        return NULL;
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    return *end ? NULL : cJSON_CreateNumber(number);
}

static const char *scalar_text(Reader *reader)
{
    const char *text = (const char *)reader->event.data.scalar.value;
    if (strlen(text) == reader->event.data.scalar.length)
        return text;
    return RFSM_NULL(refuse(reader, RFSM_ERROR_INVALID, NULL, "text cannot hold a NUL character"));
}

static cJSON *read_scalar(Reader *reader, int line, int depth)
{
    const char *text = scalar_text(reader);
    if (!text || !within_limits(reader, depth, strlen(text)))
        return NULL;
    cJSON *node = reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE ? resolve(text) : NULL;
    bool typed = node && !cJSON_IsNull(node);
    if (!node)
        node = cJSON_CreateString(text);
    remember(reader, node, line, typed ? text : "");
    return node;
}

static cJSON *expand(Reader *reader, const cJSON *source, int line, int depth)
{
    size_t bytes = (source->string ? strlen(source->string) : 0) +
                   (source->valuestring ? strlen(source->valuestring) : 0);
    const char *spelling = rfsm_document_spelling(reader->document, source);
    if (!within_limits(reader, depth, bytes + (spelling ? strlen(spelling) : 0)))
        return NULL;
    g_autoptr(cJSON) copy = cJSON_Duplicate(source, false);
    remember(reader, copy, line, spelling ? spelling : "");
    RFSM_JSON_EACH (item, source) {
        cJSON *child = expand(reader, item, line, depth + 1);
        if (!child)
            return NULL;
        cJSON_AddItemToArray(copy, child); /* it keeps its key */
    }
    return g_steal_pointer(&copy);
}

static cJSON *read_alias(Reader *reader, int line, int depth)
{
    const cJSON *source = g_hash_table_lookup(reader->anchors, reader->event.data.alias.anchor);
    if (!source)
        return RFSM_NULL(refuse(reader, RFSM_ERROR_INVALID, "quote text that starts with '*'",
                                "this alias names no earlier anchor"));
    cJSON *copy = expand(reader, source, line, depth);
    if (copy)
        g_clear_pointer(&copy->string, cJSON_free);
    return copy;
}

static cJSON *read_node(Reader *reader, int line, int depth);

static bool read_items(Reader *reader, cJSON *list, int depth)
{
    while (advance(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        cJSON *item = read_node(reader, line_of(reader, reader->event.start_mark), depth + 1);
        if (!item)
            return false;
        cJSON_AddItemToArray(list, item);
    }
    return false;
}

static bool read_pairs(Reader *reader, cJSON *map, int depth)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    while (advance(reader)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT)
            return true;
        if (reader->event.type != YAML_SCALAR_EVENT || reader->event.data.scalar.tag)
            return refuse(reader, RFSM_ERROR_INVALID, "quote text that starts with '{' or '['",
                          "a key must be plain text");
        int line = line_of(reader, reader->event.start_mark);
        g_autofree char *key = g_strdup(scalar_text(reader));
        if (!key)
            return false;
        const cJSON *earlier = g_hash_table_lookup(seen, key);
        if (earlier)
            return rfsm_fail(reader->err, RFSM_ERROR_INVALID, "keep one of the two",
                             "%s:%d: duplicate key '%.80s', first given on line %d",
                             reader->document->file, line, key,
                             rfsm_document_line(reader->document, earlier));
        cJSON *value = advance(reader) ? read_node(reader, line, depth + 1) : NULL;
        if (!value)
            return false;
        cJSON_AddItemToObject(map, key, value);
        g_hash_table_insert(seen, value->string, value);
    }
    return false;
}

static cJSON *read_collection(Reader *reader, int line, int depth)
{
    if (!within_limits(reader, depth, 0))
        return NULL;
    bool list = reader->event.type == YAML_SEQUENCE_START_EVENT;
    g_autoptr(cJSON) node = list ? cJSON_CreateArray() : cJSON_CreateObject();
    remember(reader, node, line, "");
    return (list ? read_items : read_pairs)(reader, node, depth) ? g_steal_pointer(&node) : NULL;
}

static cJSON *read_node(Reader *reader, int line, int depth)
{
    if (reader->event.type == YAML_ALIAS_EVENT)
        return read_alias(reader, line, depth);
    /* Scalars, lists and maps all begin with the same two members. */
    if (reader->event.data.scalar.tag)
        return RFSM_NULL(refuse(reader, RFSM_ERROR_INVALID,
                                "quote text that starts with '!'; in a guard, say 'not'",
                                "YAML tags are not allowed"));
    g_autofree char *anchor = g_strdup((const char *)reader->event.data.scalar.anchor);
    cJSON *node = reader->event.type == YAML_SCALAR_EVENT ? read_scalar(reader, line, depth)
                                                          : read_collection(reader, line, depth);
    if (node && anchor)
        g_hash_table_insert(reader->anchors, g_steal_pointer(&anchor), node);
    return node;
}

static bool read_stream(Reader *reader)
{
    while (advance(reader)) {
        yaml_event_type_t type = reader->event.type;
        if (type == YAML_STREAM_END_EVENT)
            return true;
        if (type == YAML_STREAM_START_EVENT || type == YAML_DOCUMENT_START_EVENT ||
            type == YAML_DOCUMENT_END_EVENT)
            continue;
        if (type == YAML_SCALAR_EVENT && !reader->event.data.scalar.length)
            continue; /* a stray `---` */
        if (reader->document->root)
            return refuse(reader, RFSM_ERROR_INVALID, "remove the '---' line above it",
                          "a second YAML document");
        reader->document->root = read_node(reader, line_of(reader, reader->event.start_mark), 0);
        if (!reader->document->root)
            return false;
    }
    return false;
}

RfsmDocument *rfsm_yaml_parse(const char *text, size_t length, const char *file, int first_line,
                              RfsmError **err)
{
    if (length > RFSM_YAML_MAX_BYTES)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_LIMIT, NULL, "%s is larger than 4 MiB", file));
    g_autoptr(RfsmDocument) document = g_new0(RfsmDocument, 1);
    document->file = g_strdup(file);
    document->origins = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) anchors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    Reader reader = {
        .document = document, .anchors = anchors, .first_line = first_line, .err = err};
    yaml_parser_initialize(&reader.parser);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, length);
    bool ok = read_stream(&reader);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    if (!ok)
        return NULL;
    if (!document->root) {
        document->root = cJSON_CreateObject();
        remember(&reader, document->root, first_line, "");
    }
    return g_steal_pointer(&document);
}

int rfsm_document_line(const RfsmDocument *document, const cJSON *node)
{
    const Origin *origin = document ? g_hash_table_lookup(document->origins, node) : NULL;
    return origin ? origin->line : 0;
}

const char *rfsm_document_spelling(const RfsmDocument *document, const cJSON *node)
{
    const Origin *origin = document ? g_hash_table_lookup(document->origins, node) : NULL;
    return origin && *origin->spelling ? origin->spelling : NULL;
}

bool rfsm_document_fail(const RfsmDocument *document, const cJSON *node, RfsmError **err,
                        const char *hint, const char *format, ...)
{
    g_autofree char *problem = RFSM_VFORMAT(format);
    int line = rfsm_document_line(document, node);
    if (line)
        return rfsm_fail(err, RFSM_ERROR_INVALID, hint, "%s:%d: %s", document->file, line, problem);
    if (document)
        return rfsm_fail(err, RFSM_ERROR_INVALID, hint, "%s: %s", document->file, problem);
    return rfsm_fail(err, RFSM_ERROR_INVALID, hint, "%s", problem);
}

void rfsm_document_free(RfsmDocument *document)
{
    if (!document)
        return;
    g_free(document->file);
    cJSON_Delete(document->root);
    g_hash_table_unref(document->origins);
    g_free(document);
}

static int add_text(yaml_document_t *yaml, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(cJSON) other_meaning = resolve(valid);
    yaml_scalar_style_t style = YAML_ANY_SCALAR_STYLE;
    if (other_meaning)
        style = YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    else if (strchr(valid, '\n'))
        style = YAML_LITERAL_SCALAR_STYLE;
    return yaml_document_add_scalar(yaml, NULL, (yaml_char_t *)valid, -1, style);
}

static int add_node(yaml_document_t *yaml, const cJSON *value)
{
    if (cJSON_IsString(value))
        return add_text(yaml, value->valuestring);
    if (cJSON_IsArray(value)) {
        int list = yaml_document_add_sequence(yaml, NULL, YAML_BLOCK_SEQUENCE_STYLE);
        RFSM_JSON_EACH (item, value)
            yaml_document_append_sequence_item(yaml, list, add_node(yaml, item));
        return list;
    }
    if (cJSON_IsObject(value)) {
        int map = yaml_document_add_mapping(yaml, NULL, YAML_BLOCK_MAPPING_STYLE);
        RFSM_JSON_EACH (item, value) {
            int key = add_text(yaml, item->string);
            yaml_document_append_mapping_pair(yaml, map, key, add_node(yaml, item));
        }
        return map;
    }
    g_autofree char *word = rfsm_json_canonical(value);
    return yaml_document_add_scalar(yaml, NULL, (yaml_char_t *)word, -1, YAML_PLAIN_SCALAR_STYLE);
}

static int append_output(void *out, unsigned char *bytes, size_t length)
{
    g_string_append_len(out, (const char *)bytes, (gssize)length);
    return 1;
}

char *rfsm_yaml_print(const cJSON *value)
{
    GString *out = g_string_new(NULL);
    yaml_document_t yaml;
    yaml_document_initialize(&yaml, NULL, NULL, NULL, true, true);
    add_node(&yaml, value);

    yaml_emitter_t emitter;
    yaml_emitter_initialize(&emitter);
    yaml_emitter_set_output(&emitter, append_output, out);
    yaml_emitter_set_unicode(&emitter, true);
    yaml_emitter_set_width(&emitter, -1);
    yaml_emitter_dump(&emitter, &yaml); /* frees the document */
    yaml_emitter_delete(&emitter);
    return g_string_free(out, false);
}
