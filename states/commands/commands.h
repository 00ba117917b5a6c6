#pragma once
/* Running a plan's commands in a run. Each leaves a note of kind `command` and a masked, bounded
 * log in the run's folder. */

#include "engine/run/call.h"
#include "states/workspace/workspace.h"

/* Which of the plan's `setup` commands to run, and how. */
typedef struct RfsmSetup {
    int from, to;     /* indexes; `to` is one past the last */
    bool credentials; /* they see registry credentials, so the checkout must hold the base */
    bool fresh;       /* a target forgets what earlier set-up made for this pack */
    bool detour;      /* they run on the base, for the sake of a candidate */
} RfsmSetup;

/* Runs them in the writer's checkout or a clean one. A required command that fails ends it, and
 * *failure is then its note, else NULL. Set-up is never skipped on resume: the caller knows
 * whether the checkout still holds what it made. */
bool rfsm_commands_setup(RfsmCall *call, const RfsmWorkspace *workspace, RfsmSetup setup,
                         const cJSON **failure, RfsmError **err);

/* Until a project's tests have once passed in the sandbox, runs them on the base, in a clean
 * checkout that it takes itself. Red tests give a notice; tests that cannot start give a notice
 * with the remedy and *ok false. */
bool rfsm_commands_baseline(RfsmCall *call, bool *ok, RfsmError **err);

typedef enum RfsmTestStatus {
    RFSM_TESTS_FAILED,
    RFSM_TESTS_PASSED,
    RFSM_TESTS_NONE
} RfsmTestStatus;

/* Runs the plan's `tests` on the candidate, and on the base too if they fail, to tell what was red
 * already. With `on_base`, only on the base plus the candidate's test files. */
bool rfsm_commands_test(RfsmCall *call, bool on_base, RfsmTestStatus *status, RfsmError **err);

/* Runs one command, shaped like a plan's, on the candidate or, with `writes`, in the writer's
 * checkout. */
bool rfsm_commands_run(RfsmCall *call, const cJSON *command, bool writes, int *status,
                       RfsmError **err);
