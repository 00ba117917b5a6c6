#pragma once
/* The local page: every run, live, and the forms that steer them. */

#include "engine/base/error.h"

/* Serves until the interrupt flag goes up. `ready` is given the address, which holds the token. */
bool rfsm_web_serve(int port, void (*ready)(const char *url), RfsmError **err);
