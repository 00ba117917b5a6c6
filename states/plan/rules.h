#pragma once
/* All that a repository's files say, as one JSON value with the keys of its config and:
 *
 *   ceiling    budget limits that no order can raise
 *   roles      by role, {provider, priority, deny_tools, mcp_allow} from Review Bridge
 *   detected   the ecosystem that gave commands, if one did
 *   notices    lines for the card */

#include "engine/base/fields.h"
#include "states/plan/basis.h"

/* Reads the rule files at the base that `basis` has now. The caller owns the result. */
cJSON *rfsm_rules_read(RfsmBasis *basis, RfsmError **err);

/* Chooses the base (`revision`, else the one that the rules at HEAD name, else HEAD) and reads the
 * rules there. */
cJSON *rfsm_rules_at(RfsmBasis *basis, const char *revision, RfsmError **err);

/* Settles `folder`, `setup`, `tests` and `manifests`. `tests` replaces the configured ones, unless
 * it is NULL; what is not named is detected. */
bool rfsm_rules_settle(cJSON *rules, RfsmBasis *basis, const char *const *tests, RfsmError **err);

/* These add the files of the older tools, if they are there. */
bool rfsm_rules_add_reasonfirst(cJSON *rules, RfsmBasis *basis, RfsmError **err);
bool rfsm_rules_add_bridge(cJSON *rules, RfsmBasis *basis, RfsmError **err);

/* Checks the rule file at `path` against `field`. *document is NULL if there is no such file. */
bool rfsm_rules_load(RfsmBasis *basis, const char *path, const RfsmField *field,
                     RfsmDocument **document, RfsmError **err);

/* Sets `key` to a copy of `value`, unless `object` has it already or `value` is NULL. */
void rfsm_rules_default(cJSON *object, const char *key, const cJSON *value);
