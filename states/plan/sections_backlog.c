/* Backlog.md: Markdown in which comments mark where each part begins and ends. */

#include "states/plan/sections.h"

#include <string.h>

void rfsm_sections_from_backlog(RfsmOutline *outline)
{
    RfsmLine *begin = NULL;
    for (RfsmLine *line = outline->lines; line->text; line++) {
        if (!line->comment)
            continue;
        if (RFSM_MATCHES("^<!-- (?:AC|DOD|COMMENTS|SECTION:(?:PLAN|NOTES|FINAL_SUMMARY)):BEGIN",
                         line->text))
            begin = line;
        if (!begin || !RFSM_MATCHES("^<!-- [A-Z_:]+:END", line->text))
            continue;
        bool criteria = RFSM_MATCHES("AC:|DOD:", begin->text);
        for (RfsmLine *inner = begin + 1; inner < line; inner++) {
            /* Plans and notes go through the criteria again, under headings of the same words. */
            if (!criteria)
                *inner = (RfsmLine){"", inner->number};
            else if (RFSM_MATCHES("^- \\[.\\] #\\d+ ", inner->text))
                inner->text =
                    rfsm_pool_printf(outline->pool, "-%s", strchr(strchr(inner->text, '#'), ' '));
        }
        begin = NULL;
    }
}
