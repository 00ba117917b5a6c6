#pragma once
/* The browsers that test tools have downloaded for the user. */

#include "adapters/sandbox/sandbox.h"

/* Binds in, read-only, each one that is in the user's `home`. Set-up can install others beside
 * them. */
void rfsm_browsers_lend(RfsmSandbox *sandbox, const char *home);
