#pragma once
/* The keys of the user's policy that say where commands run. No repository can set them. */

#include "engine/base/table.h"

typedef struct RfsmContainer {
    const char *engine, *image, *memory;
    RfsmTexts allow;
    RfsmMaybeBool network;
    RfsmMaybeInt cpus, pids;
} RfsmContainer;

/* One entry of `targets`. */
typedef struct RfsmTargetSettings {
    const char *key, *name; /* in the policy's map; in a plan */
    const char *host, *root, *hosts, *ssh_config, *sandbox, *publish;
    RfsmTexts bind, allow;
    const RfsmContainer *container;
} RfsmTargetSettings;
extern const RfsmField RFSM_TABLE(RfsmContainer)[], RFSM_TABLE(RfsmTargetSettings)[];

/* The same with no `name`, as the policy has it. */
typedef RfsmTargetSettings RfsmTargetEntry;
#define rfsm_table_RfsmTargetEntry (rfsm_table_RfsmTargetSettings + 1)

/* The arguments to run, if `allow` is NULL or names their program exactly. A shell command that is
 * only plain words becomes those words; any other needs the shell itself to be allowed. `key` is
 * the list's name, for the message of RFSM_ERROR_REFUSED. */
GStrv rfsm_policy_admit(char *const *argv, RfsmTexts allow, const char *key, RfsmError **err);

/* The arguments that run a shell string. One of several lines fails with the first that does, as
 * in CI; a shell by itself would go by the last alone. */
GStrv rfsm_policy_shell(const char *script);
