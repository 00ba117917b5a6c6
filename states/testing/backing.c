#include "states/testing/backing.h"

#include "states/commands/tally.h"
#include "states/testing/places.h"
#include "states/testing/suite.h"
#include "states/workspace/workspace.h"

enum { MAX_NAMED = 20 };

typedef struct Check {
    RfsmCall *call;
    RfsmSuite now, base;
    RfsmSuite before; /* the candidate's tests on the base's code; NULL until it is needed */
} Check;

bool rfsm_backing_list(RfsmCall *call, RfsmTexts *names, RfsmError **err)
{
    const RfsmTestedNote *tested = rfsm_call_record(call)->current.tested;
    RfsmSuite now = tested ? rfsm_suite_recall(call, tested->tree, err) : RFSM_EMPTY;
    RfsmSuite base = now && *now ? rfsm_suite_of_base(call, false, err) : now;
    for (int old = 0; base && old <= 1; old++)
        for (size_t i = 0; now[i]; i++)
            RFSM_EACH (test, rfsm_outcome_cases(now[i]))
                if (test->result == RFSM_TEST_PASSED &&
                    rfsm_outcome_has(base[i], test->name, RFSM_TEST_PASSED) == old)
                    RFSM_APPEND(rfsm_call_pool(call), *names, test->name);
    return base != NULL;
}

static bool run_before(Check *check, RfsmError **err)
{
    RfsmCall *call = check->call;
    const RfsmPlan *plan = rfsm_call_plan(call);
    g_autoptr(RfsmStore) store = rfsm_store_of_plan(plan, err);
    g_autofree char *base = store ? rfsm_store_tree(store, plan->base.commit, err) : NULL;
    g_autofree char *tree = base ? rfsm_workspace_base_with_tests(call, err) : NULL;
    if (!tree || !(check->base = rfsm_suite_of_base(call, false, err)))
        return false;
    check->before = g_str_equal(tree, base) ? check->base : rfsm_suite_recall(call, tree, err);
    if (check->before && !*check->before)
        check->before = rfsm_suite_run(call, RFSM_PURPOSE_CITED, tree, 0, err);
    return check->before != NULL;
}

/* A new test that cannot even be built without the change is red too. */
static bool was_red(const Check *check, size_t i, const char *name)
{
    const RfsmOutcome *before = check->before[i];
    const RfsmTestCase *test = rfsm_outcome_find(before, name);
    if (test)
        return test->result == RFSM_TEST_FAILED;
    return !before->ok && !(before->note && before->note->timed_out) &&
           rfsm_suite_has_run(check->before) && !rfsm_outcome_find(check->base[i], name);
}

/* Adds the tests that `words` name to `backers`, by how they back a criterion. Sets *passed. */
static bool weigh(Check *check, const char *words, RfsmTexts *backers, bool *passed,
                  RfsmError **err)
{
    bool failed = false;
    *passed = false;
    for (size_t i = 0; check->now[i]; i++)
        RFSM_EACH (test, rfsm_outcome_cases(check->now[i])) {
            if (!rfsm_tally_names(words, test) && !rfsm_same(words, test->file))
                continue;
            failed |= test->result == RFSM_TEST_FAILED;
            if (test->result != RFSM_TEST_PASSED)
                continue;
            if (!check->before && !run_before(check, err))
                return false;
            RfsmBacking backing =
                was_red(check, i, test->name) ? RFSM_BACKED_BY_MENDED : RFSM_BACKED_BY_PASSING;
            if (RFSM_COUNT(backers[backing]) < MAX_NAMED)
                RFSM_APPEND(rfsm_call_pool(check->call), backers[backing], test->name);
            *passed = true;
        }
    *passed &= !failed;
    return true;
}

static bool back(Check *check, RfsmJudgement *judged, RfsmTexts cited, RfsmError **err)
{
    RfsmTexts backers[RFSM_BACKED_BY_MENDED + 1] = {0};
    RFSM_EACH (words, cited) {
        bool passed = false;
        if (!weigh(check, words, backers, &passed, err))
            return false;
        if (passed)
            continue;
        judged->decision = RFSM_DECIDED_UNKNOWN;
        judged->evidence = rfsm_pool_printf(rfsm_call_pool(check->call),
                                            "It cites the test %s, which did not run and pass. %s",
                                            words, judged->evidence);
        return true;
    }
    judged->backing = backers[RFSM_BACKED_BY_MENDED]    ? RFSM_BACKED_BY_MENDED
                      : backers[RFSM_BACKED_BY_PASSING] ? RFSM_BACKED_BY_PASSING
                                                        : RFSM_BACKED_BY_READING;
    judged->tests = backers[judged->backing];
    return true;
}

bool rfsm_backing_check(RfsmCall *call, RfsmVerdictNote *verdict, RfsmError **err)
{
    RfsmPool *pool = rfsm_call_pool(call);
    Check check = {call, rfsm_suite_recall(call, verdict->tree, err)};
    g_autoptr(RfsmPool) scratch = rfsm_pool_new();
    RfsmPlaces *places =
        check.now ? rfsm_places_open(scratch, rfsm_call_plan(call), verdict->tree, err) : NULL;
    if (!places)
        return false;
    /* With no names to check them against, citations count for nothing, one way or the other. */
    bool named = false;
    RFSM_EACH (outcome, check.now)
        named |= outcome->report != NULL;
    const RfsmJudgement *const *checked = NULL;
    RFSM_EACH (given, verdict->criteria) {
        RfsmJudgement *judged =
            RFSM_NEW(pool, RfsmJudgement, given->id, given->decision, given->evidence);
        if (!rfsm_places_check(pool, places, judged, err))
            return false;
        if (named && judged->decision == RFSM_DECIDED_PROVEN &&
            !back(&check, judged, given->tests, err))
            return false;
        RFSM_APPEND(pool, checked, judged);
        verdict->status = MIN(verdict->status, judged->decision);
    }
    verdict->criteria = checked;
    return true;
}
