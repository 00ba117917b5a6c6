#pragma once
/* What real projects need in a private home: toolchains and package caches. */

#include "adapters/sandbox/sandbox.h"
#include "engine/base/pool.h"

/* Binds in, read-only, the toolchains in the user's `home` and the folders on PATH, and passes the
 * variables that find them. */
void rfsm_toolchains_lend(RfsmSandbox *sandbox, const char *home);

/* The names of those variables that are set. */
RfsmTexts rfsm_toolchains_variables(RfsmPool *pool);

/* Binds the caches in the host folder `store`; with `packages`, those of package managers too. */
bool rfsm_toolchains_cache(RfsmSandbox *sandbox, const char *store, bool packages, RfsmError **err);

/* Whether a path in that folder is in a compiler's cache. */
bool rfsm_toolchains_is_compiled(const char *path);

/* Both for a sandbox on a target, by name: what is there is not known here. */
void rfsm_toolchains_name(RfsmSandbox *sandbox);
