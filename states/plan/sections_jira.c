/* Jira's wiki markup. Only what shapes the text is turned into Markdown; {{code}} and the like
 * stay.
 */

#include "states/plan/sections.h"

#include <string.h>

#include "states/plan/headings.h"

static bool names_criteria(const char *text)
{
    RfsmHeading kind = rfsm_headings_find(text);
    return kind == RFSM_HEADING_ACCEPTANCE || kind == RFSM_HEADING_EXPECTED;
}

/* An order in Markdown may quote Jira, so a Markdown heading over the criteria settles it. */
static bool is_jira(const RfsmOutline *outline)
{
    bool marks = false, stars = false, headings = false;
    for (const RfsmLine *line = outline->lines; line->text; line++) {
        if (line->code || line->comment || !*line->text)
            continue;
        marks |= RFSM_MATCHES("^\\s*(?:h[1-6]\\.\\s|\\{panel[:}])", line->text);
        headings |= line->level > 0;
        if (!names_criteria(line->text))
            continue;
        if (line->level && strchr(line->text, '#'))
            return false;
        stars |= RFSM_MATCHES("^\\*[^*\\s][^*]*\\*:?\\s*$", line->text);
        /* After a label, "# " starts a numbered item; after a gap, it takes two to tell. */
        const RfsmLine *next = line[1].text && !*line[1].text ? line + 2 : line + 1;
        marks |= next->level == 1 && !rfsm_headings_of(next) && (next == line + 1 || next[1].level);
    }
    return marks || (stars && !headings);
}

#define MACRO "\\{(?:code|noformat|panel)(?::[^{}]*+)?\\}"

typedef struct Rewrite {
    GString *text;
    GArray *numbers; /* of each new line, in the file */
    int number;
    bool code, panel; /* inside {code} or {noformat}; inside a panel with a title */
} Rewrite;

static void put(Rewrite *out, int indent, const char *mark, const char *words)
{
    g_string_append_printf(out->text, "%*s%s%s\n", indent, "", mark, words);
    g_array_append_val(out->numbers, out->number);
}

static void put_words(Rewrite *out, const char *line)
{
    const char *text = line + strspn(line, " \t");
    int depth = (int)strspn(text, "*#");
    if (RFSM_MATCHES("^h[1-6]\\.\\s", text)) {
        put(out, 0, &"###### "['6' - text[1]], text + strlen("h1."));
    } else if (depth && text[depth] == ' ') {
        put(out, 2 * (depth - 1), "-", text + depth);
    } else if (RFSM_MATCHES("^\\([/x?!]\\) ", text)) {
        put(out, 0, "-", text + strlen("(/)"));
    } else if (RFSM_MATCHES("^(?:\\*[^*]+\\*|\\+[^+]+\\+):?\\s*$", text)) {
        g_autofree char *words = g_strstrip(g_strdelimit(g_strdup(text), "*", ' '));
        g_autofree char *bold = g_strconcat(words, "**", NULL);
        put(out, 0, "**", bold);
    } else if (g_str_has_prefix(text, "||")) {
        g_autofree char *row =
            g_regex_replace_literal(RFSM_REGEX("\\|\\K\\|"), text, -1, 0, "", 0, NULL);
        put(out, 0, "", "");
        put(out, 0, "", row);
        put(out, 0, "", "|-|");
    } else {
        put(out, 0, "", g_str_has_prefix(text, "----") ? "" : line);
    }
}

/* A panel's title is a heading, and an empty heading ends it. */
static void put_macro(Rewrite *out, const char *macro)
{
    if (!g_str_has_prefix(macro, "{panel")) {
        out->code ^= *macro != 0;
        return;
    }
    const char *title = strstr(macro, "title=");
    title = title ? title + strlen("title=") : "";
    g_autofree char *words = g_strndup(title, strcspn(title, "|}"));
    if (*words || out->panel)
        put(out, 0, "## ", words);
    out->panel = *words;
}

/* Code is indented, so that it stays with the item before it. */
static void put_line(Rewrite *out, const char *line)
{
    g_autofree char *plain = g_regex_replace(
        RFSM_REGEX("\\{(?:color(?::[#\\w]*)?|quote|([*_]))\\}"), line, -1, 0, "\\1", 0, NULL);
    /* A macro counts at either end of a line. */
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(RFSM_REGEX("^((?:\\s*+" MACRO ")?)(.*?)((?:" MACRO "\\s*+)?)$"), plain, 0,
                  &match);
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    /* "{code}x{code}" within a line is part of its words. */
    if (!parts || (!out->code && RFSM_MATCHES("\\{(?:code|noformat)[:}]", parts[2]))) {
        put_words(out, plain);
        return;
    }
    put_macro(out, g_strchug(parts[1]));
    if (out->code)
        put(out, 4, "", parts[2]);
    else
        put_words(out, parts[2]);
    put_macro(out, parts[3]);
}

void rfsm_sections_from_jira(RfsmOutline *outline)
{
    if (!is_jira(outline))
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(int));
    Rewrite out = {text, numbers};
    for (const RfsmLine *line = outline->lines; line->text; line++) {
        out.number = line->number;
        /* Whoever saves a ticket may put its title above it, in Markdown. */
        if (line->code || !*line->text || (line == outline->lines && line->level))
            put(&out, 0, "", line->text);
        else
            put_line(&out, line->text);
    }
    g_string_truncate(text, text->len - 1);
    *outline = *rfsm_outline_new(outline->pool, text->str, outline->name, 0);
    for (int i = 0; i < outline->count; i++)
        outline->lines[i].number = g_array_index(numbers, int, i);
}
