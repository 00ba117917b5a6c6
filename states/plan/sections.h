#pragma once
/* The shapes that an order's body can have, with one reader for each. A reader fills in `parts`,
 * and what is common to all is judged in order.c. */

#include "states/plan/outline.h"

typedef struct RfsmParts {
    const char *title; /* or NULL */
    RfsmBlocks acceptance, questions;
    RfsmTexts notices;
} RfsmParts;

/* Any shape but Review Bridge's. It tries the readers below, and may rewrite `outline`. */
bool rfsm_sections_by_heading(RfsmOutline *outline, RfsmParts *parts, RfsmError **err);

/* Turns Jira's wiki markup into Markdown, and leaves any other text as it is. */
void rfsm_sections_from_jira(RfsmOutline *outline);

/* Takes out Backlog.md's numbers before criteria, and its plans and notes. */
void rfsm_sections_from_backlog(RfsmOutline *outline);

/* A Gherkin file. False, with `parts` untouched, if it is none. */
bool rfsm_sections_by_feature(const RfsmOutline *outline, RfsmParts *parts);

/* Adds OpenSpec's requirements and scenarios, if there are any, and takes them out of `outline`. */
void rfsm_sections_by_requirement(RfsmOutline *outline, RfsmParts *parts);

/* Adds what a bug report expects. */
void rfsm_sections_by_report(const RfsmOutline *outline, RfsmParts *parts);

/* Review Bridge's comments. */
bool rfsm_sections_have_markers(const RfsmOutline *outline);
bool rfsm_sections_by_marker(RfsmOutline *outline, RfsmParts *parts, RfsmError **err);
