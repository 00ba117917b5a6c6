/* Markdown whose headings say where the criteria are: rfsm's own orders, issue forms, and the files
 * of Kiro and Spec Kit. */

#include "states/plan/sections.h"

#include <string.h>

#include "states/plan/config.h"
#include "states/plan/criteria.h"
#include "states/plan/gherkin.h"
#include "states/plan/headings.h"

/* The numbered outcomes tell a spec whose headings are in a language that is not known here. */
static bool is_spec(const RfsmOutline *outline)
{
    for (const RfsmLine *line = outline->lines; line->text; line++)
        if (rfsm_headings_of(line) == RFSM_HEADING_SCENARIOS ||
            (!line->code && g_str_has_prefix(line->text, "- **SC-001**")))
            return true;
    return false;
}

/* "Open questions: is zero allowed?" is a heading and its text on one line. Spec Kit has a marker,
 * which its older templates also name in their advice. */
static bool asks_inline(const RfsmLine *line)
{
    const char *rest = NULL;
    if (line->code || line->comment)
        return false;
    if (strchr("#*_Oo", *line->text) && !g_str_has_prefix(line->text, "* ") &&
        rfsm_headings_of(line) != RFSM_HEADING_QUESTIONS &&
        rfsm_headings_find_inline(line->text, &rest) == RFSM_HEADING_QUESTIONS &&
        !rfsm_headings_says_none(rest))
        return true;
    return strstr(line->text, "[NEEDS CLARIFICATION") &&
           RFSM_MATCHES("`[^`]*+`(*SKIP)(*FAIL)|"
                        "\\[NEEDS CLARIFICATION(?!: specific question\\]|\\] marker)",
                        line->text);
}

static void collect_questions(const RfsmOutline *outline, RfsmBlocks *questions)
{
    for (int i = 0, end = 0; i < outline->count; i++) {
        const RfsmLine *line = &outline->lines[i];
        if (rfsm_headings_of(line) == RFSM_HEADING_QUESTIONS) {
            end = rfsm_headings_end(outline, i);
            rfsm_outline_collect(outline, i + 1, end, questions);
        } else if ((line->level && i < end) || asks_inline(line)) {
            /* Blocks leave sub-headings out, and a question may be asked in one. */
            RFSM_APPEND(outline->pool, *questions, rfsm_outline_line(outline, i));
        }
    }
}

static bool has_section(RfsmHeading kind, bool spec)
{
    return kind == RFSM_HEADING_ACCEPTANCE || kind == RFSM_HEADING_SCENARIOS ||
           kind == RFSM_HEADING_QUESTIONS || kind == RFSM_HEADING_EXCLUDED ||
           (spec && kind == RFSM_HEADING_REQUIREMENTS);
}

/* Whether the heading at `end` cuts off a list that may be meant as a group of the criteria above:
 * "### Links" under "## Acceptance", or one bold line after another. */
static bool cuts_list(const RfsmOutline *outline, int start, int end)
{
    const RfsmLine *lines = outline->lines;
    int level = lines[start].level, stop = end + 1;
    RfsmHeading kind = rfsm_headings_of(&lines[end]);
    bool label = lines[end].level == RFSM_LEVEL_LABEL;
    if (label ? kind != RFSM_HEADING_UNKNOWN
              : kind != RFSM_HEADING_OTHER || lines[end].level <= level)
        return false;
    while (stop < outline->count && (!lines[stop].level || lines[stop].level > level) &&
           !has_section(rfsm_headings_of(&lines[stop]), false))
        stop++;
    RfsmBlocks blocks = NULL;
    rfsm_outline_collect(outline, end + 1, stop, &blocks);
    return rfsm_criteria_any(blocks);
}

/* Gives the scenarios and requirements that stand outside the criteria. In a spec the scenarios are
 * criteria too, and so are its numbered requirements. */
static RfsmBlocks collect_criteria(const RfsmOutline *outline, bool spec, RfsmParts *parts)
{
    RfsmBlocks outside = NULL, *acceptance = &parts->acceptance;
    int cut = 0;
    for (int from = 0, to; from < outline->count; from = to) {
        RfsmHeading kind = rfsm_headings_of(&outline->lines[from]);
        if (has_section(kind, spec)) {
            to = rfsm_headings_end(outline, from);
            if (kind == RFSM_HEADING_QUESTIONS || kind == RFSM_HEADING_EXCLUDED)
                continue;
            rfsm_criteria_collect(outline, from + 1, to, acceptance);
            if (!cut && !spec && cuts_list(outline, from, to))
                cut = outline->lines[to].number;
            continue;
        }
        for (to = from + 1;
             to < outline->count && !has_section(rfsm_headings_of(&outline->lines[to]), spec);)
            to++;
        RfsmBlocks blocks = NULL;
        rfsm_criteria_collect(outline, from, to, &blocks);
        RFSM_EACH (block, blocks)
            if (spec && block->item &&
                (block->scenario ||
                 RFSM_MATCHES("^(?:\\*\\*)?(?:N?FR|SC)-\\d+\\w?(?:\\*\\*|:)", block->text)))
                RFSM_APPEND(outline->pool, *acceptance, block);
            else if (block->scenario ||
                     (block->item &&
                      RFSM_MATCHES("\\bSHALL\\b|^\\**N?FR-[\\w.-]++\\**:", block->text)))
                RFSM_APPEND(outline->pool, outside, block);
    }
    if (cut)
        RFSM_NOTICE(outline->pool, parts->notices,
                    "The heading in line %d of the order ends the criteria, so the list below it "
                    "gives none.",
                    cut);
    return outside;
}

/* With nothing else to go by, scenarios that have a name are the criteria. */
static void place_scenarios(RfsmPool *pool, RfsmBlocks outside, RfsmParts *parts)
{
    bool wanted = !parts->acceptance;
    const RfsmBlock *left = NULL;
    RFSM_EACH (block, outside)
        if (wanted && block->named)
            RFSM_APPEND(pool, parts->acceptance, block);
        else if (!left)
            left = block;
    if (left)
        RFSM_NOTICE(pool, parts->notices,
                    "The %s in line %d of the order is under no acceptance heading, so it is "
                    "no criterion.",
                    left->scenario ? "scenario" : "requirement", left->line);
}

static bool explain_absence(const RfsmOutline *outline, RfsmError **err)
{
    const char *hint = "add a heading \"## Acceptance\" with one list item for each criterion";
    for (const RfsmLine *line = outline->lines; line->text; line++) {
        RfsmHeading kind = rfsm_headings_find(line->text);
        if (kind == RFSM_HEADING_EXPECTED && line->level)
            hint = "say what is expected, or add a heading \"## Acceptance\" with a list";
        if (kind != RFSM_HEADING_ACCEPTANCE && kind != RFSM_HEADING_SCENARIOS)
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

static void read_markdown(RfsmOutline *outline, RfsmParts *parts)
{
    parts->title = rfsm_headings_title(outline);
    collect_questions(outline, &parts->questions);
    rfsm_sections_from_backlog(outline);
    rfsm_sections_by_requirement(outline, parts);
    rfsm_gherkin_mark(outline);
    bool spec = is_spec(outline);
    RfsmBlocks outside = collect_criteria(outline, spec, parts);
    if (!parts->acceptance)
        rfsm_sections_by_report(outline, parts);
    place_scenarios(outline->pool, outside, parts);

    const char *label = "Feature Specification: ";
    if (spec && parts->title && g_str_has_prefix(parts->title, label))
        parts->title += strlen(label);
}

bool rfsm_sections_by_heading(RfsmOutline *outline, RfsmParts *parts, RfsmError **err)
{
    if (!rfsm_gherkin_check_language(outline, err))
        return false;
    rfsm_sections_from_jira(outline);
    rfsm_headings_mark(outline);
    if (!rfsm_sections_by_feature(outline, parts))
        read_markdown(outline, parts);
    return rfsm_criteria_any(parts->acceptance) || explain_absence(outline, err);
}
