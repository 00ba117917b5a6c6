#include "states/record/traits.h"
#include "states/testing/judge.h"
#include "states/testing/suite.h"
#include "states/workspace/workspace.h"

static bool adapt(const cJSON *params, RfsmShape *shape G_GNUC_UNUSED, RfsmError **err)
{
    return !rfsm_json_is(params, "on", "base") || rfsm_json_text(params, "as") ||
           rfsm_fail(err, RFSM_ERROR_INVALID, "name the step, as in `as: before`",
                     "`on: base` needs `as`: tests.status speaks only of the candidate");
}

static const RfsmTestedNote *test_base(RfsmCall *call, RfsmError **err)
{
    g_autofree char *tree = rfsm_workspace_base_with_tests(call, err);
    RfsmSuite suite = tree ? rfsm_suite_run(call, RFSM_PURPOSE_TEST, tree, 0, err) : NULL;
    return suite ? RFSM_NEW(rfsm_call_pool(call), RfsmTestedNote,
                            .status = rfsm_suite_status(rfsm_call_plan(call), suite))
                 : NULL;
}

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err)
{
    const RfsmTestedNote *tested = &(RfsmTestedNote){.status = RFSM_TESTS_NONE};
    if (RFSM_COUNT(rfsm_call_plan(call)->tests))
        tested = rfsm_json_is(rfsm_call_params(call), "on", "base")
                     ? test_base(call, err)
                     : rfsm_judge_candidate(call, err);
    if (!tested)
        return RFSM_FAILED;
    rfsm_json_put_text(facts, "status", rfsm_test_status_names[tested->status]);
    rfsm_json_put_int(facts, "weakened", tested->weakened);
    rfsm_json_put_int(facts, "flaky", tested->flaky);
    return RFSM_REPORTED;
}

const RfsmAction rfsm_action_test = {
    .name = "test",
    .summary = "Run the sealed test commands on the candidate, and hold it to the base's tests.",
    .prefix = "tests",
    .nameable = true,
    .params = RFSM_FIELDS({"on", RFSM_TYPE_ENUM,
                           "With `base`, test the base plus the candidate's test files.",
                           .values = RFSM_STRINGS("candidate", "base")}),
    .facts = RFSM_FIELDS(
        {"status", RFSM_TYPE_ENUM,
         "Whether every required command passed; `none` if nothing was tested.",
         .values = rfsm_test_status_names},
        {"weakened", RFSM_TYPE_INT,
         "The base's tests that do not run and pass, as they were written, on this code."},
        {"flaky", RFSM_TYPE_INT, "Tests that failed, and then passed on the same tree."}),
    .shape = {.evidence = true},
    .adapt = adapt,
    .traits = RFSM_TRAIT_RUNS_TESTS,
    .run = run,
};
