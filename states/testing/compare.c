#include "states/testing/compare.h"

#include "engine/base/glob.h"
#include "engine/base/text.h"
#include "states/commands/tally.h"

enum { OUTPUT_BYTES = 3000 };

/* The base's tests alone cover less of the new code, which is no fault of theirs. */
static const char coverage_short[] =
    "Required test coverage of .* not reached|Coverage failure: total|coverage threshold .* not "
    "met|"
    "Coverage for .* does not meet|Coverage checks have not been met";

#define EACH_REQUIRED(i, with)                                                                     \
    for (size_t(i) = 0; (with)->plan->tests[i]; (i)++)                                             \
        if ((with)->plan->tests[i]->required)

static void add(const RfsmSuites *with, RfsmTestFates *fates, const char *name, RfsmFate fate,
                const char *output)
{
    RFSM_APPEND(with->pool, *fates, RFSM_NEW(with->pool, RfsmTestFate, name, fate, output));
}

static bool counts_as_failure(const RfsmSuites *with, const RfsmTestCase *test)
{
    return test->result == RFSM_TEST_FAILED && !rfsm_tally_is_known(with->plan, test);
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
            if (counts_as_failure(with, test))
                add(with, &fates, test->name,
                    rfsm_outcome_has(with->base[i], test->name, RFSM_TEST_FAILED)
                        ? RFSM_FATE_RED_ALREADY
                        : RFSM_FATE_FAILS,
                    test->output);
    return fates;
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
    return !test->whole && (test->result == RFSM_TEST_PASSED || counts_as_failure(with, test)) &&
           (twin ? twin->result != RFSM_TEST_SKIPPED : !again->ok);
}

/* By family, how many cases pass under a name that the base has not. A parameter may come from the
 * code, as a version does. */
static GHashTable *count_spares(RfsmPool *pool, const RfsmOutcome *base, const RfsmOutcome *held)
{
    GHashTable *spares = rfsm_pool_index(pool);
    RFSM_EACH (test, rfsm_outcome_cases(held))
        if (test->family && test->result == RFSM_TEST_PASSED &&
            !rfsm_outcome_find(base, test->name))
            g_hash_table_insert(
                spares, (void *)test->family,
                GINT_TO_POINTER(GPOINTER_TO_INT(g_hash_table_lookup(spares, test->family)) + 1));
    return spares;
}

static bool take_spare(GHashTable *spares, const RfsmTestCase *test)
{
    /* Nothing makes up for the very case that was red. */
    bool can = test->family && test->result == RFSM_TEST_PASSED;
    int left = can ? GPOINTER_TO_INT(g_hash_table_lookup(spares, test->family)) : 0;
    if (left)
        g_hash_table_insert(spares, (void *)test->family, GINT_TO_POINTER(left - 1));
    return left > 0;
}

/* Where the runner names no file, the order has allowed whatever the candidate's own run shows too.
 */
static bool is_allowed(const RfsmSuites *with, const RfsmTestCase *test, const RfsmOutcome *held,
                       const RfsmOutcome *now)
{
    if (!with->allowed || rfsm_outcome_has(now, test->name, RFSM_TEST_PASSED) || !held->ok)
        return false;
    return !test->file || rfsm_glob_match_list(with->plan->changes_tests, test->file);
}

/* Gives whether any test is weakened. */
static bool compare_tests(const RfsmSuites *with, size_t i, const RfsmOutcome *held,
                          RfsmTestFates *fates)
{
    GHashTable *spares = count_spares(with->pool, with->base[i], held);
    bool weakened = false;
    RFSM_EACH (old, rfsm_outcome_cases(with->base[i])) {
        const RfsmTestCase *test = rfsm_outcome_find(held, old->name);
        const RfsmTestCase *own = rfsm_outcome_find(with->now[i], old->name);
        if (!is_due(with, old, with->base_again[i]) || (!test && take_spare(spares, old)))
            continue;
        if (test && test->result == RFSM_TEST_PASSED) {
            if (!own || own->result == RFSM_TEST_SKIPPED)
                add(with, fates, old->name, own ? RFSM_FATE_SKIPPED : RFSM_FATE_REMOVED, NULL);
        } else if (test && test->result == RFSM_TEST_FAILED) {
            add(with, fates, old->name, RFSM_FATE_OLD_FAILS, test->output);
            weakened = true;
        } else if (is_allowed(with, old, held, with->now[i])) {
            add(with, fates, old->name, RFSM_FATE_ALLOWED, NULL);
        } else {
            add(with, fates, old->name, test ? RFSM_FATE_OLD_SKIPPED : RFSM_FATE_OLD_MISSING,
                test || weakened || held->ok ? NULL : output_of(with, held));
            weakened = true;
        }
    }
    /* The base's code may have kept these from loading. */
    RFSM_EACH (test, rfsm_outcome_cases(held)) {
        const RfsmTestCase *old = rfsm_outcome_find(with->base[i], test->name);
        if (!test->whole && counts_as_failure(with, test) &&
            !(old && is_due(with, old, with->base_again[i]))) {
            add(with, fates, test->name, RFSM_FATE_OLD_FAILS, test->output);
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

RfsmTestFates rfsm_compare_held(const RfsmSuites *with, RfsmSuite held)
{
    RfsmTestFates fates = NULL;
    EACH_REQUIRED (i, with)
        if (!compare_tests(with, i, held[i], &fates) && !held[i]->ok &&
            !is_excused(with->base[i], held[i]))
            add(with, &fates, with->plan->tests[i]->name, RFSM_FATE_OLD_FAILS,
                output_of(with, held[i]));
    return fates;
}

RfsmTestFates rfsm_compare_holdout(const RfsmSuites *with, RfsmSuite holdout, RfsmSuite without,
                                   bool *idle)
{
    RfsmTestFates fates = NULL;
    bool reported = false, added = false;
    EACH_REQUIRED (i, with) {
        const RfsmTestFate *last = RFSM_LAST(fates);
        reported |= holdout[i]->report != NULL;
        RFSM_EACH (test, rfsm_outcome_cases(holdout[i])) {
            added |= !rfsm_outcome_find(without[i], test->name);
            if (counts_as_failure(with, test) ||
                (test->result == RFSM_TEST_SKIPPED &&
                 !rfsm_outcome_has(without[i], test->name, test->result)))
                add(with, &fates, test->name, RFSM_FATE_HELD_OUT, NULL);
        }
        if (RFSM_LAST(fates) == last &&
            (!holdout[i]->ok || (without[i]->report && !holdout[i]->report)))
            add(with, &fates, with->plan->tests[i]->name, RFSM_FATE_HELD_OUT, NULL);
    }
    *idle = reported && !added && !fates;
    return fates;
}
