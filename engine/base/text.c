#include "engine/base/text.h"

#include <string.h>

enum { ESCAPE = 0x1b };

/* The length of the terminal escape sequence at `at`. None runs past its line. */
static size_t escape_length(const char *at, const char *end)
{
    const char *p = at + 1;
    if (p < end && *p == '[') {
        for (p++; p < end && *p >= ' ' && *p <= '?';)
            p++;
        return p - at + (p < end && *p >= '@' && *p <= '~');
    }
    if (p < end && *p == ']') {
        while (p < end && *p != '\a' && *p != ESCAPE && *p != '\n')
            p++;
        if (p < end && *p == '\a')
            return p - at + 1;
        return p + 1 < end && *p == ESCAPE && p[1] == '\\' ? p - at + 2 : 1;
    }
    return p + 1 < end && *p == '(' && p[1] == 'B' ? 3 : 1;
}

static bool is_direction_override(gunichar c)
{
    return (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

static bool is_selector(gunichar c)
{
    return (c >= 0xfe00 && c <= 0xfe0f) || (c >= 0xe0100 && c <= 0xe01ef) || c == 0x34f;
}

static bool is_unseen(gunichar c, gunichar before)
{
    /* Joiners and selectors belong to emoji and to several scripts, but never follow ASCII there.
     */
    if (is_selector(c) || c == 0x200c || c == 0x200d)
        return before < 0x80 || c == before || (is_selector(c) && is_selector(before));
    bool filler = c == 0x115f || c == 0x1160 || c == 0x3164 || c == 0xffa0;
    return filler || c == 0x2028 || c == 0x2029 || g_unichar_iscntrl(c) ||
           g_unichar_type(c) == G_UNICODE_FORMAT;
}

char *rfsm_text_reveal(const char *bytes, size_t length, const char *kept)
{
    GString *out = g_string_sized_new(length);
    gunichar before = 0;
    for (const char *at = bytes, *end = bytes + length; at < end;) {
        gunichar c = (guchar)*at < 0x80 ? (gunichar)*at : g_utf8_get_char_validated(at, end - at);
        if (!g_unichar_validate(c)) {
            g_string_append_printf(out, "<0x%02X>", (guchar)*at++);
            continue;
        }
        bool unseen = is_unseen(c, before) && (!c || c > 0x7f || !strchr(kept, (int)c));
        if (unseen)
            g_string_append_printf(out, "<U+%04X>", c);
        else
            g_string_append_unichar(out, c);
        before = unseen ? 0 : c;
        at = g_utf8_next_char(at);
    }
    return g_string_free(out, false);
}

char *rfsm_text_clean(const char *bytes, gssize length)
{
    if (!bytes)
        return g_strdup("");
    const char *at = bytes, *end = bytes + (length < 0 ? strlen(bytes) : (size_t)length);
    GString *out = g_string_sized_new(end - at);
    while (at < end) {
        const char *start = at;
        while (at < end && ((*at >= ' ' && *at <= '~') || *at == '\n' || *at == '\t'))
            at++;
        g_string_append_len(out, start, at - start);
        if (at == end)
            break;
        if (*at == ESCAPE) {
            at += escape_length(at, end);
        } else if ((guchar)*at < 0x80) {
            if (*at == '\r' && (at + 1 == end || at[1] != '\n'))
                g_string_append_c(out, '\n');
            at++;
        } else {
            gunichar c = g_utf8_get_char_validated(at, end - at);
            bool valid = g_unichar_validate(c);
            if (!valid || c > 0x9f)
                g_string_append_unichar(out, valid && !is_direction_override(c) ? c : 0xfffd);
            at = valid ? g_utf8_next_char(at) : at + 1;
        }
    }
    return g_string_free(out, false);
}

char *rfsm_text_excerpt(const char *bytes, gssize length, size_t limit)
{
    g_autofree char *text = rfsm_text_clean(bytes, length);
    size_t size = strlen(text);
    if (size <= limit)
        return g_steal_pointer(&text);
    const char *head_end = text + limit / 4, *tail = text + size - (limit - limit / 4);
    while ((*head_end & 0xc0) == 0x80)
        head_end--;
    while ((*tail & 0xc0) == 0x80)
        tail++;
    return g_strdup_printf("%.*s\n[... %td bytes cut ...]\n%s", (int)(head_end - text), text,
                           tail - head_end, tail);
}

char *rfsm_text_line(const char *text, size_t width)
{
    g_autofree char *line = g_strstrip(g_strdelimit(rfsm_text_clean(text, -1), "\n\t", ' '));
    char *to = line;
    for (const char *from = line; *from; from++)
        if (*from != ' ' || from[1] != ' ')
            *to++ = *from;
    *to = '\0';
    if ((size_t)g_utf8_strlen(line, -1) <= width)
        return g_steal_pointer(&line);
    *g_utf8_offset_to_pointer(line, width ? (glong)width - 1 : 0) = '\0';
    return g_strconcat(line, width ? "…" : "", NULL);
}

enum { LONGEST_WORD = 64 };

/* Edits between two words, counting a swap of neighbours as one. */
static size_t distance(const char *a, const char *b)
{
    size_t rows = strlen(a), columns = strlen(b);
    if (rows > LONGEST_WORD || columns > LONGEST_WORD)
        return SIZE_MAX;
    guint8 d[LONGEST_WORD + 1][LONGEST_WORD + 1] = {0};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (!i || !j) {
                d[i][j] = i + j;
                continue;
            }
            int change = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
            d[i][j] = MIN(MIN(d[i - 1][j], d[i][j - 1]) + 1, d[i - 1][j - 1] + change);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                d[i][j] = MIN(d[i][j], d[i - 2][j - 2] + 1);
        }
    }
    return d[rows][columns];
}

char *rfsm_text_suggest(const char *word, const char *const *known)
{
    const char *nearest = NULL;
    size_t best = strlen(word) / 3 + 2, count = 0;
    for (; known && known[count]; count++) {
        size_t edits = distance(word, known[count]);
        if (edits < best && edits < strlen(word)) {
            best = edits;
            nearest = known[count];
        }
    }
    if (nearest)
        return g_strdup_printf("did you mean '%s'?", nearest);
    if (!count)
        return g_strdup("nothing is known here");
    g_autofree char *all = g_strjoinv(", ", (char **)known);
    g_autofree char *some = rfsm_text_line(all, 300);
    return g_strconcat("choose from: ", some, NULL);
}

char *rfsm_text_suggest_key(const char *word, const cJSON *object)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    RFSM_JSON_EACH (member, object)
        g_ptr_array_add(keys, member->string);
    g_ptr_array_add(keys, NULL);
    return rfsm_text_suggest(word, (RfsmTexts)keys->pdata);
}

char *rfsm_text_fill_by(const char *pattern, RfsmFiller *filler, void *user, RfsmError **err)
{
    static const char letters[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.-";
    g_autoptr(GString) out = g_string_new(NULL);
    for (const char *open = NULL; (open = strstr(pattern, "{{"));) {
        const char *start = open + 2 + strspn(open + 2, " ");
        size_t length = strspn(start, letters);
        const char *close = start + length + strspn(start + length, " ");
        if (!length || strncmp(close, "}}", 2) != 0) {
            g_string_append_len(out, pattern, open + 1 - pattern);
            pattern = open + 1;
            continue;
        }
        g_autofree char *name = g_strndup(start, length);
        g_autoptr(RfsmError) cause = NULL;
        g_autofree char *value = filler(name, user, &cause);
        if (cause)
            return RFSM_NULL(rfsm_error_pass(err, &cause));
        g_string_append_len(out, pattern, (value ? open : close + 2) - pattern);
        g_string_append(out, value ? value : "");
        pattern = close + 2;
    }
    return g_string_free(g_string_append(g_steal_pointer(&out), pattern), false);
}

static char *look_up(const char *name, void *values, RfsmError **err)
{
    const char *value = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(values, name));
    g_autofree char *hint = value ? NULL : rfsm_text_suggest_key(name, values);
    if (!value)
        rfsm_fail(err, RFSM_ERROR_INVALID, hint, "unknown placeholder {{%s}}", name);
    return g_strdup(value);
}

char *rfsm_text_fill(const char *pattern, const cJSON *values, RfsmError **err)
{
    return rfsm_text_fill_by(pattern, look_up, (void *)values, err);
}

GStrv rfsm_text_placeholders(const char *pattern)
{
    return rfsm_text_captures(pattern, "\\{\\{ *([\\w.-]+) *\\}\\}", G_REGEX_RAW);
}

GStrv rfsm_text_captures(const char *text, const char *pattern, GRegexCompileFlags flags)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, flags, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *group = g_match_info_fetch(match, 1);
        g_strv_builder_add(found, group);
    }
    return g_strv_builder_end(found);
}

char *rfsm_text_sha256(const void *bytes, size_t length)
{
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, bytes, length);
}

static const struct {
    const char *name;
    int64_t ms;
} units[] = {{"d", 86400000}, {"h", 3600000}, {"m", 60000}, {"s", 1000}, {"ms", 1}};

static int64_t unit_ms(const char *name, size_t length)
{
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (strlen(units[i].name) == length && strncmp(units[i].name, name, length) == 0)
            return units[i].ms;
    return 0;
}

int rfsm_text_compare(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

bool rfsm_duration_parse(const char *text, int64_t *ms)
{
    double total = 0;
    do {
        char *end = NULL;
        double number = g_ascii_strtod(text, &end);
        if (!g_ascii_isdigit(*text) || end != text + strspn(text, G_CSET_DIGITS "."))
            return false;
        end += *end == ' ';
        size_t length = strspn(end, G_CSET_a_2_z);
        if (!unit_ms(end, length))
            return false;
        total += number * (double)unit_ms(end, length);
        text = end + length + (end[length] == ' ');
    } while (*text);
    if (total > 1e13) /* three centuries */
        return false;
    *ms = (int64_t)total;
    return true;
}

char *rfsm_duration_format(int64_t ms)
{
    if (ms < 1000)
        return g_strdup_printf("%dms", (int)MAX(ms, 0));
    GString *out = g_string_new(NULL);
    for (size_t i = 0; units[i].ms >= 1000; ms %= units[i++].ms)
        if (ms >= units[i].ms)
            g_string_append_printf(out, "%lld%s", (long long)(ms / units[i].ms), units[i].name);
    return g_string_free(out, false);
}

char *rfsm_time_format(int64_t ms)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(CLAMP(ms / 1000, 0, 253402300799));
    return g_date_time_format(time, "%Y-%m-%dT%H:%M:%SZ");
}

bool rfsm_time_parse(const char *text, int64_t *ms, RfsmError **err)
{
    int64_t ago_ms = 0;
    if (rfsm_duration_parse(text, &ago_ms)) {
        *ms = g_get_real_time() / 1000 - ago_ms;
        return true;
    }
    g_autoptr(GTimeZone) local = g_time_zone_new_local();
    static const char *const omitted[] = {"", ":00", "T00:00:00"};
    for (size_t i = 0; i < G_N_ELEMENTS(omitted); i++) {
        g_autofree char *whole = g_strconcat(text, omitted[i], NULL);
        g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(whole, local);
        if (time) {
            *ms = g_date_time_to_unix(time) * 1000;
            return true;
        }
    }
    return rfsm_fail(err, RFSM_ERROR_USAGE,
                     "give how long ago, such as 2d or 90m, or a date such as 2030-01-31",
                     "'%.100s' is not a time", text);
}

void rfsm_text_indent(GString *out, const char *first, const char *rest, const char *text)
{
    g_auto(GStrv) lines = g_strsplit_set(text, "\n", -1);
    for (char **line = lines; *line; line++)
        g_string_append_printf(out, "%s%s\n", line == lines ? first : rest, *line);
}
