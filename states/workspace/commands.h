#pragma once
/* Running a plan's commands in a run's checkouts. Each leaves a note of kind `command` and a
 * masked, bounded log in the run's folder. */

#include "states/commands/series.h"

/* Runs a series in a clean checkout of its tree or, with none, in the writer's; unless it has its
 * notes. If set-up fails for that tree, there are no notes. */
RfsmCommandNotes rfsm_commands_once(const RfsmSeries *series, RfsmError **err);

/* Runs one command on the candidate or, with `writes`, in the writer's checkout. */
bool rfsm_commands_run(RfsmCall *call, const RfsmPlanCommand *command, bool writes, int *status,
                       RfsmError **err);
