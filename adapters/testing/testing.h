#pragma once
/* Running a test command so that its runners tell of each test. */

#include "adapters/sandbox/sandbox.h"
#include "adapters/testing/report.h"

/* rfsm_sandbox_run() for an `exec` that merges its streams. `glob` names more reports, from where
 * the command starts, or is NULL. Sets *report, to NULL if no runner told of its tests. Nothing in
 * it is masked, and each text is valid UTF-8. */
bool rfsm_testing_run(RfsmPool *pool, const RfsmSandbox *sandbox, const RfsmExec *exec,
                      const char *glob, RfsmResult *result, const RfsmTestReport **report,
                      RfsmError **err);
