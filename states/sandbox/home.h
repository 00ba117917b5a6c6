#pragma once
/* The private home folder of a sandbox on this machine, and the caches in it. For role.c alone. */

#include "states/sandbox/role.h"

/* "reviewer", "writer" or "tests": the roles that share a name share a home. */
const char *rfsm_home_name(RfsmRole role);

/* Makes it, and mounts it in the place of the user's `home`. */
bool rfsm_home_mount(RfsmSandbox *sandbox, const RfsmSandboxSpec *spec, const char *home,
                     RfsmError **err);

/* Binds in its caches. */
bool rfsm_home_mount_caches(RfsmSandbox *sandbox, const RfsmSandboxSpec *spec, RfsmError **err);
