#pragma once
/* An order's front matter, which rfsm may share with another tool. */

#include "states/plan/order.h"

/* `text` begins at line `first_line` of the file `name`. `markers` says that the order is in Review
 * Bridge's format. */
RfsmFront *rfsm_front_parse(RfsmPool *pool, const char *text, const char *name, int first_line,
                            bool markers, RfsmTexts *notices, RfsmError **err);
