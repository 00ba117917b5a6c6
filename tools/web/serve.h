#pragma once
/* The local page: every run, live, and the forms that steer them. */

#include "tools/web/http.h"

/* Serves until the interrupt flag goes up. `ready` is told an address that lacks the token. */
bool rfsm_web_serve(int port, RfsmHttpReady ready, RfsmError **err);
