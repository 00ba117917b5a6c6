#pragma once
/* What `verify` and `attest` share. */

#include "tools/cli/cli.h"
#include "tools/ops/verify.h"

extern const GOptionEntry rfsm_cli_demand_options[];

/* What those options have said. */
RfsmDemand rfsm_cli_demand(void);

/* Prints the answer, and gives its exit status. */
RfsmExit rfsm_cli_print_verification(const RfsmVerification *result);
