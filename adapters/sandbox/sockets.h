#pragma once
/* A socket on a read-only mount can still be connected to. */

#include "adapters/sandbox/sandbox.h"

/* The paths inside at which a socket that is now in use would show with the system or with a
 * toolchain, though nobody has asked for it. */
RfsmTexts rfsm_sockets_astray(RfsmPool *pool, const RfsmSandbox *sandbox);
