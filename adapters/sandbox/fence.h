#pragma once
/* A sandbox with a `passage`, for the run of one program. */

#include "adapters/sandbox/sandbox.h"

/* Gives a copy of the sandbox that leads to a gateway, and has `exec` open that when the sandbox
 * has started. The gateway closes with the pool. */
const RfsmSandbox *rfsm_sandbox_fence(RfsmPool *pool, const RfsmSandbox *sandbox, RfsmExec *exec,
                                      RfsmError **err);
