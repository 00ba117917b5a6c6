#pragma once
/* Several runs from one command line. */

#include "tools/cli/cli.h"

/* Seals the orders in `paths` under one card, and drives those that are not delivered yet. */
RfsmExit rfsm_cli_launch_batch(char *const *paths, bool yes, bool detach, int jobs,
                               RfsmError **err);

/* Drives `runs`, or detaches a process that does, and then reports on all of `shown`. */
RfsmExit rfsm_cli_drive_batch(char *const *runs, char *const *shown, bool detach, int jobs,
                              RfsmError **err);

/* Drives an in-place queue: {"plans", "channel", "delivered": [run]}. */
RfsmExit rfsm_cli_drive_chain(const cJSON *chain, RfsmError **err);
