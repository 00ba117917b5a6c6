#include "states/testing/judge.h"

#include "engine/base/glob.h"
#include "states/plan/holdout.h"
#include "states/testing/compare.h"
#include "states/workspace/workspace.h"

/* Of each fate, so many tests are noted, and so many with their output. */
enum { MAX_NOTED = 500, MAX_OUTPUTS = 20 };

typedef struct Trial {
    RfsmCall *call;
    RfsmSuites with;
    GHashTable *reporting; /* the files in which the base has tests */
    RfsmTestedNote note;   /* its `tests` are all, until it is stored */
} Trial;

#define HELD_UP "No agent was called yet, as the writer may be unable to mend this."

/* Only the user can tell whether the order is about it, so the run waits, once. */
static bool hold_up(RfsmCall *call, RfsmSuite suite, RfsmError **err)
{
    RFSM_EACH (outcome, rfsm_record_has_told(rfsm_call_record(call), HELD_UP) ? NULL : suite) {
        const RfsmCommandNote *note = outcome->note;
        bool hidden = note && RFSM_OR(note->hidden, false);
        if (!note || !rfsm_record_is_failure(note) || !(hidden || note->service))
            continue;
        return rfsm_call_notice(call, err, HELD_UP) &&
               rfsm_fail(err, RFSM_ERROR_UNAVAILABLE,
                         "a run keeps the settings that it was sealed with, so after a change, "
                         "stop this one and start another. If the tests can do without it, or the "
                         "order is to mend this, resume",
                         "the tests fail on the base, and %s", hidden ? note->hint : note->service);
    }
    return true;
}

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
        if (rfsm_outcome_is_unstarted(outcome))
            *ok = false;
    return suite && (!*ok || hold_up(call, suite, err));
}

static void add(Trial *trial, RfsmTestFates fates)
{
    RFSM_EXTEND(trial->with.pool, trial->note.tests, fates);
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

/* The base's tests on the candidate's code. */
typedef struct Held {
    RfsmLatitude latitude;
    const RfsmHarnessed *harnessed;
    RfsmSuite suite;
    RfsmTestFates fates;
} Held;

static const RfsmHarnessed *restore(const Trial *trial, RfsmTexts allowed, RfsmLatitude latitude,
                                    RfsmError **err)
{
    const RfsmHarnessing how = {trial->note.tree, allowed, trial->reporting, latitude};
    return rfsm_harness_restore(trial->with.pool, trial->with.plan, &how, err);
}

static bool run_held(Trial *trial, const RfsmHarnessed *harnessed, Held *held, RfsmError **err)
{
    if (!held->suite || !g_str_equal(harnessed->tree, held->harnessed->tree))
        held->suite = harnessed->restored
                          ? run_steadily(trial, RFSM_PURPOSE_HELD, harnessed->tree, err)
                          : trial->with.now;
    held->harnessed = harnessed;
    held->fates = held->suite ? rfsm_compare_held(&trial->with, harnessed, held->suite) : NULL;
    return held->suite != NULL;
}

/* What another run must keep, if that in the base's own harness leaves the matter open. Tests that
 * did not start may need the candidate's build files, and so may a check beside tests that all
 * pass. And if code has been put back, the tests that pass say nothing, nor do those that were red
 * with it. */
static RfsmLatitude latitude_needed(const Trial *trial, const Held *held)
{
    bool doubtful = held->harnessed->doubtful;
    RfsmLatitude needed = doubtful ? RFSM_KEEP_DOUBTFUL : RFSM_KEEP_CODE;
    RFSM_EACH (test, held->fates) {
        if (test->fate == RFSM_FATE_OLD_MISSING ||
            rfsm_compare_is_vouched(&trial->with, held->suite, test->name))
            needed = RFSM_KEEP_BUILD;
        else if (rfsm_fate_is_weakened(test->fate) &&
                 !(doubtful && rfsm_compare_was_red(&trial->with, test->name)))
            return RFSM_KEEP_CODE;
    }
    return needed;
}

static bool hold_to_base(Trial *trial, const RfsmHarnessed *strict, Held *held, RfsmError **err)
{
    RfsmSuites *with = &trial->with;
    if (!run_held(trial, strict, held, err))
        return false;
    held->latitude = latitude_needed(trial, held);
    if (held->latitude != RFSM_KEEP_CODE) {
        const RfsmHarnessed *loose = restore(trial, with->plan->changes_tests, held->latitude, err);
        if (!loose || !run_held(trial, loose, held, err))
            return false;
    }
    if (!rfsm_fates_count(held->fates, RFSM_FATE_OLD_MISSING) &&
        !rfsm_fates_count(held->fates, RFSM_FATE_OLD_SKIPPED))
        return true;
    /* The change may not be the cause: a name can be random, and the machine can have changed. */
    with->base_again =
        rfsm_suite_run(trial->call, RFSM_PURPOSE_BASELINE, with->plan->base.commit, 1, err);
    return with->base_again && run_held(trial, held->harnessed, held, err);
}

/* Whether the held-out files have a new test file among them, and not only data or new versions. */
static bool bring_tests(const RfsmPlan *plan, RfsmHeldOutFiles files)
{
    g_autoptr(RfsmStore) store = rfsm_store_of_plan(plan, NULL);
    RFSM_EACH (file, store ? files : NULL) {
        g_autofree char *name = g_path_get_basename(file->path);
        g_autofree char *old = rfsm_store_read(store, plan->base.commit, file->path,
                                               RFSM_HOLDOUT_MAX_BYTES, NULL, NULL);
        if (!old && rfsm_glob_match_list(plan->test_files, name))
            return true;
    }
    return false;
}

/* They run in the base's harness, which cannot deselect them, whatever the order allows. Where the
 * base's own failures there would hide theirs, it is the nearest that passes. */
static bool run_holdout(Trial *trial, const Held *held, RfsmError **err)
{
    const RfsmSuites *with = &trial->with;
    Held pure = *held;
    RfsmHeldOutFiles files = rfsm_holdout_read(with->pool, with->plan->holdout, err);
    const RfsmHarnessed *harnessed = files ? restore(trial, NULL, held->latitude, err) : NULL;
    if (!harnessed || !run_held(trial, harnessed, &pure, err))
        return false;
    if (!rfsm_compare_is_legible(with, pure.suite))
        pure = *held;
    bool legible = rfsm_compare_is_legible(with, pure.suite), idle = false;
    RfsmSuite suite = run_steadily(trial, RFSM_PURPOSE_HOLDOUT,
                                   legible ? pure.harnessed->tree : trial->note.tree, err);
    if (!suite)
        return false;
    GHashTable *paths = rfsm_pool_index(with->pool);
    RFSM_EACH (file, files)
        g_hash_table_add(paths, (void *)file->path);
    RfsmTestFates fates =
        rfsm_compare_holdout(with, suite, legible ? pure.suite : with->now, paths, &idle);
    add(trial, fates);
    if (rfsm_fates_count(fates, RFSM_FATE_HELD_OUT))
        trial->note.status = RFSM_TESTS_FAILED;
    return !idle || !bring_tests(with->plan, files) ||
           rfsm_fail(err, RFSM_ERROR_INVALID,
                     "check that their paths are those of the repository, from its root, and that "
                     "the test command finds new files",
                     "none of the held-out tests has run");
}

/* For a candidate whose own tests do not fail. */
static bool examine(Trial *trial, RfsmError **err)
{
    const RfsmSuites *with = &trial->with;
    RFSM_EACH (outcome, with->base)
        RFSM_EACH (test, rfsm_outcome_cases(outcome))
            g_hash_table_add(trial->reporting, (void *)rfsm_or(test->file, ""));
    const RfsmHarnessed *strict = restore(trial, with->plan->changes_tests, RFSM_KEEP_CODE, err);
    if (!strict)
        return false;
    RfsmTestFates unreported = rfsm_compare_unreported(with);
    /* In the base's own harness, only the code can have silenced the runner. */
    if (unreported && !strict->restored && !strict->allowed) {
        add(trial, unreported);
        trial->note.status = RFSM_TESTS_FAILED;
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
                   rfsm_pool_index(pool),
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
