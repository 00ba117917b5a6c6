#pragma once
/* What notes say of tests and findings, in the words that prompts, questions and views share. Each
 * line lasts as long as `pool`, and holds outside text. */

#include "states/record/notes.h"

bool rfsm_fate_is_weakened(RfsmFate fate);
size_t rfsm_fates_count(RfsmTestFates fates, RfsmFate fate);

/* Follows a test's name: "is skipped, and would still pass". */
const char *rfsm_fate_words(RfsmFate fate);

/* A line for each test of the note, which may be NULL; or for each that is weakened. */
RfsmTexts rfsm_words_of_tests(RfsmPool *pool, const RfsmTestedNote *tested, bool only_weakened);

/* "12 passed, 1 failed". */
const char *rfsm_words_of_tally(RfsmPool *pool, const RfsmTally *tally);

/* A line for each, such as "src/a.c:12: it overflows". */
RfsmTexts rfsm_words_of_findings(RfsmPool *pool, const RfsmFinding *const *findings);

/* "a passing test: test_a". NULL unless the criterion is proven; `judged` may be NULL. */
const char *rfsm_words_of_backing(RfsmPool *pool, const RfsmJudgement *judged);

/* A time in milliseconds since 1970, on this machine's clock: "2030-01-31 09:00:00 CET". */
const char *rfsm_words_of_time(RfsmPool *pool, int64_t ms);

/* For a candidate that has `left_out`. */
const char *rfsm_words_of_left_out(RfsmPool *pool, const RfsmCandidateNote *candidate);
