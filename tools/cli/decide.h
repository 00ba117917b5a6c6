#pragma once
/* What `approve` and `decline` share. */

#include "tools/cli/cli.h"

extern const GOptionEntry rfsm_cli_decide_options[];

/* Records the decision on what the run waits for, and continues it. `args` are [RUN] [TEXT]. */
RfsmExit rfsm_cli_decide(char **args, bool granted, RfsmError **err);
