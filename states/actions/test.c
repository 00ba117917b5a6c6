#include <string.h>

#include "states/commands/tally.h"
#include "states/record/trail.h"
#include "states/testing/judge.h"
#include "states/testing/suite.h"
#include "states/workspace/workspace.h"

static bool adapt(const cJSON *params, RfsmShape *shape G_GNUC_UNUSED, RfsmError **err)
{
    return !rfsm_json_is(params, "on", "base") || rfsm_json_text(params, "as") ||
           rfsm_fail(err, RFSM_ERROR_INVALID, "name the step, as in `as: before`",
                     "`on: base` needs `as`: tests.status speaks only of the candidate");
}

static bool is_on_base(const RfsmStep *step)
{
    return rfsm_json_is(step->params, "on", "base");
}

static RfsmEnding run(RfsmCall *call, cJSON *facts G_GNUC_UNUSED, RfsmError **err)
{
    if (!RFSM_COUNT(rfsm_call_plan(call)->tests))
        return RFSM_REPORTED;
    if (!is_on_base(rfsm_call_step(call)))
        return rfsm_judge_candidate(call, err) ? RFSM_REPORTED : RFSM_FAILED;
    g_autofree char *tree = rfsm_workspace_base_with_tests(call, err);
    return tree && rfsm_suite_run(call, RFSM_PURPOSE_TEST, tree, 0, err) ? RFSM_REPORTED
                                                                         : RFSM_FAILED;
}

static bool is_of(const RfsmCommandNote *note, const RfsmPlanCommand *command)
{
    g_autofree char *logged = rfsm_secrets_mask_name(command->run);
    return g_str_equal(note->run, command->run) || g_str_equal(note->run, logged) ||
           strstr(note->run, "[REDACTED"); /* by the rules of another release */
}

/* By the last try of each command. */
static RfsmTestStatus status_of_commands(const RfsmTrail *trail)
{
    const RfsmPlan *plan = trail->history->plan;
    size_t count = RFSM_COUNT(plan->tests);
    g_autofree const RfsmCommandNote **tries = g_new0(const RfsmCommandNote *, count + 1);
    RFSM_EACH (any, count ? trail->notes : NULL) {
        const RfsmCommandNote *note = RFSM_NOTE_AS(RfsmCommandNote, any);
        if (note && note->purpose == RFSM_PURPOSE_TEST &&
            is_of(note, plan->tests[(size_t)note->index % count]) &&
            (is_on_base(trail->step) || rfsm_trail_is_candidate(trail, note->tree)))
            tries[(size_t)note->index % count] = note;
    }
    return rfsm_tally_status(plan, tries);
}

static void derive(const RfsmTrail *trail, cJSON *facts)
{
    RfsmTestStatus status = status_of_commands(trail);
    const RfsmTestedNote *noted = RFSM_TRAIL_LAST(trail, RfsmTestedNote);
    RfsmTestedNote tested = noted ? *noted : (RfsmTestedNote){.status = status};
    if (status != RFSM_TESTS_FAILED && tested.status != RFSM_TESTS_PASSED)
        status = tested.status;
    int64_t weakened = 0;
    RFSM_EACH (test, tested.tests) {
        weakened += rfsm_fate_is_weakened(test->fate);
        if (test->fate <= RFSM_FATE_HELD_OUT)
            status = RFSM_TESTS_FAILED;
    }
    rfsm_json_put_text(facts, "status",
                       rfsm_test_status_names[tested.refused_before ? RFSM_TESTS_FAILED : status]);
    rfsm_json_put_int(facts, "weakened", MAX(tested.weakened, weakened));
    rfsm_json_put_int(facts, "flaky",
                      MAX(tested.flaky, (int64_t)rfsm_fates_count(tested.tests, RFSM_FATE_FLAKY)));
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
    .derive = derive,
};
