#pragma once
/* The files of this machine that a role sees. */

#include "states/sandbox/role.h"

/* `home` is the user's own folder, with links resolved. */
bool rfsm_view_mount(RfsmSandbox *sandbox, const RfsmSandboxSpec *spec, const char *home,
                     RfsmError **err);
