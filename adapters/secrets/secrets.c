#include "adapters/secrets/secrets.h"

#include <string.h>

#include "adapters/secrets/rules.h"
#include "engine/base/file.h"
#include "engine/base/interrupt.h"
#include "engine/base/text.h"

enum { FINGERPRINT_DIGITS = 16, MIN_REMEMBERED = 6, SHORTEST_VALUE = 4, SHORTEST_LINE = 8 };
enum { SETTINGS_LIMIT = 64 << 10 };                       /* a larger file is data, not settings */
enum { WINDOW_BYTES = 4 << 20, MARGIN_BYTES = 64 << 10 }; /* no secret is as long as the margin */

const RfsmField RFSM_TABLE(RfsmSecret)[] = {
    RFSM_KEY(RfsmSecret, rule, TEXT, "The rule that found it."),
    RFSM_KEY(RfsmSecret, line, INT, "Its line."),
    RFSM_KEY(RfsmSecret, fingerprint, TEXT, "For `secrets.fingerprints`."),
    RFSM_OPTIONAL(RfsmSecret, path, TEXT, "Its file; none in a commit's message."),
    RFSM_OPTIONAL(RfsmSecret, commit, TEXT, "The outgoing commit that adds it."),
    {0},
};

/* Bytes to scan. Only a secret that starts in [from, to) counts: the rest is its surroundings. */
typedef struct Window {
    const char *bytes;
    size_t length, from, to;
    int64_t line; /* at `from` */
} Window;

static GRWLock remembered_lock;
static RfsmSecretValues *remembered;

static int by_start(const void *a, const void *b)
{
    size_t left = ((const RfsmSecretSpan *)a)->start, right = ((const RfsmSecretSpan *)b)->start;
    return (left > right) - (left < right);
}

/* Sorts the spans and joins those that overlap, so that one secret is one finding and one mask. */
static void join_spans(GArray *spans)
{
    g_array_sort(spans, by_start);
    guint kept = 0;
    for (guint i = 0; i < spans->len; i++) {
        RfsmSecretSpan span = g_array_index(spans, RfsmSecretSpan, i);
        RfsmSecretSpan *last = kept ? &g_array_index(spans, RfsmSecretSpan, kept - 1) : NULL;
        if (!last || span.start >= last->end) {
            g_array_index(spans, RfsmSecretSpan, kept++) = span;
            continue;
        }
        last->end = MAX(last->end, span.end);
        if (span.rank < last->rank) {
            last->rule = span.rule;
            last->rank = span.rank;
        }
    }
    g_array_set_size(spans, kept);
}

/* The ASCII that `bytes` holds as UTF-16, with a space for all else. Big-endian strings inside a
 * binary file are read too, one byte out of step. */
static GString *narrow(const char *bytes, size_t length)
{
    bool big = length >= 2 && (memcmp(bytes, "\xfe\xff", 2) == 0 || (!bytes[0] && bytes[1]));
    GString *text = g_string_sized_new(length / 2 + 1);
    for (size_t i = 0; i + 1 < length; i++) {
        unsigned char low = bytes[i + big], high = bytes[i + !big];
        if (!high && low && low < 0x80) {
            g_string_append_c(text, low);
            i++;
        } else if (text->len && text->str[text->len - 1] != ' ') {
            g_string_append_c(text, ' ');
        }
    }
    return text;
}

/* Adds a finding for each secret whose fingerprint is not yet in `seen`, and puts it there. */
static bool scan_text(RfsmPool *pool, Window window, GHashTable *seen, RfsmSecrets *found,
                      RfsmError **err)
{
    const char *bytes = window.bytes;
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(RfsmSecretSpan));
    if (!rfsm_secret_rules_find(bytes, window.length, false, spans, err))
        return false;
    join_spans(spans);
    size_t at = window.from;
    int64_t line = window.line;
    for (guint i = 0; i < spans->len; i++) {
        const RfsmSecretSpan *span = &g_array_index(spans, RfsmSecretSpan, i);
        if (span->start < window.from || span->start >= window.to)
            continue;
        for (; at < span->start; at++)
            line += bytes[at] == '\n';
        /* New line ends or indentation do not make a key of many lines a new secret. */
        g_autoptr(GString) secret = g_string_new(NULL);
        for (size_t k = span->start; k < span->end; k++)
            if (!g_ascii_isspace(bytes[k]))
                g_string_append_c(secret, bytes[k]);
        char *fingerprint = rfsm_text_sha256(secret->str, secret->len);
        fingerprint[FINGERPRINT_DIGITS] = '\0';
        if (!g_hash_table_add(seen, fingerprint))
            continue;
        RFSM_APPEND(pool, *found,
                    RFSM_NEW(pool, RfsmSecret, span->rule, line,
                             rfsm_pool_printf(pool, "%s", fingerprint)));
    }
    return true;
}

static size_t narrow_length(const char *bytes, size_t length)
{
    g_autoptr(GString) text = narrow(bytes, length);
    return text->len;
}

static bool scan_window(RfsmPool *pool, Window window, GHashTable *seen, RfsmSecrets *found,
                        RfsmError **err)
{
    if (!scan_text(pool, window, seen, found, err))
        return false;
    const char *bytes = window.bytes;
    if (!window.length || !memchr(bytes, '\0', window.length))
        return true;
    g_autoptr(GString) text = narrow(bytes, window.length);
    size_t to = window.to == window.length ? text->len : narrow_length(bytes, window.to);
    return scan_text(
        pool, (Window){text->str, text->len, narrow_length(bytes, window.from), to, window.line},
        seen, found, err);
}

bool rfsm_secrets_scan_stream(RfsmPool *pool, FILE *stream, RfsmSecrets *found, RfsmError **err)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *buffer = g_malloc(WINDOW_BYTES);
    for (Window window = {buffer, .line = 1};;) {
        window.length += fread(buffer + window.length, 1, WINDOW_BYTES - window.length, stream);
        if (!rfsm_interrupt_check(err))
            return false;
        if (ferror(stream))
            return rfsm_fail_errno(err, "cannot read it");
        bool last = feof(stream);
        window.to = window.length - (last ? 0 : MARGIN_BYTES);
        if (!scan_window(pool, window, seen, found, err))
            return false;
        if (last)
            return true;
        for (size_t at = window.from; at < window.to; at++)
            window.line += buffer[at] == '\n';
        window.from = MARGIN_BYTES;
        window.length = 2 * window.from;
        memmove(buffer, buffer + WINDOW_BYTES - window.length, window.length);
    }
}

bool rfsm_secrets_scan(RfsmPool *pool, const char *bytes, size_t length, const char *before,
                       size_t before_length, RfsmSecrets *found, RfsmError **err)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    RfsmSecrets now = NULL, earlier = NULL;
    if (!scan_window(pool, (Window){bytes, length, .to = length, .line = 1}, seen, &now, err))
        return false;
    g_hash_table_remove_all(seen);
    /* Nearly every file is clean, and then what it held before does not matter. */
    const Window old = {before, before_length, .to = before_length, .line = 1};
    if (now && before && !scan_window(pool, old, seen, &earlier, err))
        return false;
    RFSM_EACH (secret, now)
        if (!g_hash_table_contains(seen, secret->fingerprint))
            RFSM_APPEND(pool, *found, secret);
    return true;
}

/* Values are listed under their first bytes, so that thousands cost no more than one. */
static void *key_of(const char *bytes)
{
    uint32_t start = 0;
    memcpy(&start, bytes, SHORTEST_VALUE);
    return GUINT_TO_POINTER(start);
}

RfsmSecretValues *rfsm_secret_values_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
}

static void add_value(RfsmSecretValues *values, const char *value)
{
    GPtrArray *alike = g_hash_table_lookup(values, key_of(value));
    if (!alike)
        g_hash_table_insert(values, key_of(value), alike = g_ptr_array_new_with_free_func(g_free));
    if (!g_ptr_array_find_with_equal_func(alike, value, g_str_equal, NULL))
        g_ptr_array_add(alike, g_strdup(value));
}

static void learn_matches(RfsmSecretValues *values, const char *text, const char *pattern,
                          size_t shortest)
{
    g_auto(GStrv) found = rfsm_text_captures(text, pattern, G_REGEX_MULTILINE);
    for (char **value = found; *value; value++)
        if (strlen(g_strstrip(*value)) >= shortest && g_ascii_strcasecmp(*value, "true") != 0 &&
            g_ascii_strcasecmp(*value, "false") != 0)
            add_value(values, *value);
}

void rfsm_secret_values_learn(RfsmSecretValues *values, const char *path)
{
    g_autofree char *text = rfsm_file_read_text(path, SETTINGS_LIMIT, NULL);
    if (!text) {
        g_autofree char *bytes = rfsm_file_read(path, SETTINGS_LIMIT, NULL, NULL);
        text = g_utf8_make_valid(bytes ? bytes : "", -1);
    }
    /* KEY=value and key: value, bare, before a comment, or quoted as in JSON; a password in a URL;
     * and a line of a key file. */
    learn_matches(values, text, "^[^#=:\\n]*[=:](.*)$", SHORTEST_VALUE);
    learn_matches(values, text, "^[^#=:\\n]*[=:](.*?) #", SHORTEST_VALUE);
    learn_matches(values, text, "[=:][ \\t]*(?|\"([^\"\\n]*)\"|'([^'\\n]*)')", SHORTEST_VALUE);
    learn_matches(values, text, "://[^/:@\\s]*:([^/@\\s]+)@", SHORTEST_VALUE);
    learn_matches(values, text, "^([^#=:\\n]+=*)$", SHORTEST_LINE);
}

/* Adds a span for the longest value at each place. */
static void find_values(RfsmSecretValues *values, const char *rule, const char *bytes,
                        size_t length, GArray *spans)
{
    if (!values || !g_hash_table_size(values))
        return;
    for (size_t at = 0; at + SHORTEST_VALUE <= length; at++) {
        const GPtrArray *alike = g_hash_table_lookup(values, key_of(bytes + at));
        size_t end = at;
        for (guint i = 0; alike && i < alike->len; i++) {
            size_t size = strlen(alike->pdata[i]);
            if (size <= length - at && memcmp(bytes + at, alike->pdata[i], size) == 0)
                end = MAX(end, at + size);
        }
        if (end > at)
            g_array_append_vals(spans, &(RfsmSecretSpan){at, end, rule, INT_MAX}, 1);
    }
}

/* The spans are in order. Of two that overlap, the first counts. */
static GString *replace_spans(const char *bytes, size_t length, const GArray *spans, bool lines)
{
    GString *masked = g_string_sized_new(length + 1);
    size_t at = 0;
    for (guint i = 0; i < spans->len; i++) {
        const RfsmSecretSpan *span = &g_array_index(spans, RfsmSecretSpan, i);
        if (span->start < at)
            continue;
        g_string_append_len(masked, bytes + at, span->start - at);
        g_string_append_printf(masked, "[REDACTED:%s]", span->rule);
        for (at = span->start; at < span->end; at++)
            if (lines && bytes[at] == '\n')
                g_string_append_c(masked, '\n');
    }
    return g_string_append_len(masked, bytes + at, length - at);
}

typedef enum Redaction { BY_RULES = 0, WITH_VALUES = 1, KEEPING_LINES = 2 } Redaction;

static GString *redact(const char *bytes, size_t length, unsigned how)
{
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(RfsmSecretSpan));
    /* After a failure, the last span hides all that was not scanned. */
    rfsm_secret_rules_find(bytes, length, true, spans, NULL);
    g_rw_lock_reader_lock(&remembered_lock);
    find_values(how & WITH_VALUES ? remembered : NULL, "value", bytes, length, spans);
    g_rw_lock_reader_unlock(&remembered_lock);
    join_spans(spans);
    return replace_spans(bytes, length, spans, how & KEEPING_LINES);
}

/* Masks what stands between NULs, then drops them, which lays bare any text in UTF-16. */
static GString *without_nuls(const char *bytes, size_t length)
{
    GString *text = redact(bytes, length, WITH_VALUES);
    size_t kept = 0;
    for (size_t i = 0; i < text->len; i++)
        if (text->str[i])
            text->str[kept++] = text->str[i];
    return g_string_truncate(text, kept);
}

char *rfsm_secrets_mask(const char *bytes, gssize length)
{
    bool binary = length > 0 && memchr(bytes, '\0', length);
    g_autoptr(GString) plain = binary ? without_nuls(bytes, length) : NULL;
    /* Cleaning comes first: a colour code in the middle of a secret would hide it. */
    g_autofree char *clean =
        plain ? rfsm_text_clean(plain->str, plain->len) : rfsm_text_clean(bytes, length);
    return g_string_free(redact(clean, strlen(clean), WITH_VALUES), FALSE);
}

char *rfsm_secrets_mask_lines(const char *text)
{
    return g_string_free(redact(text, strlen(text), WITH_VALUES | KEEPING_LINES), FALSE);
}

char *rfsm_secrets_mask_copied(RfsmSecretValues *values, const char *bytes, gssize length)
{
    g_autofree char *clean = rfsm_text_clean(bytes, length);
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(RfsmSecretSpan));
    find_values(values, "copy", clean, strlen(clean), spans);
    g_autoptr(GString) hidden = replace_spans(clean, strlen(clean), spans, false);
    return rfsm_secrets_mask(hidden->str, -1);
}

char *rfsm_secrets_mask_name(const char *name)
{
    g_autofree char *clean = rfsm_text_clean(name, -1);
    return g_string_free(redact(clean, strlen(clean), BY_RULES), FALSE);
}

char *rfsm_secrets_mask_field(const char *text, bool free_text)
{
    return free_text ? rfsm_secrets_mask(text, -1) : rfsm_secrets_mask_name(text);
}

char *rfsm_secrets_excerpt(const char *bytes, gssize length, size_t limit)
{
    g_autofree char *masked = rfsm_secrets_mask(bytes, length);
    return rfsm_text_excerpt(masked, -1, limit);
}

size_t rfsm_secrets_settled(const char *bytes, size_t length)
{
    size_t settled = 0;
    bool in_key = false;
    for (const char *line = bytes, *end; (end = memchr(line, '\n', bytes + length - line));
         line = end + 1) {
        size_t size = end - line;
        if (memmem(line, size, "PRIVATE KEY", strlen("PRIVATE KEY")))
            in_key = memmem(line, size, "BEGIN ", strlen("BEGIN ")) &&
                     !memmem(line, size, "END ", strlen("END "));
        if (!in_key)
            settled = end + 1 - bytes;
    }
    return settled;
}

void rfsm_secrets_remember(const char *value)
{
    g_autofree char *clean = rfsm_text_clean(value, -1);
    if (strlen(clean) < MIN_REMEMBERED)
        return;
    g_autoptr(GRWLockWriterLocker) locker = g_rw_lock_writer_locker_new(&remembered_lock);
    if (!remembered)
        remembered = rfsm_secret_values_new();
    add_value(remembered, clean);
}
