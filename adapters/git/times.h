#pragma once
/* The times of a checkout's tracked files. For checkout.c alone. */

#include "adapters/git/checkout.h"

/* Gives the files, which are as the index has them, the times that `reset` asks for. */
bool rfsm_times_set(const RfsmFiles *files, const RfsmReset *reset, RfsmError **err);
