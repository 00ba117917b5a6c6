#pragma once
/* The forms that criteria take within a section: list items, scenarios and rows of a table. */

#include "states/plan/outline.h"

/* Appends the blocks of lines [from, to). Each that would be a criterion is an `item`. */
void rfsm_criteria_collect(const RfsmOutline *outline, int from, int to, RfsmBlocks *blocks);

/* Whether any of `blocks` is an `item`. */
bool rfsm_criteria_any(RfsmBlocks blocks);

/* Whether `text` is a template's blank, such as "[Result]" or "TBD". */
bool rfsm_criteria_is_blank(const char *text);
