#pragma once
/* The hosts that the user's registry settings name. */

#include "adapters/network/passage.h"

/* Gives the passage the proxies that they, or the variables in `env`, name; and with `registries`,
 * the rest. */
void rfsm_registry_hosts_add(RfsmPassage *passage, RfsmTexts env, bool registries);
