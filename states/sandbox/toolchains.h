#pragma once
/* What real projects need in a private home: toolchains, package caches and registry settings. */

#include "adapters/process/sandbox.h"

/* Binds in, read-only, the toolchains in the user's `home` and the folders on PATH, and passes the
 * variables that find them. */
void rfsm_toolchains_lend(RfsmSandbox *sandbox, const char *home);

/* Shows the user's registry and certificate settings. Without `credentials`, only those that hold
 * none. */
void rfsm_toolchains_configure(RfsmSandbox *sandbox, const char *home, bool credentials);

/* Binds the caches kept in the host folder `store`: ~/.cache, and if `builds`, those of packages.
 */
bool rfsm_toolchains_cache(RfsmSandbox *sandbox, const char *store, bool builds, RfsmError **err);

/* All three for a sandbox on a target, by name: what is there is not known here. */
void rfsm_toolchains_name(RfsmSandbox *sandbox, bool credentials);

/* Whether a variable, or a settings file (with a NULL name), looks as if it held a credential. */
bool rfsm_toolchains_is_secret(const char *name, const char *text);
