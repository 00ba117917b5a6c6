/* A bug report: what it expects is the criterion, or the list of them. */

#include "states/plan/sections.h"

#include <string.h>

#include "states/plan/criteria.h"
#include "states/plan/headings.h"

/* What a line means as a heading, or as a label such as "Expected: no crash". `rest` is set to the
 * words after a label. */
static RfsmHeading field_of(const RfsmLine *line, const char **rest)
{
    *rest = "";
    if (line->code || line->comment || RFSM_MATCHES("^(?:[\\s>|]|[-*+]\\s|\\d|$)", line->text))
        return RFSM_HEADING_UNKNOWN;
    RfsmHeading kind = line->level == 1 ? 0 : rfsm_headings_find_inline(line->text, rest);
    if (kind)
        return kind;
    *rest = "";
    /* A lone word may just be the end of a wrapped sentence. */
    return line->level || g_ascii_isupper(*line->text) ? rfsm_headings_find(line->text) : 0;
}

static int field_end(const RfsmOutline *outline, int start)
{
    const RfsmLine *head = &outline->lines[start], *line = head + 1;
    bool label = !head->level || head->level == RFSM_LEVEL_LABEL;
    for (const char *rest = NULL; line->text; line++) {
        RfsmHeading kind = field_of(line, &rest);
        bool known = kind && kind < RFSM_HEADING_COLUMN;
        bool bold = !line->code && RFSM_MATCHES("^(\\*\\*?)[^*\\s][^*]*(?::\\1|\\1:)", line->text);
        if (known || (label && bold) ||
            (line->level && line->level <= (label ? RFSM_LEVEL_LABEL : head->level)))
            break;
    }
    return (int)(line - outline->lines);
}

static void add_expected(const RfsmOutline *outline, int from, int to, const char *rest,
                         RfsmParts *parts)
{
    RfsmBlocks blocks = NULL;
    rfsm_criteria_collect(outline, from + 1, to, &blocks);
    bool list = !*rest;
    RFSM_EACH (block, blocks)
        list &= block->item;
    if (list) {
        RFSM_EXTEND(outline->pool, parts->acceptance, blocks);
        return;
    }
    /* "42", or a block of output, says little without its label. */
    bool labelled = *rest || (blocks && outline->lines[blocks[0]->from].code);
    RfsmBlock *whole = rfsm_outline_block(outline, labelled ? from : from + 1, to);
    if (!blocks && rfsm_criteria_is_blank(rest))
        whole->text = rest;
    if (blocks || !rfsm_headings_says_none(rest))
        RFSM_APPEND(outline->pool, parts->acceptance, whole);
}

void rfsm_sections_by_report(const RfsmOutline *outline, RfsmParts *parts)
{
    for (int i = 0; i < outline->count; i++) {
        const char *rest = NULL;
        if (field_of(&outline->lines[i], &rest) != RFSM_HEADING_EXPECTED)
            continue;
        int end = field_end(outline, i);
        add_expected(outline, i, end, rest, parts);
        i = end - 1;
    }
}
