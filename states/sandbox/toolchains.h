#pragma once
/* What real projects need in a private home: toolchains and package caches. */

#include "adapters/sandbox/sandbox.h"
#include "engine/base/pool.h"

/* Binds in, read-only, the toolchains in the user's `home` and the folders on PATH, and passes the
 * variables that find them. */
void rfsm_toolchains_lend(RfsmSandbox *sandbox, const char *home);

/* The names of those variables that are set. */
RfsmTexts rfsm_toolchains_variables(RfsmPool *pool);

/* Binds the caches kept in the host folder `store`: if `whole`, all of ~/.cache and not only what
 * known tools keep there; with `packages`, those of package managers too. */
bool rfsm_toolchains_cache(RfsmSandbox *sandbox, const char *store, bool whole, bool packages,
                           RfsmError **err);

/* Both for a sandbox on a target, by name: what is there is not known here. */
void rfsm_toolchains_name(RfsmSandbox *sandbox, bool whole);
