#pragma once
/* Running a plan's commands in a run's checkouts. Each leaves a note of kind `command` and a
 * masked, bounded log in the run's folder. */

#include "states/commands/series.h"

enum { RFSM_EXIT_UNREADY = 126 }; /* of a command that failed set-up has kept from running */

/* Runs a series in a clean checkout of its tree or, with none, in the writer's; unless it has its
 * notes. If set-up fails for that tree, there are no notes. */
RfsmCommandNotes rfsm_commands_once(const RfsmSeries *series, RfsmError **err);

/* Runs one command on the candidate or, with `writes`, in the writer's checkout, with the files of
 * states/commands/input.h. With `printed`, which gets its standard output, it runs even if it has a
 * note. If set-up fails, the note that it gives is not stored, and has the status 126. */
const RfsmCommandNote *rfsm_commands_run(RfsmCall *call, const RfsmPlanCommand *command,
                                         bool writes, GString *printed, RfsmError **err);
