#pragma once
/* Events: {"run", "seq", "at", "type", "data", "prev", "hash"}. `hash` is the digest of the rest,
 * and `prev` is the hash of the event before. */

#include "engine/base/fields.h"

enum { RFSM_EVENT_FORMAT = 1 };

extern const RfsmField rfsm_event_field;

/* The event that follows `previous` (NULL for a run's first). Takes `data`. */
cJSON *rfsm_event_new(const char *run, const cJSON *previous, int64_t at_ms, const char *type,
                      cJSON *data);

/* Whether `event` is whole, and follows `previous`. */
bool rfsm_event_check(const cJSON *event, const cJSON *previous, RfsmError **err);
