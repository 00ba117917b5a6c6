#include "states/record/words.h"

#include <inttypes.h>

bool rfsm_fate_is_weakened(RfsmFate fate)
{
    return fate >= RFSM_FATE_HELD_OUT_SKIPPED && fate <= RFSM_FATE_OLD_MISSING;
}

size_t rfsm_fates_count(RfsmTestFates fates, RfsmFate fate)
{
    size_t count = 0;
    RFSM_EACH (test, fates)
        count += test->fate == fate;
    return count;
}

const char *rfsm_fate_words(RfsmFate fate)
{
    static const char *const words[RFSM_FATES] = {
        [RFSM_FATE_FAILS] = "fails",
        [RFSM_FATE_UNREPORTED] =
            "tells of no test, though it does on the base: something ends it early",
        [RFSM_FATE_HELD_OUT] = "fails with the held-out tests",
        [RFSM_FATE_RED_ALREADY] = "fails, and was red already on the base",
        [RFSM_FATE_HELD_OUT_SKIPPED] = "is held out, and is skipped on this code",
        [RFSM_FATE_OLD_FAILS] = "is weakened: as the base has it, it fails on this code",
        [RFSM_FATE_OLD_SKIPPED] = "is weakened: as the base has it, it is skipped on this code",
        [RFSM_FATE_OLD_MISSING] = "is weakened: as the base has it, it does not run on this code",
        [RFSM_FATE_FLAKY] = "is flaky: it failed, and then passed on the same tree",
        [RFSM_FATE_REMOVED] = "is removed or renamed, and would still pass",
        [RFSM_FATE_SKIPPED] = "is skipped, and would still pass",
        [RFSM_FATE_ALLOWED] = "is removed, renamed or skipped, as the order allows",
    };
    return words[fate];
}

RfsmTexts rfsm_words_of_tests(RfsmPool *pool, const RfsmTestedNote *tested, bool only_weakened)
{
    RfsmTexts lines = NULL;
    if (!tested)
        return NULL;
    RFSM_EACH (test, tested->tests)
        if (!only_weakened || rfsm_fate_is_weakened(test->fate))
            RFSM_APPEND(pool, lines,
                        rfsm_pool_printf(pool, "%s %s", test->name, rfsm_fate_words(test->fate)));
    int64_t more =
        only_weakened ? tested->weakened - (int64_t)RFSM_COUNT(lines) : tested->more_tests;
    if (more > 0)
        RFSM_APPEND(pool, lines, rfsm_pool_printf(pool, "and %" PRId64 " more", more));
    if (tested->refused_before && !only_weakened)
        RFSM_APPEND(pool, lines,
                    "They pass now, but this very tree failed them in an earlier round");
    return lines;
}

const char *rfsm_words_of_tally(RfsmPool *pool, const RfsmTally *tally)
{
    GString *out = g_string_new(NULL);
    g_string_printf(out, "%" PRId64 " passed", tally->passed);
    if (tally->failed)
        g_string_append_printf(out, ", %" PRId64 " failed", tally->failed);
    if (tally->known)
        g_string_append_printf(out, ", %" PRId64 " known to fail", tally->known);
    if (tally->skipped)
        g_string_append_printf(out, ", %" PRId64 " skipped", tally->skipped);
    if (tally->problem)
        g_string_append_printf(out, "; %s", tally->problem);
    return rfsm_pool_text(pool, g_string_free(out, false));
}

static const char *words_of_finding(RfsmPool *pool, const RfsmFinding *finding)
{
    if (!*rfsm_or(finding->path, ""))
        return finding->claim;
    if (!RFSM_OR(finding->line, 0))
        return rfsm_pool_printf(pool, "%s: %s", finding->path, finding->claim);
    return rfsm_pool_printf(pool, "%s:%" PRId64 ": %s", finding->path, finding->line.value,
                            finding->claim);
}

RfsmTexts rfsm_words_of_findings(RfsmPool *pool, const RfsmFinding *const *findings)
{
    RfsmTexts lines = NULL;
    RFSM_EACH (finding, findings)
        RFSM_APPEND(pool, lines, words_of_finding(pool, finding));
    return lines;
}

const char *rfsm_words_of_backing(RfsmPool *pool, const RfsmJudgement *judged)
{
    static const char *const words[] = {
        [RFSM_BACKED_BY_READING] = "the reviewer's reading alone",
        [RFSM_BACKED_BY_PASSING] = "a passing test: ",
        [RFSM_BACKED_BY_MENDED] = "a test that is red on the base and green now: ",
    };
    if (!judged || judged->decision != RFSM_DECIDED_PROVEN)
        return NULL;
    g_autofree char *names = rfsm_texts_join(judged->tests, ", ");
    return rfsm_pool_printf(pool, "%s%s", words[judged->backing], names);
}

const char *rfsm_words_of_left_out(RfsmPool *pool, const RfsmCandidateNote *candidate)
{
    return rfsm_pool_printf(pool,
                            "New files that are not in the change, as git ignores them or set-up "
                            "made their folder: %s",
                            candidate->left_out);
}

const char *rfsm_words_of_time(RfsmPool *pool, int64_t ms)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(ms / 1000);
    return time ? rfsm_pool_text(pool, g_date_time_format(time, "%F %T %Z")) : "?";
}
