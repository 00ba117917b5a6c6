#pragma once
/* The system's own programs, libraries and settings, as data/system.txt lists them. */

#include "adapters/sandbox/sandbox.h"

#define RFSM_SYSTEM_ROWS "adapters/sandbox/data/system.txt"

/* Shows them. The sandbox's `root` must be set by now, if it is to have one. */
void rfsm_system_show(RfsmSandbox *sandbox);
