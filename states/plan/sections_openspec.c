/* OpenSpec: "### Requirement:" headings, each with a statement and "#### Scenario:" headings. In a
 * change they stand under "## ADDED Requirements" and the like. */

#include "states/plan/sections.h"

#include <string.h>

#include "states/plan/headings.h"

static bool is_delta(const RfsmLine *line)
{
    return line->level &&
           RFSM_MATCHES("^#+ +(?:ADDED|MODIFIED|REMOVED|RENAMED)\\sRequirements\\s*$", line->text);
}

static bool is_requirement(const RfsmLine *line)
{
    return line->level && RFSM_MATCHES("^#+ +Requirement:", line->text);
}

static bool is_scenario(const RfsmLine *line)
{
    return line->level && RFSM_MATCHES("^#+ +Scenario:", line->text);
}

static bool is_openspec(const RfsmOutline *outline)
{
    const RfsmLine *before = NULL;
    for (const RfsmLine *line = outline->lines; line->text; line++) {
        if (is_delta(line) || (before && is_requirement(before) && is_scenario(line)))
            return true;
        before = line->level && line->level < RFSM_LEVEL_LABEL ? line : before;
    }
    return false;
}

/* A bold line is part of the text here, and so are the scenarios of a requirement that is `whole`.
 */
static int end_of(const RfsmOutline *outline, int start, bool whole)
{
    for (const RfsmLine *head = &outline->lines[start], *line = head + 1; line->text; line++)
        if (line->level &&
            (line->level <= head->level || is_requirement(line) || (!whole && is_scenario(line))))
            return (int)(line - outline->lines);
    return outline->count;
}

void rfsm_sections_by_requirement(RfsmOutline *outline, RfsmParts *parts)
{
    if (!is_openspec(outline))
        return;
    RfsmLine *lines = outline->lines;
    const RfsmLine *delta = NULL;
    bool titled = false;
    for (int i = 0; i < outline->count; i++) {
        titled |= lines[i].level == 1 && !is_delta(&lines[i]);
        if (is_delta(&lines[i]) || (delta && lines[i].level && lines[i].level <= delta->level))
            delta = is_delta(&lines[i]) ? &lines[i] : NULL;
        bool removed = delta && strstr(delta->text, "REMOVED");
        bool renamed = delta == &lines[i] && strstr(delta->text, "RENAMED");
        if (!renamed && !is_requirement(&lines[i]) && !is_scenario(&lines[i]))
            continue;
        if (!titled && is_requirement(&lines[i])) {
            parts->title = strchr(lines[i].text, ':') + 1;
            titled = true;
        }
        RfsmBlock *block = rfsm_outline_block(outline, i, end_of(outline, i, false));
        /* The scenarios of a removed requirement are what must no longer hold. */
        int end = end_of(outline, i, removed);
        if (removed)
            block->text = rfsm_pool_printf(outline->pool, "REMOVED %s", block->text);
        if (!renamed || strchr(block->text, '\n'))
            RFSM_APPEND(outline->pool, parts->acceptance, block);
        for (; i + 1 < end; i++)
            lines[i + 1] = (RfsmLine){"", lines[i + 1].number};
    }
}
