#include "engine/base/json.h"

#include <math.h>
#include <string.h>

#include "engine/base/file.h"

/* Doubles hold every whole number up to here. */
static const double exact_limit = 9007199254740992.0;

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const cJSON *)a)->string, ((const cJSON *)b)->string);
}

/* With no key twice. So is all that was read from a log, which spares hashing and sorting it. */
static bool is_sorted(const cJSON *object)
{
    RFSM_JSON_EACH (item, object)
        if (item->next && compare_keys(item, item->next) >= 0)
            return false;
    return true;
}

static const char *repeated_key(const cJSON *value)
{
    bool doubtful = cJSON_IsObject(value) && !is_sorted(value);
    g_autoptr(GHashTable) seen = doubtful ? g_hash_table_new(g_str_hash, g_str_equal) : NULL;
    RFSM_JSON_EACH (item, value) {
        if (seen && !g_hash_table_add(seen, item->string))
            return item->string;
        const char *key = item->child ? repeated_key(item) : NULL;
        if (key)
            return key;
    }
    return NULL;
}

static char *replace_nul_escapes(const char *text, size_t length)
{
    char *copy = g_strndup(text, length);
    for (char *at = copy; (at = strchr(at, '\\')) && at[1]; at += 2)
        if (g_str_has_prefix(at, "\\u0000"))
            memcpy(at + 2, (char[]){'f', 'f', 'f', 'd'}, 4);
    return copy;
}

cJSON *rfsm_json_parse(const char *text, size_t length, RfsmError **err)
{
    if (!g_utf8_validate_len(text, length, NULL))
        return RFSM_NULL(
            rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "not JSON: it is not UTF-8 text"));
    g_autofree char *copy = NULL;
    if (memmem(text, length, "\\u0000", 6))
        text = copy = replace_nul_escapes(text, length);

    const char *end = text;
    g_autoptr(cJSON) value = cJSON_ParseWithLengthOpts(text, length, &end, false);
    while (value && end < text + length && g_ascii_isspace(*end))
        end++;
    if (!value || end != text + length)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_INVALID, NULL,
                                   "not JSON: unreadable at byte %td", end - text));
    const char *key = repeated_key(value);
    if (key)
        return RFSM_NULL(
            rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "the JSON key '%.80s' appears twice", key));
    return g_steal_pointer(&value);
}

static void print_string(GString *out, const char *text)
{
    static const char plain[] = "\"\\\b\f\n\r\t", escaped[] = "\"\\bfnrt";
    g_autofree char *mended = NULL;
    if (!g_str_is_ascii(text) && !g_utf8_validate(text, -1, NULL))
        text = mended = g_utf8_make_valid(text, -1);
    g_string_append_c(out, '"');
    for (;; text++) {
        const char *start = text;
        while ((guchar)*text >= ' ' && *text != '"' && *text != '\\')
            text++;
        g_string_append_len(out, start, text - start);
        if (!*text)
            break;
        const char *known = strchr(plain, *text);
        if (known)
            g_string_append_len(out, (char[]){'\\', escaped[known - plain]}, 2);
        else
            g_string_append_printf(out, "\\u%04x", *text);
    }
    g_string_append_c(out, '"');
}

static void print_number(GString *out, double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE] = "null";
    if (number == trunc(number) && fabs(number) <= exact_limit)
        g_snprintf(text, sizeof text, "%lld", (long long)number);
    else if (isfinite(number) &&
             g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.15g", number), NULL) != number)
        g_ascii_dtostr(text, sizeof text, number);
    g_string_append(out, text);
}

/* A negative depth asks for the canonical form. */
static void print_value(GString *out, const cJSON *value, int depth);

static void print_members(GString *out, const cJSON *first, bool object, int depth)
{
    bool pretty = depth >= 0;
    g_string_append_c(out, object ? '{' : '[');
    for (const cJSON *item = first; item; item = item->next) {
        if (item != first)
            g_string_append_c(out, ',');
        if (pretty)
            g_string_append_printf(out, "\n%*s", 2 * depth + 2, "");
        if (object) {
            print_string(out, item->string);
            g_string_append_c(out, ':');
        }
        if (object && pretty)
            g_string_append_c(out, ' ');
        print_value(out, item, pretty ? depth + 1 : depth);
    }
    if (pretty && first)
        g_string_append_printf(out, "\n%*s", 2 * depth, "");
    g_string_append_c(out, object ? '}' : ']');
}

static void print_sorted(GString *out, const cJSON *object)
{
    size_t count = 0;
    g_autofree cJSON *members = g_new(cJSON, cJSON_GetArraySize(object));
    RFSM_JSON_EACH (item, object)
        members[count++] = *item;
    qsort(members, count, sizeof *members, compare_keys);
    for (size_t i = 0; i < count; i++)
        members[i].next = i + 1 < count ? &members[i + 1] : NULL;
    print_members(out, members, true, -1);
}

static void print_value(GString *out, const cJSON *value, int depth)
{
    if (cJSON_IsString(value))
        print_string(out, value->valuestring);
    else if (cJSON_IsNumber(value))
        print_number(out, value->valuedouble);
    else if (cJSON_IsObject(value) && depth < 0 && !is_sorted(value))
        print_sorted(out, value);
    else if (cJSON_IsObject(value) || cJSON_IsArray(value))
        print_members(out, value->child, cJSON_IsObject(value), depth);
    else if (cJSON_IsBool(value))
        g_string_append(out, cJSON_IsTrue(value) ? "true" : "false");
    else
        g_string_append(out, "null");
}

static char *print(const cJSON *value, int depth)
{
    GString *out = g_string_sized_new(512);
    print_value(out, value, depth);
    return g_string_free(out, false);
}

char *rfsm_json_canonical(const cJSON *value)
{
    return print(value, -1);
}

char *rfsm_json_pretty(const cJSON *value)
{
    return print(value, 0);
}

char *rfsm_json_digest(const cJSON *value)
{
    g_autofree char *text = rfsm_json_canonical(value);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

cJSON *rfsm_json_copy(const cJSON *value)
{
    return cJSON_Duplicate(value, true);
}

cJSON *rfsm_json_get(const cJSON *object, const char *path)
{
    size_t length = strcspn(path, ".");
    for (cJSON *item = cJSON_IsObject(object) ? object->child : NULL; item; item = item->next) {
        if (strncmp(item->string, path, length) != 0 || item->string[length])
            continue;
        if (path[length])
            return rfsm_json_get(item, path + length + 1);
        return cJSON_IsNull(item) ? NULL : item;
    }
    return NULL;
}

const char *rfsm_json_text(const cJSON *object, const char *path)
{
    return rfsm_json_text_or(object, path, NULL);
}

const char *rfsm_json_text_or(const cJSON *object, const char *path, const char *fallback)
{
    const cJSON *item = rfsm_json_get(object, path);
    return item && cJSON_IsString(item) ? item->valuestring : fallback;
}

int64_t rfsm_json_int(const cJSON *object, const char *path, int64_t fallback)
{
    double number = rfsm_json_number(object, path, NAN);
    return fabs(number) <= exact_limit ? (int64_t)number : fallback;
}

double rfsm_json_number(const cJSON *object, const char *path, double fallback)
{
    const cJSON *item = rfsm_json_get(object, path);
    return item && cJSON_IsNumber(item) ? item->valuedouble : fallback;
}

bool rfsm_json_true(const cJSON *object, const char *path)
{
    return cJSON_IsTrue(rfsm_json_get(object, path));
}

bool rfsm_json_is(const cJSON *object, const char *path, const char *text)
{
    return g_strcmp0(rfsm_json_text(object, path), text) == 0;
}

int rfsm_json_count(const cJSON *object, const char *path)
{
    return cJSON_GetArraySize(rfsm_json_get(object, path));
}

cJSON *rfsm_json_put(cJSON *object, const char *key, cJSON *value)
{
    if (!value)
        value = cJSON_CreateNull();
    if (cJSON_GetObjectItemCaseSensitive(object, key))
        cJSON_ReplaceItemInObjectCaseSensitive(object, key, value);
    else
        cJSON_AddItemToObject(object, key, value);
    return value;
}

void rfsm_json_put_copy(cJSON *object, const char *key, const cJSON *value)
{
    rfsm_json_put(object, key, rfsm_json_copy(value));
}

void rfsm_json_put_text(cJSON *object, const char *key, const char *text)
{
    rfsm_json_put(object, key, text ? cJSON_CreateString(text) : NULL);
}

void rfsm_json_put_int(cJSON *object, const char *key, int64_t number)
{
    rfsm_json_put(object, key, cJSON_CreateNumber((double)number));
}

void rfsm_json_put_bool(cJSON *object, const char *key, bool truth)
{
    rfsm_json_put(object, key, cJSON_CreateBool(truth));
}

void rfsm_json_add_text(cJSON *list, const char *text)
{
    cJSON_AddItemToArray(list, cJSON_CreateString(text));
}

cJSON *rfsm_json_add_object(cJSON *list)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(list, object);
    return object;
}

GStrv rfsm_json_to_strv(const cJSON *list)
{
    g_autoptr(GStrvBuilder) strings = g_strv_builder_new();
    RFSM_JSON_EACH (item, list)
        if (cJSON_IsString(item))
            g_strv_builder_add(strings, item->valuestring);
    return g_strv_builder_end(strings);
}

cJSON *rfsm_json_from_strv(const char *const *strings)
{
    cJSON *list = cJSON_CreateArray();
    for (; strings && *strings; strings++)
        rfsm_json_add_text(list, *strings);
    return list;
}

cJSON *rfsm_json_read(const char *path, size_t limit, RfsmError **err)
{
    size_t length = 0;
    g_autofree char *text = rfsm_file_read(path, limit, &length, err);
    return text ? rfsm_json_parse(text, length, err) : NULL;
}

bool rfsm_json_save(const char *path, cJSON *value, RfsmError **err)
{
    g_autofree char *text = rfsm_json_canonical(value);
    cJSON_Delete(value);
    return rfsm_file_write(path, text, -1, 0600, err);
}
