#include "states/plan/criteria.h"

#include <string.h>

#include "engine/base/text.h"
#include "states/plan/gherkin.h"
#include "states/plan/headings.h"

enum { COLUMN_NAME_WIDTH = 40 };

bool rfsm_criteria_any(RfsmBlocks blocks)
{
    RFSM_EACH (block, blocks)
        if (block->item)
            return true;
    return false;
}

bool rfsm_criteria_is_blank(const char *text)
{
    return RFSM_MATCHES(
               "(?s)^(?:\\[[^][]*\\]|<[^<>]*>|\\{\\{[^{}]*\\}\\}|【[^】]*】|[.…_?\\s]*|"
               "(?i:todo|tbd|tbc|xxx+)\\.?|TODO:.*|A clear and concise description of .*)$",
               text) ||
           /* "Given [a state], when [an action]": nothing but blanks and the words around them. */
           RFSM_MATCHES("(?is)^(?=.*[[<])(?:\\[\\pL[^][]++\\]|<!--.*?-->|[\\s*_:,.-]|(?:given|when|"
                        "then|and|if|system|shall|must|scenario|requirement|(?:FR|SC)-\\d+)\\b)++$",
                        text);
}

static GStrv cells_of(const char *row)
{
    g_autofree char *copy = g_strstrip(g_strdup(row));
    GStrvBuilder *builder = g_strv_builder_new();
    for (char *cell = copy + (*copy == '|'), *end; *cell; cell = end) {
        for (end = cell; *end && (*end != '|' || (end > cell && end[-1] == '\\'));)
            end++;
        if (*end)
            *end++ = '\0';
        g_strv_builder_add(builder, g_strstrip(cell));
    }
    GStrv cells = g_strv_builder_end(builder);
    g_strv_builder_unref(builder);
    return cells;
}

static bool names_criteria(const char *column)
{
    RfsmHeading kind = rfsm_headings_find(column);
    return kind == RFSM_HEADING_ACCEPTANCE || kind == RFSM_HEADING_COLUMN;
}

/* Each cell after its column's name, but for the row's number. */
static char *row_text(RfsmTexts names, const char *row)
{
    g_auto(GStrv) cells = cells_of(row);
    GString *text = g_string_new(NULL);
    for (char **cell = cells; *cell; cell++) {
        const char *name = *names ? *names++ : "";
        if (!**cell || (cell == cells && RFSM_MATCHES("(?i)^\\W*(?:id|n[or]|ac)?\\W*$", name) &&
                        RFSM_MATCHES("^\\W*\\pL{0,3}-?[\\d.]+\\W*$", *cell)))
            continue;
        g_string_append(text, text->len ? "; " : "");
        if (*name && !names_criteria(name))
            g_string_append_printf(text, "%s: ", name);
        g_string_append(text, *cell);
    }
    return g_string_free(text, false);
}

/* Beside other criteria a table may only be their data, unless a column says otherwise. */
static bool add_rows(const RfsmOutline *outline, const RfsmBlock *block, bool alone,
                     RfsmBlocks *blocks)
{
    const RfsmLine *lines = outline->lines;
    int rule = block->from + 1;
    while (rule < block->to && !RFSM_MATCHES("^(?=.*\\|)(?=.*-)[\\s|:-]++$", lines[rule].text))
        rule++;
    if (block->item || lines[block->from].code || rule + 1 >= block->to)
        return false;
    g_auto(GStrv) columns = cells_of(lines[rule - 1].text);
    RfsmTexts names = RFSM_EMPTY;
    RFSM_EACH (column, columns) {
        alone |= names_criteria(column);
        RFSM_APPEND(outline->pool, names,
                    rfsm_pool_text(outline->pool, rfsm_text_line(column, COLUMN_NAME_WIDTH)));
    }
    for (int i = rule + 1; i < block->to && alone; i++) {
        RfsmBlock *row = rfsm_outline_line(outline, i);
        row->item = strchr(row->text, '|');
        if (row->item)
            row->text = rfsm_pool_text(outline->pool, row_text(names, row->text));
        RFSM_APPEND(outline->pool, *blocks, row);
    }
    return alone;
}

/* "### AC1: It works" groups the criteria under it. With none there it is one, with its prose. */
static RfsmBlocks join_numbered(const RfsmOutline *outline, RfsmBlocks blocks)
{
    RfsmBlocks joined = NULL;
    while (blocks && *blocks) {
        RfsmBlock *block = *blocks++;
        if (outline->lines[block->from].level && RFSM_MATCHES("^[#*\\s]*AC[- ]?\\d", block->text)) {
            RfsmBlocks end = blocks;
            while (*end && !(*end)->item && !outline->lines[(*end)->from].level)
                end++;
            if (!*end || (!(*end)->item && outline->lines[(*end)->from].level <=
                                               outline->lines[block->from].level)) {
                block = rfsm_outline_block(outline, block->from, end[-1]->to);
                blocks = end;
            }
        }
        RFSM_APPEND(outline->pool, joined, block);
    }
    return joined;
}

void rfsm_criteria_collect(const RfsmOutline *outline, int from, int to, RfsmBlocks *blocks)
{
    RfsmBlocks found = NULL;
    for (int i = from; i < to; i++) {
        if (!outline->lines[i].level)
            continue;
        rfsm_outline_collect(outline, from, i, &found);
        RFSM_APPEND(outline->pool, found, rfsm_outline_line(outline, i));
        from = i + 1;
    }
    rfsm_outline_collect(outline, from, to, &found);
    found = join_numbered(outline, rfsm_gherkin_join(outline, found));
    bool alone = !rfsm_criteria_any(found);
    RFSM_EACH (block, found) {
        bool empty = outline->lines[block->from].level || rfsm_headings_says_none(block->text);
        if (block->item || (!empty && !add_rows(outline, block, alone, blocks)))
            RFSM_APPEND(outline->pool, *blocks, block);
    }
}
