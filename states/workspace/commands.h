#pragma once
/* Running a plan's commands in a run's checkouts. Each leaves a note of kind `command` and a
 * masked, bounded log in the run's folder. */

#include "engine/run/call.h"
#include "states/record/plan.h"

/* Until a project's tests have once passed in the sandbox, runs them on the base, in a clean
 * checkout that it takes itself. Red tests give a notice; tests that cannot start give a notice
 * with the remedy and *ok false. */
bool rfsm_commands_baseline(RfsmCall *call, bool *ok, RfsmError **err);

/* Runs the plan's `tests` on the candidate, and on the base too if they fail, to tell what was red
 * already. With `on_base`, only on the base plus the candidate's test files. */
bool rfsm_commands_test(RfsmCall *call, bool on_base, RfsmTestStatus *status, RfsmError **err);

/* Runs one command on the candidate or, with `writes`, in the writer's checkout. */
bool rfsm_commands_run(RfsmCall *call, const RfsmPlanCommand *command, bool writes, int *status,
                       RfsmError **err);
