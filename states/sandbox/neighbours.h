#pragma once
/* Other repositories and worktrees, where they would show with the system or with a toolchain. */

#include "adapters/sandbox/sandbox.h"

/* Covers those around the sandbox's `root`, and the other worktrees of that. */
void rfsm_neighbours_hide(RfsmSandbox *sandbox);
