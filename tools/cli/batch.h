#pragma once
/* Several runs from one command line. */

#include "tools/cli/cli.h"
#include "tools/ops/queue.h"

/* Seals the orders in `paths` under one card, and drives those that are not delivered yet. */
RfsmExit rfsm_cli_launch_batch(RfsmPool *pool, char *const *paths, bool yes, bool detach, int jobs,
                               RfsmError **err);

/* Drives `runs`, or detaches a process that does, and then reports on all of `shown`. */
RfsmExit rfsm_cli_drive_batch(RfsmPool *pool, RfsmTexts runs, RfsmTexts shown, bool detach,
                              int jobs, RfsmError **err);

RfsmExit rfsm_cli_drive_chain(RfsmPool *pool, const RfsmChain *chain, RfsmError **err);
