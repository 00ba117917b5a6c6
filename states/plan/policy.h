#pragma once
/* The user's policy: config.yaml in rfsm's config folder. Only it can grant anything. */

#include "engine/base/fields.h"

extern const RfsmField rfsm_policy_field;

/* Where the file is, or would be. g_free it. */
char *rfsm_policy_path(void);

/* The policy as checked JSON, with durations in milliseconds; an empty object if there is no
 * file. `notify` is always an argv list, and `sandbox` a map. The caller owns it. */
cJSON *rfsm_policy_load(RfsmError **err);
