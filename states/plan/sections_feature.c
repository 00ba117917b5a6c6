/* A Gherkin file: "Feature:", a description, and scenarios. */

#include "states/plan/sections.h"

#include <string.h>

#include "states/plan/gherkin.h"
#include "states/plan/headings.h"

bool rfsm_sections_by_feature(const RfsmOutline *outline, RfsmParts *parts)
{
    const RfsmLine *lines = outline->lines;
    int feature = 0;
    while (feature < outline->count && RFSM_MATCHES("^\\s*(?:[@#]|$)", lines[feature].text))
        feature++;
    if (feature == outline->count ||
        rfsm_gherkin_keyword(lines[feature].text, true) != RFSM_KEYWORD_FEATURE)
        return false;

    int body = feature + 1, list = 0;
    for (; body < outline->count; body++) {
        RfsmKeyword keyword = rfsm_gherkin_keyword(lines[body].text, true);
        if (keyword && keyword <= RFSM_KEYWORD_SCENARIO)
            break;
        if (!list && rfsm_headings_find(lines[body].text) == RFSM_HEADING_ACCEPTANCE)
            list = body + 1;
    }
    /* An order in Markdown may start in the same way. */
    for (int i = 0; i < outline->count; i++) {
        RfsmHeading kind = rfsm_headings_of(&lines[i]);
        bool described = i + 1 == list && lines[i].level == RFSM_LEVEL_LABEL;
        if (kind == RFSM_HEADING_QUESTIONS || (kind == RFSM_HEADING_ACCEPTANCE && !described))
            return false;
    }
    RfsmBlocks scenarios = NULL;
    rfsm_gherkin_collect(outline, body, outline->count, &scenarios);
    if (!scenarios)
        return false;

    parts->title = strchr(lines[feature].text, ':') + 1;
    while (g_unichar_isspace(g_utf8_get_char(parts->title)))
        parts->title = g_utf8_next_char(parts->title);
    if (list)
        rfsm_outline_collect(outline, list, MIN(body, rfsm_headings_end(outline, list - 1)),
                             &parts->acceptance);
    RFSM_EXTEND(outline->pool, parts->acceptance, scenarios);
    return true;
}
