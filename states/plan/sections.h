#pragma once
/* The two ways in which an order's body marks its parts: by headings, or by Review Bridge's
 * comments. Each fills in `parts`, and what is common to both is judged in order.c. */

#include "states/plan/outline.h"

typedef struct RfsmParts {
    const char *title; /* or NULL */
    RfsmBlocks acceptance, questions;
    RfsmTexts notices;
} RfsmParts;

bool rfsm_sections_by_heading(RfsmOutline *outline, RfsmParts *parts, RfsmError **err);

/* Whether `text` says that there is nothing to say. */
bool rfsm_sections_says_none(const char *text);

/* Whether `text` is a template's blank, such as "[Result]" or "TBD". */
bool rfsm_sections_is_blank(const char *text);

bool rfsm_sections_have_markers(const RfsmOutline *outline);
bool rfsm_sections_by_marker(RfsmOutline *outline, RfsmParts *parts, RfsmError **err);
