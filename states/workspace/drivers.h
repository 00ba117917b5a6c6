#pragma once
/* Test drivers: the files that decide what a test command really runs. */

#include "engine/base/json.h"

/* The drivers of a plan's `tests`. The caller owns the list. */
cJSON *rfsm_drivers_of(const cJSON *plan);

bool rfsm_drivers_match(const cJSON *drivers, const char *path);
