#pragma once
/* Scenarios of Given, When and Then, by the words in data/gherkin.yaml. Each is one criterion. */

#include "states/plan/outline.h"

typedef enum RfsmKeyword {
    RFSM_KEYWORD_NONE,
    RFSM_KEYWORD_FEATURE,
    RFSM_KEYWORD_RULE,
    RFSM_KEYWORD_BACKGROUND,
    RFSM_KEYWORD_SCENARIO,
    /* Those from here on are parts of a scenario. */
    RFSM_KEYWORD_EXAMPLES,
    RFSM_KEYWORD_AND,
    RFSM_KEYWORD_GIVEN,
    RFSM_KEYWORD_WHEN,
    RFSM_KEYWORD_THEN,
} RfsmKeyword;

/* The keyword that a line starts with. Unless `strict`, Markdown's marks may stand before it. */
RfsmKeyword rfsm_gherkin_keyword(const char *line, bool strict);

/* Refuses a text that starts with "# language:" and one that is not known. */
bool rfsm_gherkin_check_language(const RfsmOutline *outline, RfsmError **err);

/* Appends the scenarios of lines [from, to), which are Gherkin and not Markdown. */
void rfsm_gherkin_collect(const RfsmOutline *outline, int from, int to, RfsmBlocks *scenarios);

/* Gives the heads of the scenarios in a Markdown text their level, at which they end no section. */
void rfsm_gherkin_mark(RfsmOutline *outline);

/* Markdown's blocks and headings, with those that make up a scenario joined into one. */
RfsmBlocks rfsm_gherkin_join(const RfsmOutline *outline, RfsmBlocks blocks);
