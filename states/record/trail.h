#pragma once
/* What an action's `derive` asks of a step's notes. */

#include "states/record/record.h"

/* The latest of a kind, or NULL. */
#define RFSM_TRAIL_LAST(trail, T) ((const T *)rfsm_trail_last(trail, &RFSM_KIND(T)))
const void *rfsm_trail_last(const RfsmTrail *trail, const RfsmField *kind);

/* Whether `tree` is that of the last candidate before the step's report. */
bool rfsm_trail_is_candidate(const RfsmTrail *trail, const char *tree);

/* The `derive` of an action whose `ok` is that it has noted a delivery. */
void rfsm_trail_derive_delivery(const RfsmTrail *trail, cJSON *facts);
