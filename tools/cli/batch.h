#pragma once
/* Several runs from one command line. */

#include "tools/cli/cli.h"
#include "tools/ops/queue.h"

/* Shows the queue's orders on one card, and drives those that are not delivered yet. */
RfsmExit rfsm_cli_launch_queue(RfsmPool *pool, RfsmQueue *queue, bool yes, bool detach,
                               RfsmError **err);

/* Drives a queue that has been started, or detaches a process that does, and then reports on it. */
RfsmExit rfsm_cli_drive_queue(RfsmPool *pool, const RfsmQueue *queue, bool detach, RfsmError **err);

/* The same for runs that exist. */
RfsmExit rfsm_cli_drive_batch(RfsmPool *pool, RfsmTexts runs, bool detach, int jobs,
                              RfsmError **err);
