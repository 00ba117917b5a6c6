#include "tools/ops/notify.h"

#include <string.h>

#include "adapters/process/process.h"
#include "states/plan/policy.h"
#include "tools/ops/runs.h"

bool rfsm_notify(const RfsmHistory *history, RfsmError **err)
{
    if (history->plan->parent) /* that tells of all that matters */
        return true;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmPolicy *policy = rfsm_policy_load(pool, err);
    if (!policy || !RFSM_COUNT(policy->notify))
        return policy != NULL;
    g_autoptr(cJSON) run = RFSM_WRITE(RfsmRun, rfsm_runs_describe(pool, history));
    g_autofree char *json = rfsm_json_canonical(run);
    g_autofree char *line = g_strconcat(json, "\n", NULL);
    g_auto(GStrv) env = g_get_environ();
    RfsmExec exec = {
        .argv = policy->notify,
        .env = (const char *const *)env,
        .input = line,
        .input_length = strlen(line),
        .timeout_ms = 10000,
        .keep = 1024,
    };
    g_auto(RfsmResult) result = {0};
    if (!rfsm_process_run(&exec, &result, err))
        return rfsm_error_prefix(err, "the `notify` command: ");
    return (result.status == 0 && !result.timed_out) ||
           rfsm_fail(err, RFSM_ERROR_IO, NULL, "the `notify` command %s",
                     result.timed_out ? "took more than 10 seconds" : "failed");
}
