#pragma once
/* The keys of the user's policy that say where commands run. No repository can set them. */

#include "engine/base/fields.h"

extern const RfsmField rfsm_container_fields[]; /* `container` */
extern const RfsmField rfsm_target_field;       /* one entry of `targets` */

/* The arguments to run, if `allow` is NULL or names their program exactly. A shell command that is
 * only plain words becomes those words; any other needs the shell itself to be allowed. `key` is
 * the list's name, for the message of RFSM_ERROR_REFUSED. */
GStrv rfsm_policy_admit(char *const *argv, const cJSON *allow, const char *key, RfsmError **err);

/* The arguments that run a shell string. One of several lines fails with the first that does, as
 * in CI; a shell by itself would go by the last alone. */
GStrv rfsm_policy_shell(const char *script);
