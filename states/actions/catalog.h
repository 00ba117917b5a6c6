#pragma once
/* Every action that rfsm has. */

#include "engine/workflow/action.h"

extern const RfsmAction *const rfsm_catalog[];
