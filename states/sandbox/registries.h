#pragma once
/* The user's settings for package registries, in files and in variables. */

#include "adapters/sandbox/sandbox.h"

/* Shows a sandbox the settings of the user, whose folder is `home`: with their `credentials`, or as
 * copies that lack them. */
bool rfsm_registries_show(RfsmSandbox *sandbox, const char *home, bool credentials,
                          RfsmError **err);

/* The same for the files on a target. Without `credentials`, only those that hold none. */
void rfsm_registries_name(RfsmTarget *target, bool credentials);

/* A file of such settings, the user's or the system's, or a variable as NAME=value. */
typedef struct RfsmRegistryText {
    const char *whole;
    const char *known; /* only the settings that rfsm knows, or NULL if it cannot parse them */
} RfsmRegistryText;
const RfsmRegistryText *const *rfsm_registries_read(RfsmPool *pool);

/* The credentials that set-up on the base can see, but for those that are too plain to be searched
 * for. */
RfsmTexts rfsm_registries_credentials(RfsmPool *pool, RfsmTexts pass_env);

/* Whether a variable looks as if it held a credential. */
bool rfsm_registries_is_secret(const char *name, const char *value);
