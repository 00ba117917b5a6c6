#pragma once
/* `rfsm run --packed`. */

#include "tools/cli/cli.h"

typedef struct RfsmPacked {
    char *file, *signers, *out;
} RfsmPacked;

/* Carries out the runs of the pack that `names` select, or all, asking nobody anything. */
RfsmExit rfsm_cli_launch_packed(const RfsmPacked *packed, char *const *names, int jobs,
                                RfsmError **err);
