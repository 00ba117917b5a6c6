#pragma once
/* The user's settings for package registries, in files and in variables. */

#include "adapters/sandbox/sandbox.h"

typedef enum RfsmRegistries {
    RFSM_REGISTRIES_OPEN,      /* those that hold no credential */
    RFSM_REGISTRIES_ADDRESSES, /* and of the rest, where packages come from */
    RFSM_REGISTRIES_ALL,
} RfsmRegistries;

/* Shows a sandbox the settings of the user, whose folder is `home`. */
bool rfsm_registries_show(RfsmSandbox *sandbox, const char *home, RfsmRegistries access,
                          RfsmError **err);

/* The same for the files on a target. Without `credentials`, only those that hold none. */
void rfsm_registries_name(RfsmTarget *target, bool credentials);

/* The credentials that set-up on the base can see, a line each, but for those that are too plain
 * to be searched for. */
GString *rfsm_registries_credentials(RfsmTexts pass_env);

/* Whether a variable, or a settings file (with a NULL name), looks as if it held a credential. */
bool rfsm_registries_is_secret(const char *name, const char *text);
