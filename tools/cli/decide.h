#pragma once
/* What `approve` and `decline` share. */

#include "tools/cli/cli.h"

extern const GOptionEntry rfsm_cli_decide_options[];

/* Records the decision on what run `name` waits for, and continues the run. */
RfsmExit rfsm_cli_decide(const char *name, bool granted, RfsmError **err);
