#include "adapters/secrets/secrets.h"

#include <string.h>

#include "adapters/secrets/rules.h"
#include "engine/base/text.h"

enum { FINGERPRINT_DIGITS = 16, MIN_REMEMBERED = 6 };

static GRWLock remembered_lock;
static GPtrArray *remembered;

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
static bool scan_text(const char *bytes, size_t length, GHashTable *seen, cJSON *findings,
                      RfsmError **err)
{
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(RfsmSecretSpan));
    if (!rfsm_secret_rules_find(bytes, length, false, spans, err))
        return false;
    join_spans(spans);
    size_t at = 0;
    int64_t line = 1;
    for (guint i = 0; i < spans->len; i++) {
        const RfsmSecretSpan *span = &g_array_index(spans, RfsmSecretSpan, i);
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
        cJSON *finding = rfsm_json_add_object(findings);
        rfsm_json_put_text(finding, "rule", span->rule);
        rfsm_json_put_int(finding, "line", line);
        rfsm_json_put_text(finding, "fingerprint", fingerprint);
    }
    return true;
}

static bool scan_file(const char *bytes, size_t length, GHashTable *seen, cJSON *findings,
                      RfsmError **err)
{
    if (!scan_text(bytes, length, seen, findings, err))
        return false;
    if (!length || !memchr(bytes, '\0', length))
        return true;
    g_autoptr(GString) text = narrow(bytes, length);
    return scan_text(text->str, text->len, seen, findings, err);
}

bool rfsm_secrets_scan(const char *bytes, size_t length, const char *before, size_t before_length,
                       cJSON *findings, RfsmError **err)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(cJSON) now = cJSON_CreateArray();
    if (!scan_file(bytes, length, seen, now, err))
        return false;
    /* Nearly every file is clean, and then what it held before does not matter. */
    if (!now->child)
        return true;
    g_hash_table_remove_all(seen);
    g_autoptr(cJSON) earlier = cJSON_CreateArray();
    if (before && !scan_file(before, before_length, seen, earlier, err))
        return false;
    RFSM_JSON_EACH (finding, now)
        if (!g_hash_table_contains(seen, rfsm_json_text(finding, "fingerprint")))
            cJSON_AddItemToArray(findings, rfsm_json_copy(finding));
    return true;
}

static void find_remembered(const char *bytes, size_t length, GArray *spans)
{
    g_autoptr(GRWLockReaderLocker) locker = g_rw_lock_reader_locker_new(&remembered_lock);
    for (guint i = 0; remembered && i < remembered->len; i++) {
        const char *value = remembered->pdata[i];
        size_t size = strlen(value), at = 0;
        for (const char *found; (found = memmem(bytes + at, length - at, value, size));) {
            at = found - bytes + size;
            g_array_append_vals(spans, &(RfsmSecretSpan){at - size, at, "value", INT_MAX}, 1);
        }
    }
}

static GString *redact(const char *bytes, size_t length)
{
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(RfsmSecretSpan));
    /* After a failure, the last span hides all that was not scanned. */
    rfsm_secret_rules_find(bytes, length, true, spans, NULL);
    find_remembered(bytes, length, spans);
    join_spans(spans);
    GString *masked = g_string_sized_new(length + 1);
    size_t at = 0;
    for (guint i = 0; i < spans->len; i++) {
        const RfsmSecretSpan *span = &g_array_index(spans, RfsmSecretSpan, i);
        g_string_append_len(masked, bytes + at, span->start - at);
        g_string_append_printf(masked, "[REDACTED:%s]", span->rule);
        at = span->end;
    }
    return g_string_append_len(masked, bytes + at, length - at);
}

/* Masks what stands between NULs, then drops them, which lays bare any text in UTF-16. */
static GString *without_nuls(const char *bytes, size_t length)
{
    GString *text = redact(bytes, length);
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
    return g_string_free(redact(clean, strlen(clean)), FALSE);
}

char *rfsm_secrets_excerpt(const char *bytes, gssize length, size_t limit)
{
    g_autofree char *masked = rfsm_secrets_mask(bytes, length);
    return rfsm_text_excerpt(masked, -1, limit);
}

void rfsm_secrets_remember(const char *value)
{
    g_autofree char *clean = rfsm_text_clean(value, -1);
    if (strlen(clean) < MIN_REMEMBERED)
        return;
    g_autoptr(GRWLockWriterLocker) locker = g_rw_lock_writer_locker_new(&remembered_lock);
    if (!remembered)
        remembered = g_ptr_array_new();
    if (!g_ptr_array_find_with_equal_func(remembered, clean, g_str_equal, NULL))
        g_ptr_array_add(remembered, g_steal_pointer(&clean));
}
