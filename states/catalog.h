#pragma once
/* Every action that rfsm has. */

#include "engine/action.h"

extern const RfsmAction *const rfsm_catalog[];
