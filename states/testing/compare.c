#include "states/testing/compare.h"

#include <string.h>

#include "engine/base/glob.h"
#include "engine/base/text.h"
#include "states/commands/tally.h"

enum { OUTPUT_BYTES = 3000 };

/* The base's tests alone cover less of the new code, which is no fault of theirs. */
static const char coverage_short[] =
    "Required test coverage of .* not reached|Coverage failure: total|Coverage for .* does not "
    "meet|"
    "coverage threshold .* not met|Coverage checks have not been met";

#define EACH_REQUIRED(i, with)                                                                     \
    for (size_t(i) = 0; (with)->plan->tests[i]; (i)++)                                             \
        if ((with)->plan->tests[i]->required)

static void add(const RfsmSuites *with, RfsmTestFates *fates, const char *name, RfsmFate fate,
                const char *output)
{
    RFSM_APPEND(with->pool, *fates, RFSM_NEW(with->pool, RfsmTestFate, name, fate, output));
}

static const char *output_of(const RfsmSuites *with, const RfsmOutcome *outcome)
{
    return rfsm_pool_text(with->pool, rfsm_text_excerpt(outcome->note->output, -1, OUTPUT_BYTES));
}

RfsmTestFates rfsm_compare_failures(const RfsmSuites *with, RfsmSuite suite)
{
    RfsmTestFates fates = NULL;
    EACH_REQUIRED (i, with)
        RFSM_EACH (test, rfsm_outcome_cases(suite[i]))
            if (rfsm_tally_is_failure(with->plan, test))
                add(with, &fates, test->name,
                    rfsm_outcome_has(with->base[i], test->name, RFSM_TEST_FAILED)
                        ? RFSM_FATE_RED_ALREADY
                        : RFSM_FATE_FAILS,
                    test->output);
    return fates;
}

bool rfsm_compare_was_red(const RfsmSuites *with, const char *name)
{
    EACH_REQUIRED (i, with)
        if (rfsm_outcome_has(with->base[i], name, RFSM_TEST_FAILED) ||
            (!with->base[i]->ok && g_str_equal(with->plan->tests[i]->name, name)))
            return true;
    return false;
}

bool rfsm_compare_is_vouched(const RfsmSuites *with, RfsmSuite suite, const char *name)
{
    EACH_REQUIRED (i, with) {
        const RfsmTally *tally = suite[i]->note->tests;
        if (g_str_equal(with->plan->tests[i]->name, name))
            return tally && tally->passed && !tally->failed && !tally->problem;
    }
    return false;
}

RfsmTestFates rfsm_compare_flaky(const RfsmSuites *with, RfsmSuite first, RfsmSuite second)
{
    RfsmTestFates fates = NULL;
    EACH_REQUIRED (i, with) {
        const RfsmTestFate *last = RFSM_LAST(fates);
        RFSM_EACH (test, rfsm_outcome_cases(first[i]))
            if (test->result == RFSM_TEST_FAILED &&
                rfsm_outcome_has(second[i], test->name, RFSM_TEST_PASSED))
                add(with, &fates, test->name, RFSM_FATE_FLAKY, NULL);
        if (!first[i]->ok && second[i]->ok && RFSM_LAST(fates) == last)
            add(with, &fates, with->plan->tests[i]->name, RFSM_FATE_FLAKY, NULL);
    }
    return fates;
}

RfsmTestFates rfsm_compare_unreported(const RfsmSuites *with)
{
    RfsmTestFates fates = NULL;
    EACH_REQUIRED (i, with)
        if (!with->now[i]->report && rfsm_outcome_names_tests(with->base[i]))
            add(with, &fates, with->plan->tests[i]->name, RFSM_FATE_UNREPORTED,
                output_of(with, with->now[i]));
    return fates;
}

/* Whether a candidate must make this test of the base pass. One whose name or presence changes from
 * run to run cannot be asked for. */
static bool is_due(const RfsmSuites *with, const RfsmTestCase *test, const RfsmOutcome *again)
{
    const RfsmTestCase *twin = rfsm_outcome_find(again, test->name);
    return !test->whole &&
           (test->result == RFSM_TEST_PASSED || rfsm_tally_is_failure(with->plan, test)) &&
           (twin ? twin->result != RFSM_TEST_SKIPPED : !again->ok);
}

/* One command's run of the base's tests on a candidate's code. */
typedef struct Run {
    const RfsmSuites *with;
    const RfsmHarnessed *harnessed;
    const RfsmOutcome *base, *again, *held, *now;
    GHashTable *spares; /* by likeness, how many pass under names that the base has not */
} Run;

/* The last word of its name, without parameters. */
static const char *leaf_of(const RfsmTestCase *test)
{
    return rfsm_test_last_word(rfsm_or(test->family, test->name));
}

/* A number in a name may come from the code, as a version does. A source file that moves takes its
 * tests to new names. */
static char *likeness_of(const Run *run, const RfsmTestCase *test)
{
    const char *whole = run->harnessed->moved ? leaf_of(test) : test->name;
    char *name = RFSM_ZEROS(run->with->pool, char, strlen(whole) + 1), *end = name;
    for (const char *at = whole; *at; at++)
        if (!g_ascii_isdigit(*at))
            *end++ = *at;
    return name;
}

/* Adds `more` to the spares that are like `test`, and gives how many there are then. */
static int count_spares(const Run *run, const RfsmTestCase *test, int more)
{
    return rfsm_index_count(run->spares, likeness_of(run, test), more);
}

/* Whether the test lay in a file that the order lets change. Not every runner names the file. */
static bool is_allowed(const Run *run, const RfsmTestCase *test)
{
    const RfsmPlan *plan = run->with->plan;
    if (!run->harnessed->allowed || !run->held->ok ||
        rfsm_outcome_has(run->now, test->name, RFSM_TEST_PASSED))
        return false;
    if (test->file)
        return rfsm_glob_match_list(plan->changes_tests, test->file);
    RFSM_EACH (text, run->harnessed->allowed)
        if (strstr(text, leaf_of(test)))
            return true;
    return false;
}

/* RFSM_FATES if there is nothing to say of it. */
static RfsmFate fate_of(const Run *run, const RfsmTestCase *old, const RfsmTestCase *test)
{
    const RfsmTestCase *own = rfsm_outcome_find(run->now, old->name);
    if (test && test->result == RFSM_TEST_PASSED)
        return !own                               ? RFSM_FATE_REMOVED
               : own->result == RFSM_TEST_SKIPPED ? RFSM_FATE_SKIPPED
                                                  : RFSM_FATES;
    if (test && test->result == RFSM_TEST_FAILED)
        return RFSM_FATE_OLD_FAILS;
    if (!test && old->result == RFSM_TEST_PASSED && count_spares(run, old, -1) >= 0)
        return RFSM_FATE_REMOVED;
    return is_allowed(run, old) ? RFSM_FATE_ALLOWED
           : test               ? RFSM_FATE_OLD_SKIPPED
                                : RFSM_FATE_OLD_MISSING;
}

/* Gives whether any test is weakened. */
static bool compare_tests(const Run *run, RfsmTestFates *fates)
{
    const RfsmSuites *with = run->with;
    GHashTable *unloaded = rfsm_pool_index(with->pool);
    RFSM_EACH (test, rfsm_outcome_cases(run->held))
        if (test->result == RFSM_TEST_PASSED && !rfsm_outcome_find(run->base, test->name))
            count_spares(run, test, 1);
    bool weakened = false;
    RFSM_EACH (old, rfsm_outcome_cases(run->base)) {
        const RfsmTestCase *test = rfsm_outcome_find(run->held, old->name);
        if (old->whole && old->file)
            g_hash_table_add(unloaded, (void *)old->file);
        RfsmFate fate = is_due(with, old, run->again) ? fate_of(run, old, test) : RFSM_FATES;
        if (fate == RFSM_FATES)
            continue;
        bool explains = fate == RFSM_FATE_OLD_MISSING && !weakened && !run->held->ok;
        add(with, fates, old->name, fate,
            explains ? output_of(with, run->held)
            : test   ? test->output
                     : NULL);
        weakened |= rfsm_fate_is_weakened(fate);
    }
    /* The base's code may have kept these from loading. */
    RFSM_EACH (test, rfsm_outcome_cases(run->held)) {
        const RfsmTestCase *old = rfsm_outcome_find(run->base, test->name);
        bool skipped = !old && test->result == RFSM_TEST_SKIPPED &&
                       g_hash_table_contains(unloaded, rfsm_or(test->file, ""));
        if (skipped || (!test->whole && rfsm_tally_is_failure(with->plan, test) &&
                        !(old && is_due(with, old, run->again)))) {
            add(with, fates, test->name, skipped ? RFSM_FATE_OLD_SKIPPED : RFSM_FATE_OLD_FAILS,
                test->output);
            weakened = true;
        }
    }
    return weakened;
}

/* Whether the command fails for no fault of the base's tests: there are none, or they all pass. */
static bool is_excused(const RfsmOutcome *base, const RfsmOutcome *held)
{
    const RfsmTally *tally = held->note->tests;
    if (!tally || tally->problem || tally->failed)
        return false;
    return (base->report && !RFSM_COUNT(base->report->cases)) ||
           g_regex_match_simple(coverage_short, held->note->output, 0, 0);
}

RfsmTestFates rfsm_compare_held(const RfsmSuites *with, const RfsmHarnessed *harnessed,
                                RfsmSuite held)
{
    RfsmTestFates fates = NULL;
    EACH_REQUIRED (i, with) {
        const Run run = {with,
                         harnessed,
                         with->base[i],
                         with->base_again[i],
                         held[i],
                         with->now[i],
                         rfsm_pool_index(with->pool)};
        if (!compare_tests(&run, &fates) && !held[i]->ok && !is_excused(with->base[i], held[i]))
            add(with, &fates, with->plan->tests[i]->name, RFSM_FATE_OLD_FAILS,
                output_of(with, held[i]));
    }
    return fates;
}

bool rfsm_compare_is_legible(const RfsmSuites *with, RfsmSuite suite)
{
    EACH_REQUIRED (i, with) {
        const RfsmTestReport *report = suite[i]->report;
        if (!suite[i]->ok && (!report || report->problem))
            return false;
        RFSM_EACH (test, rfsm_outcome_cases(suite[i]))
            if (rfsm_tally_is_failure(with->plan, test) && (test->whole || !test->file))
                return false;
    }
    return true;
}

/* Parameters would give away a test's inputs and its answer. */
static void add_hidden(const RfsmSuites *with, RfsmTestFates *fates, const RfsmTestCase *test,
                       GHashTable *told)
{
    const char *name = rfsm_or(test->family, test->name);
    bool failed = test->result == RFSM_TEST_FAILED;
    if (g_hash_table_add(told, rfsm_pool_printf(with->pool, "%d%s", failed, name)))
        add(with, fates, name, failed ? RFSM_FATE_HELD_OUT : RFSM_FATE_HELD_OUT_SKIPPED, NULL);
}

RfsmTestFates rfsm_compare_holdout(const RfsmSuites *with, RfsmSuite holdout, RfsmSuite without,
                                   GHashTable *paths, bool *idle)
{
    RfsmTestFates fates = NULL;
    GHashTable *told = rfsm_pool_index(with->pool);
    bool reported = false, added = false;
    EACH_REQUIRED (i, with) {
        const RfsmOutcome *outcome = holdout[i];
        bool complete = outcome->report && !outcome->report->problem, explained = false;
        reported |= outcome->report != NULL;
        RFSM_EACH (test, rfsm_outcome_cases(outcome)) {
            bool own = g_hash_table_contains(paths, rfsm_or(test->file, ""));
            added |= own || !rfsm_outcome_find(without[i], test->name);
            explained |= test->result == RFSM_TEST_FAILED && complete;
            if (test->result != RFSM_TEST_PASSED &&
                (own || !rfsm_outcome_has(without[i], test->name, test->result)))
                add_hidden(with, &fates, test, told);
        }
        if ((!outcome->ok && !explained) || (without[i]->report && !outcome->report))
            add(with, &fates, with->plan->tests[i]->name, RFSM_FATE_HELD_OUT, NULL);
    }
    *idle = reported && !added && !fates;
    return fates;
}
