#pragma once
/* Telling the user's `notify` command that a run waits or has ended. */

#include "engine/run/history.h"

/* Does nothing if the policy names no command. */
bool rfsm_notify(const RfsmHistory *history, RfsmError **err);
