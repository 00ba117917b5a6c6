#include "states/record/traits.h"
#include "states/workspace/commands.h"

static bool adapt(const cJSON *params, RfsmShape *shape G_GNUC_UNUSED, RfsmError **err)
{
    return !rfsm_json_is(params, "on", "base") || rfsm_json_text(params, "as") ||
           rfsm_fail(err, RFSM_ERROR_INVALID, "name the step, as in `as: before`",
                     "`on: base` needs `as`: tests.status speaks only of the candidate");
}

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err)
{
    static const char *const names[] = {
        [RFSM_TESTS_FAILED] = "failed",
        [RFSM_TESTS_PASSED] = "passed",
        [RFSM_TESTS_NONE] = "none",
    };
    RfsmTestStatus status = RFSM_TESTS_FAILED;
    if (!rfsm_commands_test(call, rfsm_json_is(rfsm_call_params(call), "on", "base"), &status, err))
        return RFSM_FAILED;
    rfsm_json_put_text(facts, "status", names[status]);
    return RFSM_REPORTED;
}

const RfsmAction rfsm_action_test = {
    .name = "test",
    .summary = "Run the sealed test commands on the candidate.",
    .prefix = "tests",
    .nameable = true,
    .params = RFSM_FIELDS({"on", RFSM_TYPE_ENUM,
                           "With `base`, test the base plus the candidate's test files.",
                           .values = RFSM_STRINGS("candidate", "base")}),
    .facts = RFSM_FIELDS({"status", RFSM_TYPE_ENUM,
                          "Whether every required command passed; `none` if nothing was tested.",
                          .values = RFSM_STRINGS("passed", "failed", "none")}),
    .shape = {.evidence = true},
    .adapt = adapt,
    .traits = RFSM_TRAIT_RUNS_TESTS,
    .run = run,
};
