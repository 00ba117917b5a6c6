#pragma once
/* What the headings of an order mean, by the words in data/headings.yaml. */

#include "states/plan/outline.h"

/* Levels for lines that people mean as headings and Markdown does not. */
enum {
    RFSM_LEVEL_LABEL = 7, /* a bold line, or one such as "Notes:" */
    RFSM_LEVEL_SCENARIO,  /* the head of a scenario, of its background or of its examples */
};

/* One for each list in the data, which describes it. */
typedef enum RfsmHeading {
    RFSM_HEADING_UNKNOWN,
    RFSM_HEADING_ACCEPTANCE,
    RFSM_HEADING_QUESTIONS,
    RFSM_HEADING_OTHER,
    RFSM_HEADING_EXCLUDED,
    /* Those from here on may also be sub-headings that group criteria. */
    RFSM_HEADING_SCENARIOS,
    RFSM_HEADING_REQUIREMENTS,
    RFSM_HEADING_EXPECTED,
    RFSM_HEADING_REPORT,
    RFSM_HEADING_COLUMN,
    RFSM_HEADING_NONE,
} RfsmHeading;

/* What `text` would mean as a heading. */
RfsmHeading rfsm_headings_find(const char *text);

/* The same for the words before its first colon. `rest` is set to what follows that. */
RfsmHeading rfsm_headings_find_inline(const char *text, const char **rest);

/* What a line means if it is a heading. */
RfsmHeading rfsm_headings_of(const RfsmLine *line);

/* Gives labels their level. */
void rfsm_headings_mark(RfsmOutline *outline);

/* The index of the line that ends the section of the heading at `start`. */
int rfsm_headings_end(const RfsmOutline *outline, int start);

/* The first level-one heading, or else the first line, or NULL. */
const char *rfsm_headings_title(const RfsmOutline *outline);

/* Whether `text` says that there is nothing to say. */
bool rfsm_headings_says_none(const char *text);
