#include "states/plan/sections.h"

#include <string.h>

#include "states/plan/config.h"

enum {
    LEVEL_LABEL = 7, /* a bold line, or one such as "Notes:", ranks below every true heading */
    LABEL_MAX_BYTES = 200,
};

typedef enum Kind { KIND_UNKNOWN, KIND_ACCEPTANCE, KIND_QUESTIONS, KIND_OTHER, KIND_NONE } Kind;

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
    static const char *const lists[] = {[KIND_ACCEPTANCE] = "acceptance",
                                        [KIND_QUESTIONS] = "questions",
                                        [KIND_OTHER] = "other",
                                        [KIND_NONE] = "none"};
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const cJSON *table = rfsm_config_table(pool, "headings");
    GHashTable *kinds = g_hash_table_new(g_str_hash, g_str_equal);
    for (int kind = KIND_ACCEPTANCE; kind <= KIND_NONE; kind++)
        RFSM_JSON_EACH (word, rfsm_json_get(table, lists[kind]))
            g_hash_table_insert(kinds, key_of(word->valuestring), GINT_TO_POINTER(kind));
    return kinds;
}

static Kind kind_of(const char *text)
{
    static GOnce once = G_ONCE_INIT;
    if (strlen(text) > LABEL_MAX_BYTES)
        return KIND_UNKNOWN;
    g_autofree char *key = key_of(text);
    return GPOINTER_TO_INT(g_hash_table_lookup(g_once(&once, load_vocabulary, NULL), key));
}

bool rfsm_sections_says_none(const char *text)
{
    return !strchr(text, '?') && (kind_of(text) == KIND_NONE || !text[strspn(text, "-–— ")]);
}

bool rfsm_sections_is_blank(const char *text)
{
    return g_regex_match_simple(
        "^(?:\\[[^][]*\\]|<[^<>]*>|\\{\\{[^{}]*\\}\\}|【[^】]*】|[.…_?\\s]*|"
        "(?i:todo|tbd|tbc|xxx+)\\.?|TODO:.*)$",
        text, G_REGEX_DOTALL, 0);
}

/* Gives a level to the lines that people mean as headings and Markdown does not. */
static void find_labels(RfsmOutline *outline)
{
    g_autoptr(GRegex) bold = g_regex_new("^(\\*\\*|__)(?:(?!\\1).)+\\1\\s*[:：]?\\s*$", 0, 0, NULL);
    g_autoptr(GRegex) item = g_regex_new("^(?:[\\s>|•]|[-*+]\\s|\\d+[.)]\\s|AC-?\\d)", 0, 0, NULL);
    for (RfsmLine *line = outline->lines; line->text; line++) {
        if (line->level || line->code || line->comment || !*line->text ||
            strlen(line->text) > LABEL_MAX_BYTES || g_regex_match(item, line->text, 0, NULL))
            continue;
        Kind kind = kind_of(line->text);
        /* A lone everyday word may just be the end of a wrapped sentence. */
        bool alone = line == outline->lines || !*line[-1].text || line[-1].level;
        bool marked = strchr(line->text, ':') || strstr(line->text, "：") || *line->text == '#';
        bool named = kind != KIND_UNKNOWN && kind != KIND_NONE &&
                     (marked || (alone && !strchr(line->text, '.')));
        if (named || (kind != KIND_NONE && g_regex_match(bold, line->text, 0, NULL)))
            line->level = LEVEL_LABEL;
    }
}

/* A heading below the title may go on from the telling words: "Acceptance criteria for the API". */
static Kind kind_of_heading(const RfsmLine *line)
{
    if (!line->level)
        return KIND_UNKNOWN;
    Kind kind = kind_of(line->text);
    if (kind || line->level == 1 || strlen(line->text) > LABEL_MAX_BYTES)
        return kind;
    g_autofree char *words = rfsm_outline_words(line->text);
    /* One word would tell too little: "Questions page", "AC adapter". */
    for (char *space; !kind && (space = strrchr(words, ' ')) != strchr(words, ' ');) {
        *space = '\0';
        kind = kind_of(words);
        if (kind == KIND_NONE || !g_regex_match_simple("\\pL \\pL", words, 0, 0))
            kind = KIND_UNKNOWN;
    }
    return kind;
}

static int section_end(const RfsmOutline *outline, int start)
{
    int end = start + 1;
    for (; end < outline->count; end++) {
        const RfsmLine *line = &outline->lines[end];
        if (line->level && (line->level <= outline->lines[start].level || kind_of_heading(line)))
            break;
    }
    return end;
}

/* "Open questions: is zero allowed?" is a heading and its text on one line. */
static void collect_inline_question(RfsmPool *pool, const RfsmLine *line, RfsmBlocks *questions)
{
    const char *colon = strchr(line->text, ':');
    if (!colon || line->code || line->comment || !strchr("#*_Oo", *line->text))
        return;
    g_autofree char *label = g_strndup(line->text, colon - line->text);
    if (kind_of(label) != KIND_QUESTIONS || g_str_has_prefix(label, "* "))
        return;
    RFSM_APPEND(pool, *questions,
                RFSM_NEW(pool, RfsmBlock, colon + strspn(colon, ":*_ "), line->number));
}

/* Sub-headings are passed over, so a question that is asked in one would be too. */
static void collect_questions(const RfsmOutline *outline, int from, int to, RfsmBlocks *questions)
{
    rfsm_outline_collect(outline, from, to, questions);
    for (const RfsmLine *line = &outline->lines[from]; line < &outline->lines[to]; line++)
        if (line->level)
            RFSM_APPEND(outline->pool, *questions,
                        RFSM_NEW(outline->pool, RfsmBlock, line->text, line->number));
}

static bool explain_absence(const RfsmOutline *outline, RfsmError **err)
{
    const char *hint = "add a heading \"## Acceptance\" with one list item for each criterion";
    for (const RfsmLine *line = outline->lines; line->text; line++) {
        if (kind_of(line->text) != KIND_ACCEPTANCE)
            continue;
        if (line->code)
            return rfsm_outline_fail(outline, line->number, err,
                                     "close the code fence above it, or take it out of the fence",
                                     "no acceptance criteria: this heading is inside a code block");
        if (line->level)
            return rfsm_outline_fail(outline, line->number, err,
                                     "write each criterion as a list item that starts with \"- \"",
                                     "no acceptance criteria: there is no list under this heading");
    }
    return rfsm_fail(err, RFSM_ERROR_INVALID, hint, "%s has no acceptance criteria", outline->name);
}

static char *find_title(const RfsmOutline *outline)
{
    const RfsmLine *first = NULL;
    for (const RfsmLine *line = outline->lines; line->text; line++) {
        Kind kind = line->level ? kind_of(line->text) : KIND_UNKNOWN;
        if (kind == KIND_ACCEPTANCE && first)
            break;
        if (kind || line->code || line->comment || !line->text[strspn(line->text, " \t-=#")])
            continue;
        if (line->level == 1)
            return rfsm_outline_words(line->text);
        first = first ? first : line;
    }
    return first ? rfsm_outline_words(first->text) : NULL;
}

bool rfsm_sections_by_heading(RfsmOutline *outline, RfsmParts *parts, RfsmError **err)
{
    find_labels(outline);
    parts->title = rfsm_pool_text(outline->pool, find_title(outline));
    for (int i = 0; i < outline->count; i++) {
        Kind kind = kind_of_heading(&outline->lines[i]);
        if (kind == KIND_ACCEPTANCE)
            rfsm_outline_collect(outline, i + 1, section_end(outline, i), &parts->acceptance);
        else if (kind == KIND_QUESTIONS)
            collect_questions(outline, i + 1, section_end(outline, i), &parts->questions);
        else
            collect_inline_question(outline->pool, &outline->lines[i], &parts->questions);
    }
    RFSM_EACH (block, parts->acceptance)
        if (block->item)
            return true;
    return explain_absence(outline, err);
}
