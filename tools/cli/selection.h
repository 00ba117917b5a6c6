#pragma once
/* Which runs a command is about: this repository's, unless its options say otherwise. */

#include "tools/cli/cli.h"
#include "tools/ops/runs.h"

extern const GOptionEntry rfsm_cli_selection_options[];

RfsmQuery *rfsm_cli_selection(RfsmPool *pool, RfsmError **err);
