#include "adapters/testing/testing.h"

bool rfsm_testing_run(RfsmPool *pool, const RfsmSandbox *sandbox, const RfsmExec *exec,
                      const char *glob, RfsmResult *result, const RfsmTestReport **report,
                      RfsmError **err)
{
    (void)pool, (void)glob;
    *report = NULL;
    return rfsm_sandbox_run(sandbox, exec, result, err);
}
