#pragma once
/* What real projects need in a private home: toolchains and package caches. */

#include "adapters/sandbox/sandbox.h"

/* Binds in, read-only, the toolchains in the user's `home` and the folders on PATH, and passes the
 * variables that find them. */
void rfsm_toolchains_lend(RfsmSandbox *sandbox, const char *home);

/* The names of those variables that are set. */
GStrv rfsm_toolchains_variables(void);

typedef struct RfsmCaching {
    bool whole;    /* all of ~/.cache, and not only what known tools keep there */
    bool packages; /* those of package managers too */
} RfsmCaching;

/* Binds the caches kept in the host folder `store`. */
bool rfsm_toolchains_cache(RfsmSandbox *sandbox, const char *store, RfsmCaching caching,
                           RfsmError **err);

/* Both for a sandbox on a target, by name: what is there is not known here. */
void rfsm_toolchains_name(RfsmSandbox *sandbox, bool whole);
