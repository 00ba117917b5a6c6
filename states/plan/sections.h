#pragma once
/* The two ways in which an order's body marks its parts: by headings, or by Review Bridge's
 * comments. Each fills in `parts`, and what is common to both is judged in order.c. */

#include "states/plan/outline.h"

typedef struct RfsmParts {
    char *title;       /* or NULL */
    cJSON *acceptance; /* blocks, as rfsm_outline_blocks() gives them */
    cJSON *questions;
    cJSON *notices; /* text */
} RfsmParts;

/* Moves the blocks of lines [from, to) to the end of `list`. */
void rfsm_sections_collect(const RfsmOutline *outline, int from, int to, cJSON *list);

bool rfsm_sections_by_heading(RfsmOutline *outline, RfsmParts *parts, RfsmError **err);

/* Whether `text` says that there is nothing to say. */
bool rfsm_sections_says_none(const char *text);

/* Whether `text` is a template's blank, such as "[Result]" or "TBD". */
bool rfsm_sections_is_blank(const char *text);

bool rfsm_sections_have_markers(const RfsmOutline *outline);
bool rfsm_sections_by_marker(RfsmOutline *outline, RfsmParts *parts, RfsmError **err);
