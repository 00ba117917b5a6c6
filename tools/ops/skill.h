#pragma once
/* The skill that teaches Claude Code and Codex to use rfsm, installed for the user.
 *
 * Both functions give a list of {"assistant", "path", "status"}. A file that rfsm did not write, or
 * that has been edited since, is left alone with the status `kept`. */

#include "engine/base/json.h"

/* The other statuses are `installed`, `updated` and `unchanged`. */
cJSON *rfsm_skill_install(RfsmError **err);

/* The other statuses are `removed` and `absent`. */
cJSON *rfsm_skill_remove(RfsmError **err);
