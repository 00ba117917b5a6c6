#include "states/commands/tally.h"

#include <string.h>

#include "engine/base/text.h"

enum { OUTPUT_BYTES = 3000, MAX_OUTPUTS = 1000 };

/* A command that goes on after its runner, or whose runner stops at the first failure. */
static const char hides_more[] =
    "(?:test|jest|mocha|bats|phpunit|check)\\b(?![/.-])[^;&|\\n]*+(?:&&|;|\\n|\\|\\|)|"
    "\\bcargo\\b(?!.*--no-fail-fast).*\\btest\\b|-failfast";

static bool ends_in(const char *name, const char *words)
{
    if (!name || !*words || !g_str_has_suffix(name, words))
        return false;
    const char *start = name + strlen(name) - strlen(words);
    return start == name || strchr(":./", start[-1]) ||
           (start - name >= 2 && strncmp(start - 2, "> ", 2) == 0);
}

bool rfsm_tally_names(const char *words, const RfsmTestCase *test)
{
    return ends_in(test->name, words) || ends_in(test->family, words);
}

bool rfsm_tally_is_failure(const RfsmPlan *plan, const RfsmTestCase *test)
{
    if (test->result != RFSM_TEST_FAILED)
        return false;
    RFSM_EACH (words, plan->known_failures)
        if (rfsm_tally_names(words, test))
            return false;
    return true;
}

static const char *mask_name(RfsmPool *pool, const char *name)
{
    return name ? rfsm_pool_text(pool, rfsm_secrets_mask_name(name)) : NULL;
}

static const char *mask_output(RfsmPool *pool, RfsmSecretValues *copied, const char *output)
{
    g_autofree char *masked = output ? rfsm_secrets_mask_copied(copied, output, -1) : NULL;
    return masked ? rfsm_pool_text(pool, rfsm_text_excerpt(masked, -1, OUTPUT_BYTES)) : NULL;
}

void rfsm_tally_add(RfsmPool *pool, RfsmCommandNote *note, const RfsmPlan *plan,
                    const RfsmTestReport *report, RfsmSecretValues *copied)
{
    RfsmTally tally = {.problem = mask_output(pool, copied, report->problem)};
    RfsmTestReport masked = {.problem = tally.problem};
    RFSM_EACH (given, report->cases) {
        RfsmTestCase *test = RFSM_COPY(pool, RfsmTestCase, given);
        test->name = mask_name(pool, given->name);
        test->family = mask_name(pool, given->family);
        bool failure = rfsm_tally_is_failure(plan, test);
        tally.passed += test->result == RFSM_TEST_PASSED;
        tally.skipped += test->result == RFSM_TEST_SKIPPED;
        tally.known += test->result == RFSM_TEST_FAILED && !failure;
        tally.failed += failure;
        test->output = mask_output(pool, copied, tally.failed > MAX_OUTPUTS ? NULL : given->output);
        RFSM_APPEND(pool, masked.cases, test);
    }
    /* A runner exits with a failure for a known one too; a signal or a deadline is another matter.
     */
    bool excused = tally.known && note->exit > 0 && note->exit < 124;
    if (excused && !tally.failed && !tally.problem &&
        g_regex_match_simple(hides_more, note->run, 0, 0))
        tally.problem = "a known failure may hide others: give the runner a command of its own, in "
                        "which it goes on after a failure";
    note->ok = (note->ok || excused) && !tally.failed && !tally.problem;
    note->tests = RFSM_COPY(pool, RfsmTally, &tally);
    note->report = RFSM_COPY(pool, RfsmTestReport, &masked);
}

/* `ok`, unless the rest of the note speaks against it. */
static bool has_passed(const RfsmPlan *plan, const RfsmCommandNote *note)
{
    RfsmTally tally = note->tests ? *note->tests : (RfsmTally){0};
    return note->ok && !note->timed_out && !tally.failed && !tally.problem &&
           (tally.known ? RFSM_COUNT(plan->known_failures) > 0 : note->exit == 0);
}

RfsmTestStatus rfsm_tally_status(const RfsmPlan *plan, const RfsmCommandNote *const *notes)
{
    bool passed = false, reported = false, tested = false;
    RFSM_EACH (command, plan->tests) {
        const RfsmCommandNote *note = *notes++;
        bool ok = note && has_passed(plan, note);
        if (!note || (!ok && command->required))
            return RFSM_TESTS_FAILED;
        passed |= ok;
        reported |= ok && note->tests;
        tested |= ok && note->tests && note->tests->passed;
    }
    return (reported ? tested : passed) ? RFSM_TESTS_PASSED : RFSM_TESTS_NONE;
}
