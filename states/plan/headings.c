#include "states/plan/headings.h"

#include <string.h>

#include "states/plan/config.h"

enum { LABEL_MAX_BYTES = 200 };

/* Only the letters, in lower case and without accents, up to a remark in brackets. */
static char *key_of(const char *text)
{
    g_autofree char *folded = g_utf8_casefold(text, -1);
    g_autofree char *plain = g_utf8_normalize(folded, -1, G_NORMALIZE_ALL);
    GString *key = g_string_new(NULL);
    for (const char *c = plain; c && *c && !(*c == '(' && key->len); c = g_utf8_next_char(c))
        if (g_unichar_isalpha(g_utf8_get_char(c)))
            g_string_append_unichar(key, g_utf8_get_char(c));
    return g_string_free(key, false);
}

static void *load_vocabulary(void *unused G_GNUC_UNUSED)
{
    static const char *const lists[] = {
        [RFSM_HEADING_ACCEPTANCE] = "acceptance", [RFSM_HEADING_QUESTIONS] = "questions",
        [RFSM_HEADING_OTHER] = "other",           [RFSM_HEADING_EXCLUDED] = "excluded",
        [RFSM_HEADING_SCENARIOS] = "scenarios",   [RFSM_HEADING_REQUIREMENTS] = "requirements",
        [RFSM_HEADING_EXPECTED] = "expected",     [RFSM_HEADING_REPORT] = "report",
        [RFSM_HEADING_COLUMN] = "column",         [RFSM_HEADING_NONE] = "none"};
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const cJSON *table = rfsm_config_table(pool, "headings");
    GHashTable *kinds = g_hash_table_new(g_str_hash, g_str_equal);
    for (int kind = RFSM_HEADING_ACCEPTANCE; kind <= RFSM_HEADING_NONE; kind++)
        RFSM_JSON_EACH (word, rfsm_json_get(table, lists[kind]))
            g_hash_table_insert(kinds, key_of(word->valuestring), GINT_TO_POINTER(kind));
    return kinds;
}

RfsmHeading rfsm_headings_find(const char *text)
{
    static GOnce once = G_ONCE_INIT;
    if (!*text || strlen(text) > LABEL_MAX_BYTES)
        return RFSM_HEADING_UNKNOWN;
    g_autofree char *key = key_of(text);
    return GPOINTER_TO_INT(g_hash_table_lookup(g_once(&once, load_vocabulary, NULL), key));
}

RfsmHeading rfsm_headings_find_inline(const char *text, const char **rest)
{
    const char *colon = strchr(text, ':');
    if (!colon)
        return RFSM_HEADING_UNKNOWN;
    g_autofree char *label = g_strndup(text, colon - text);
    *rest = colon + strspn(colon, ":*_");
    *rest += strspn(*rest, " \t");
    return rfsm_headings_find(label);
}

bool rfsm_headings_says_none(const char *text)
{
    return !strchr(text, '?') &&
           (rfsm_headings_find(text) == RFSM_HEADING_NONE || !text[strspn(text, "-–— ")]);
}

static bool ends_criteria(RfsmHeading kind)
{
    return kind && kind < RFSM_HEADING_SCENARIOS;
}

void rfsm_headings_mark(RfsmOutline *outline)
{
    for (RfsmLine *line = outline->lines; line->text; line++) {
        if (line->level || line->code || line->comment || !*line->text ||
            strlen(line->text) > LABEL_MAX_BYTES ||
            RFSM_MATCHES("^(?:[\\s>|•]|[-*+]\\s|\\d+[.)]\\s|AC-?\\d)", line->text))
            continue;
        RfsmHeading kind = rfsm_headings_find(line->text);
        /* A lone everyday word may just be the end of a wrapped sentence. */
        bool alone = line == outline->lines || !*line[-1].text || line[-1].level;
        bool marked = strchr(line->text, ':') || strstr(line->text, "：") || *line->text == '#';
        bool named = (ends_criteria(kind) || kind == RFSM_HEADING_SCENARIOS) &&
                     (marked || (alone && !strchr(line->text, '.')));
        if (named || (kind != RFSM_HEADING_NONE &&
                      RFSM_MATCHES("^(\\*\\*|__)(?:(?!\\1).)+\\1\\s*[:：]?\\s*$", line->text)))
            line->level = RFSM_LEVEL_LABEL;
    }
}

/* A heading below the title may go on from the telling words: "Acceptance criteria for the API". */
RfsmHeading rfsm_headings_of(const RfsmLine *line)
{
    if (!line->level || line->level == RFSM_LEVEL_SCENARIO)
        return RFSM_HEADING_UNKNOWN;
    RfsmHeading kind = rfsm_headings_find(line->text);
    if (kind || line->level == 1 || strlen(line->text) > LABEL_MAX_BYTES)
        return kind;
    g_autofree char *words = rfsm_outline_words(line->text);
    /* One word would tell too little: "Questions page", "AC adapter". */
    for (char *space; !kind && (space = strrchr(words, ' ')) != strchr(words, ' ');) {
        *space = '\0';
        kind = rfsm_headings_find(words);
        if (kind == RFSM_HEADING_NONE || !RFSM_MATCHES("\\pL \\pL", words))
            kind = RFSM_HEADING_UNKNOWN;
    }
    return kind;
}

int rfsm_headings_end(const RfsmOutline *outline, int start)
{
    int end = start + 1;
    for (; end < outline->count; end++) {
        const RfsmLine *line = &outline->lines[end];
        if (line->level &&
            (line->level <= outline->lines[start].level || ends_criteria(rfsm_headings_of(line))))
            break;
    }
    return end;
}

const char *rfsm_headings_title(const RfsmOutline *outline)
{
    const RfsmLine *first = NULL;
    for (const RfsmLine *line = outline->lines; line->text; line++) {
        RfsmHeading kind = line->level ? rfsm_headings_find(line->text) : RFSM_HEADING_UNKNOWN;
        if (kind == RFSM_HEADING_ACCEPTANCE && first)
            break;
        if (ends_criteria(kind) || (kind && line->level > 1) || line->code || line->comment ||
            !line->text[strspn(line->text, " \t-=#")])
            continue;
        first = first && line->level != 1 ? first : line;
        if (line->level == 1)
            break;
    }
    return first ? rfsm_pool_text(outline->pool, rfsm_outline_words(first->text)) : NULL;
}
