#include "states/testing/suite.h"

#include "engine/base/file.h"
#include "states/commands/executor.h"
#include "states/commands/tally.h"
#include "states/warm/conditions.h"
#include "states/workspace/commands.h"
#include "states/workspace/workspace.h"

enum { MAX_RESULT_BYTES = 256 << 20, MAX_NAMED = 100 };

static const RfsmField RFSM_TABLE(RfsmOutcome)[] = {
    RFSM_KEY(RfsmOutcome, ok, BOOL, NULL),
    RFSM_NULLABLE(RfsmOutcome, report, OBJECT(RfsmTestReport), NULL),
    {0},
};

/* The last base whose tests passed under one plan's conditions. */
typedef struct Kept {
    const char *commit;
    RfsmSuite suite;
} Kept;

static const RfsmField RFSM_TABLE(Kept)[] = {
    RFSM_KEY(Kept, commit, TEXT, NULL),
    RFSM_KEY(Kept, suite, LIST(RfsmOutcome), NULL),
    {0},
};

static void add_outcome(RfsmPool *pool, RfsmSuite *suite, RfsmOutcome outcome)
{
    outcome.by_name = rfsm_pool_index(pool);
    RFSM_EACH (test, rfsm_outcome_cases(&outcome))
        g_hash_table_insert(outcome.by_name, (void *)test->name, (void *)test);
    RFSM_APPEND(pool, *suite, RFSM_COPY(pool, RfsmOutcome, &outcome));
}

static RfsmSuite suite_of(RfsmPool *pool, RfsmCommandNotes notes, RfsmError **err)
{
    RfsmSuite suite = RFSM_EMPTY;
    RFSM_EACH (note, notes) {
        RfsmOutcome outcome = {note->ok, .note = note};
        if (note->results && !(outcome.report = RFSM_LOAD(pool, RfsmTestReport, note->results,
                                                          MAX_RESULT_BYTES, err)))
            return NULL;
        add_outcome(pool, &suite, outcome);
    }
    return suite;
}

static RfsmSeries series_of(RfsmCall *call, RfsmPurpose purpose, const char *tree, int attempt)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    return (RfsmSeries){call, purpose, plan->tests, tree,
                        .first = attempt * (int)RFSM_COUNT(plan->tests)};
}

RfsmSuite rfsm_suite_run(RfsmCall *call, RfsmPurpose purpose, const char *tree, int attempt,
                         RfsmError **err)
{
    RfsmSeries series = series_of(call, purpose, tree, attempt);
    RfsmCommandNotes notes = rfsm_commands_once(&series, err);
    if (!notes)
        return NULL;
    const RfsmCommandNote *obstacle = NULL;
    RFSM_EACH (note, *notes ? NULL : RFSM_CALL_NOTES(call, RfsmCommandNote))
        if (note->purpose == RFSM_PURPOSE_SETUP && rfsm_record_is_failure(note))
            obstacle = note;
    RFSM_EACH (command, obstacle ? series.commands : NULL)
        RFSM_APPEND(rfsm_call_pool(call), notes, obstacle);
    return suite_of(rfsm_call_pool(call), notes, err);
}

RfsmSuite rfsm_suite_recall(RfsmCall *call, const char *tree, RfsmError **err)
{
    size_t count = RFSM_COUNT(rfsm_call_plan(call)->tests);
    const RfsmCommandNote **notes =
        RFSM_ZEROS(rfsm_call_pool(call), const RfsmCommandNote *, count + 1);
    RFSM_EACH (note, rfsm_call_record(call)->commands)
        if ((note->purpose == RFSM_PURPOSE_TEST || note->purpose == RFSM_PURPOSE_CITED) &&
            rfsm_same(note->tree, tree))
            notes[(size_t)note->index % MAX(count, 1)] = rfsm_series_is_whole(note) ? note : NULL;
    return suite_of(rfsm_call_pool(call), RFSM_COUNT(notes) == count ? notes : NULL, err);
}

static char *kept_path(const RfsmPlan *plan)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    g_autofree char *folder = rfsm_cache_folder(plan);
    return g_strdup_printf("%s/passed/%s", folder, rfsm_conditions_of_tests(pool, plan));
}

static RfsmSuite load_kept(RfsmPool *pool, const RfsmPlan *plan, const char *path)
{
    const Kept *kept = RFSM_LOAD(pool, Kept, path, MAX_RESULT_BYTES, NULL);
    if (!kept || !g_str_equal(kept->commit, plan->base.commit) ||
        RFSM_COUNT(kept->suite) != RFSM_COUNT(plan->tests))
        return NULL;
    RfsmSuite suite = NULL;
    RFSM_EACH (outcome, kept->suite)
        add_outcome(pool, &suite, *outcome);
    return suite;
}

/* Ends in the line to paste. NULL if no test is named. g_free it. */
static char *advise(const RfsmPlan *plan, RfsmSuite suite)
{
    g_autoptr(cJSON) names = rfsm_json_from_strv(plan->known_failures);
    int count = 0;
    RFSM_EACH (outcome, suite)
        RFSM_EACH (test, outcome->note->required ? rfsm_outcome_cases(outcome) : NULL)
            if (rfsm_tally_is_failure(plan, test) && count++ < MAX_NAMED)
                rfsm_json_add_text(names, test->name);
    g_autofree char *list = rfsm_json_canonical(names);
    g_autofree char *more =
        count > MAX_NAMED ? g_strdup_printf("  # and %d more", count - MAX_NAMED) : NULL;
    return count ? g_strconcat("\nUnless the order is to mend them, put this in its front matter, "
                               "or in .rfsm/config.yaml:\nknown_failures: ",
                               list, more, NULL)
                 : NULL;
}

static bool tell_red(RfsmCall *call, RfsmSuite suite, RfsmError **err)
{
    RfsmCommandNotes notes = NULL;
    RFSM_EACH (outcome, suite) {
        if (rfsm_outcome_is_unstarted(outcome))
            return rfsm_series_tell(call, "The tests cannot start, so no agent was called",
                                    outcome->note, "", NULL, err);
        RFSM_APPEND(rfsm_call_pool(call), notes, outcome->note);
    }
    g_autofree char *advice = advise(rfsm_call_plan(call), suite);
    return rfsm_series_tell(call, "The tests are red on the base, before any change",
                            rfsm_series_failure(notes), RFSM_EXECUTOR_ADVICE, advice, err);
}

RfsmSuite rfsm_suite_of_base(RfsmCall *call, bool fresh, RfsmError **err)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    g_autofree char *path = kept_path(plan);
    RfsmSeries series = series_of(call, RFSM_PURPOSE_BASELINE, plan->base.commit, 0);
    bool known = rfsm_series_recall(&series) != NULL;
    RfsmSuite kept = known ? NULL : load_kept(rfsm_call_pool(call), plan, path);
    if (kept && !fresh && rfsm_workspace_is_built(call))
        return kept;
    RfsmSuite suite = rfsm_suite_run(call, series.purpose, series.tree, 0, err);
    if (!suite)
        return NULL;
    if (rfsm_suite_status(plan, suite) != RFSM_TESTS_FAILED) {
        if (!known) /* `rfsm clean` may be taking its folder away */
            RFSM_SAVE(path, Kept, (&(Kept){series.tree, suite}), NULL);
        return suite;
    }
    /* The machine has changed, and what set-up made may no longer suit it. */
    if (kept)
        rfsm_workspace_distrust(call);
    return rfsm_file_remove(path, err) && tell_red(call, suite, err) ? suite : NULL;
}

RfsmTestStatus rfsm_suite_status(const RfsmPlan *plan, RfsmSuite suite)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmCommandNotes notes = RFSM_EMPTY;
    RFSM_EACH (outcome, suite)
        RFSM_APPEND(pool, notes, outcome->note);
    return rfsm_suite_has_run(suite) ? rfsm_tally_status(plan, notes) : RFSM_TESTS_FAILED;
}

bool rfsm_suite_has_run(RfsmSuite suite)
{
    return !*suite || !suite[0]->note || suite[0]->note->purpose != RFSM_PURPOSE_SETUP;
}

RfsmTestCases rfsm_outcome_cases(const RfsmOutcome *outcome)
{
    return outcome->report ? outcome->report->cases : NULL;
}

const RfsmTestCase *rfsm_outcome_find(const RfsmOutcome *outcome, const char *name)
{
    return g_hash_table_lookup(outcome->by_name, name);
}

bool rfsm_outcome_has(const RfsmOutcome *outcome, const char *name, RfsmTestResult result)
{
    const RfsmTestCase *test = rfsm_outcome_find(outcome, name);
    return test && test->result == result;
}

bool rfsm_outcome_names_tests(const RfsmOutcome *outcome)
{
    RFSM_EACH (test, rfsm_outcome_cases(outcome))
        if (!test->whole)
            return true;
    return false;
}

bool rfsm_outcome_is_unstarted(const RfsmOutcome *outcome)
{
    const RfsmCommandNote *note = outcome->note;
    return note && rfsm_record_is_failure(note) && RFSM_OR(note->unstarted, false);
}
