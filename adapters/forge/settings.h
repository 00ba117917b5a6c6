#pragma once
/* The config keys about forges and merge requests. */

#include "engine/base/fields.h"

/* The keys of one entry of `forges`, a map from names in the user's policy. */
extern const RfsmField rfsm_forge_fields[];

/* The keys of `merge_request`. */
extern const RfsmField rfsm_merge_request_fields[];
