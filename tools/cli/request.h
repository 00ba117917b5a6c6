#pragma once
/* The options that say what to run, for every command that seals a plan. */

#include "tools/cli/cli.h"
#include "tools/ops/orders.h"

extern const GOptionEntry rfsm_cli_request_options[];

/* Whether any of them was given. */
bool rfsm_cli_request_given(void);

/* The plan of the order at `path`, or (for NULL) of -m, under those options. */
RfsmPlan *rfsm_cli_seal(RfsmPool *pool, const char *path, RfsmError **err);
