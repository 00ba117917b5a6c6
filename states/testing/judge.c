#include "states/testing/judge.h"

#include "states/plan/holdout.h"
#include "states/testing/compare.h"
#include "states/testing/harness.h"
#include "states/workspace/workspace.h"

/* Of each fate, so many tests are noted, and so many with their output. */
enum { MAX_NOTED = 500, MAX_OUTPUTS = 20 };

typedef struct Trial {
    RfsmCall *call;
    RfsmSuites with;
    RfsmTestedNote note; /* its `tests` are all, until it is stored */
} Trial;

bool rfsm_judge_base(RfsmCall *call, bool *ok, RfsmError **err)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    *ok = true;
    if (!rfsm_workflow_has_step(rfsm_call_record(call)->history->workflow, RFSM_TRAIT_RUNS_TESTS) ||
        !RFSM_COUNT(plan->tests))
        return true;
    if (plan->holdout && !rfsm_holdout_read(rfsm_call_pool(call), plan->holdout, err))
        return false;
    RfsmSuite suite = rfsm_suite_of_base(call, false, err);
    RFSM_EACH (outcome, suite)
        if (outcome->note && rfsm_record_is_failure(outcome->note) &&
            RFSM_OR(outcome->note->unstarted, false))
            *ok = false;
    return suite != NULL;
}

static void add(Trial *trial, RfsmTestFates fates)
{
    RFSM_EXTEND(trial->with.pool, trial->note.tests, fates);
}

static void refuse(Trial *trial, RfsmTestFates fates)
{
    add(trial, fates);
    if (fates)
        trial->note.status = RFSM_TESTS_FAILED;
}

static bool has_time(const Trial *trial)
{
    return rfsm_call_allowance(trial->call).time_ms > 0;
}

/* A test that has just broken gets a second try, which tells a flaky one. */
static RfsmSuite run_steadily(Trial *trial, RfsmPurpose purpose, const char *tree, RfsmError **err)
{
    RfsmSuite first = rfsm_suite_run(trial->call, purpose, tree, 0, err);
    if (!first || !has_time(trial))
        return first;
    bool broken = false;
    for (size_t i = 0; first[i]; i++)
        RFSM_EACH (test, rfsm_record_is_failure(first[i]->note) && !first[i]->note->timed_out
                             ? rfsm_outcome_cases(first[i])
                             : NULL)
            broken |= test->result == RFSM_TEST_FAILED &&
                      rfsm_outcome_has(trial->with.base[i], test->name, RFSM_TEST_PASSED);
    RfsmSuite second = broken ? rfsm_suite_run(trial->call, purpose, tree, 1, err) : first;
    if (broken && second)
        add(trial, rfsm_compare_flaky(&trial->with, first, second));
    return second;
}

/* Whether the base's tests have not started at all in its harness, which is no word against the
 * code: that may need the candidate's build files. */
static bool are_only_missing(RfsmTestFates fates)
{
    RFSM_EACH (test, fates)
        if (rfsm_fate_is_weakened(test->fate) && test->fate != RFSM_FATE_OLD_MISSING)
            return false;
    return rfsm_fates_count(fates, RFSM_FATE_OLD_MISSING) > 0;
}

typedef struct Held {
    const RfsmHarnessed *harnessed;
    RfsmSuite suite;
    RfsmTestFates fates;
} Held;

static bool run_held(Trial *trial, const RfsmHarnessed *harnessed, Held *held, RfsmError **err)
{
    held->harnessed = harnessed;
    held->suite = harnessed->restored ? run_steadily(trial, RFSM_PURPOSE_HELD, harnessed->tree, err)
                                      : trial->with.now;
    held->fates = held->suite ? rfsm_compare_held(&trial->with, held->suite) : NULL;
    return held->suite != NULL;
}

static bool hold_to_base(Trial *trial, const RfsmHarnessed *strict, Held *held, RfsmError **err)
{
    RfsmSuites *with = &trial->with;
    if (!run_held(trial, strict, held, err))
        return false;
    if (are_only_missing(held->fates)) {
        const RfsmHarnessed *loose =
            rfsm_harness_restore(with->pool, with->plan, trial->note.tree, true, err);
        if (!loose ||
            (!g_str_equal(loose->tree, strict->tree) && !run_held(trial, loose, held, err)))
            return false;
    }
    if (!rfsm_fates_count(held->fates, RFSM_FATE_OLD_MISSING) &&
        !rfsm_fates_count(held->fates, RFSM_FATE_OLD_SKIPPED))
        return true;
    /* The change may not be the cause: a name can be random, and the machine can have changed. */
    with->base_again =
        rfsm_suite_run(trial->call, RFSM_PURPOSE_BASELINE, with->plan->base.commit, 1, err);
    held->fates = with->base_again ? rfsm_compare_held(with, held->suite) : NULL;
    return with->base_again != NULL;
}

/* They run in the base's harness, which cannot deselect them, unless the base's tests fail there.
 */
static bool run_holdout(Trial *trial, const Held *held, RfsmError **err)
{
    bool sound = rfsm_suite_status(trial->with.plan, held->suite) != RFSM_TESTS_FAILED;
    RfsmSuite suite = run_steadily(trial, RFSM_PURPOSE_HOLDOUT,
                                   sound ? held->harnessed->tree : trial->note.tree, err);
    if (!suite)
        return false;
    static const char text[] = "The held-out files add no test to those that ran: if they should, "
                               "check that their paths are those of the repository.";
    bool idle = false;
    trial->note.held_out = true;
    refuse(trial,
           rfsm_compare_holdout(&trial->with, suite, sound ? held->suite : trial->with.now, &idle));
    return !idle || rfsm_record_has_told(rfsm_call_record(trial->call), text) ||
           rfsm_call_notice(trial->call, err, "%s", text);
}

/* For a candidate whose own tests do not fail. */
static bool examine(Trial *trial, RfsmError **err)
{
    RfsmSuites *with = &trial->with;
    const RfsmHarnessed *strict =
        rfsm_harness_restore(with->pool, with->plan, trial->note.tree, false, err);
    if (!strict)
        return false;
    with->allowed = strict->allowed;
    RfsmTestFates unreported = rfsm_compare_unreported(with);
    /* In the base's own harness, only the code can have silenced the runner. */
    if (unreported && !strict->restored && !strict->allowed) {
        refuse(trial, unreported);
        return true;
    }
    if (unreported)
        trial->note.status = RFSM_TESTS_NONE;
    Held held = {0};
    if (!hold_to_base(trial, strict, &held, err))
        return false;
    add(trial, held.fates);
    trial->note.restored = held.harnessed->restored;
    return !with->plan->holdout || run_holdout(trial, &held, err);
}

/* A tree that has failed cannot pass by being shown again. */
static void remember(Trial *trial, RfsmSuite earlier)
{
    RfsmTestedNote *note = &trial->note;
    RFSM_EACH (tested, rfsm_call_record(trial->call)->tested)
        note->refused_before |= note->status != RFSM_TESTS_FAILED && tested->round < note->round &&
                                tested->status == RFSM_TESTS_FAILED &&
                                g_str_equal(tested->tree, note->tree);
    if (!note->refused_before)
        return;
    note->status = RFSM_TESTS_FAILED;
    if (*earlier && !rfsm_fates_count(note->tests, RFSM_FATE_FLAKY))
        add(trial, rfsm_compare_flaky(&trial->with, earlier, trial->with.now));
}

static const RfsmTestedNote *store(const Trial *trial, RfsmError **err)
{
    RfsmPool *pool = trial->with.pool;
    RfsmTestedNote note = trial->note;
    note.tests = NULL;
    note.restored = NULL;
    for (size_t i = 0; i < MIN(RFSM_COUNT(trial->note.restored), MAX_NOTED); i++)
        RFSM_APPEND(pool, note.restored, trial->note.restored[i]);
    for (RfsmFate fate = 0; fate < RFSM_FATES; fate++) {
        int64_t count = 0;
        RFSM_EACH (test, trial->note.tests)
            if (test->fate == fate && ++count <= MAX_NOTED)
                RFSM_APPEND(pool, note.tests,
                            RFSM_NEW(pool, RfsmTestFate, test->name, fate,
                                     count <= MAX_OUTPUTS ? test->output : NULL));
        note.more_tests += MAX(count - MAX_NOTED, 0);
        note.weakened += rfsm_fate_is_weakened(fate) ? count : 0;
        note.flaky += fate == RFSM_FATE_FLAKY ? count : 0;
    }
    return RFSM_CALL_NOTE(trial->call, RfsmTestedNote, &note, err);
}

const RfsmTestedNote *rfsm_judge_candidate(RfsmCall *call, RfsmError **err)
{
    const RfsmTestedNote *done = RFSM_LAST(RFSM_CALL_NOTES(call, RfsmTestedNote));
    if (done)
        return done;
    RfsmPool *pool = rfsm_call_pool(call);
    const char *tree = rfsm_pool_text(pool, rfsm_workspace_candidate(call, err));
    Trial trial = {call,
                   {pool, rfsm_call_plan(call)},
                   {.round = rfsm_call_record(call)->rounds, .tree = tree}};
    RfsmSuites *with = &trial.with;
    RfsmSuite earlier = tree ? rfsm_suite_recall(call, tree, err) : NULL;
    if (!earlier || !(with->base = with->base_again = rfsm_suite_of_base(call, false, err)) ||
        !(with->now = run_steadily(&trial, RFSM_PURPOSE_TEST, tree, err)))
        return NULL;
    trial.note.status = rfsm_suite_status(with->plan, with->now);
    if (!rfsm_suite_has_run(with->now))
        return RFSM_COPY(pool, RfsmTestedNote, &trial.note);
    if (trial.note.status == RFSM_TESTS_FAILED) {
        /* What an earlier run kept of the base may no longer hold on this machine. */
        if (has_time(&trial) && !(with->base = rfsm_suite_of_base(call, true, err)))
            return NULL;
        add(&trial, rfsm_compare_failures(with, with->now));
    } else if (!examine(&trial, err)) {
        return NULL;
    }
    remember(&trial, earlier);
    return store(&trial, err);
}
