#include "tools/ops/rerun.h"

#include "engine/base/asset.h"
#include "engine/base/text.h"
#include "engine/run/runner.h"
#include "states/actions/catalog.h"
#include "states/commands/executor.h"
#include "states/sandbox/role.h"
#include "states/workspace/scratch.h"
#include "states/workspace/workspace.h"
#include "tools/view/run.h"

enum { OUTPUT_BYTES = 2000 };

static char *read_asset(const char *path, void *user G_GNUC_UNUSED, RfsmError **err G_GNUC_UNUSED)
{
    return g_strdup(rfsm_asset_text(path));
}

static bool drive(RfsmRunner *runner, RfsmPlan plan, RfsmError **err)
{
    g_autoptr(RfsmWorkflow) workflow = rfsm_workflow_load(
        "tools/ops/data/rerun.yaml", &(RfsmFinder){.read = read_asset}, NULL, rfsm_catalog, err);
    if (!workflow)
        return false;
    plan.workflow = rfsm_workflow_sealed(workflow);
    g_autoptr(cJSON) json = RFSM_WRITE(RfsmPlan, &plan);
    g_autofree char *digest = rfsm_json_digest(json);
    const RfsmSealed sealed = {RFSM_EVENT_FORMAT, json, digest,
                               &(RfsmLabels){plan.project.root, "", ""}};
    return rfsm_runner_record(runner, RFSM_EVENT_SEALED, &sealed, err) &&
           rfsm_runner_drive(runner, err) &&
           rfsm_runner_answer(runner, (RfsmAnswered){.granted = true}, err) &&
           rfsm_runner_drive(runner, err);
}

static const char *explain(RfsmPool *pool, const RfsmRun *run)
{
    const RfsmRecord *record = run->record;
    RfsmTexts lines = rfsm_words_of_tests(pool, record->current.tested, false);
    const RfsmCommandNote *failure = NULL;
    RFSM_EACH (note, record->candidate ? record->current.commands : record->commands)
        if (rfsm_record_is_failure(note) && !rfsm_record_is_detour(record, note) &&
            (note->purpose != RFSM_PURPOSE_BASELINE || !record->candidate))
            failure = note;
    if (failure) {
        RFSM_APPEND(pool, lines, rfsm_pool_text(pool, rfsm_executor_describe(failure)));
        RFSM_APPEND(
            pool, lines,
            rfsm_pool_text(pool, g_strchomp(rfsm_text_excerpt(failure->output, -1, OUTPUT_BYTES))));
    }
    return RFSM_COUNT(lines) ? rfsm_pool_text(pool, rfsm_texts_join(lines, "\n"))
           : run->reason     ? rfsm_pool_printf(pool, "%s", run->reason_means)
                             : NULL;
}

static const RfsmRerun *conclude(RfsmPool *pool, const RfsmRun *run, RfsmError **err)
{
    const RfsmRecord *record = run->record;
    const char *details = explain(pool, run);
    /* What fails on the base too says more of this machine than of the commit. */
    bool red = false;
    RFSM_EACH (note, rfsm_same(run->tests, "failed") ? record->commands : NULL)
        red |= note->purpose == RFSM_PURPOSE_BASELINE && rfsm_record_is_failure(note);
    if (red)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_UNAVAILABLE,
                                   RFSM_COUNT(run->notices) ? *run->notices : NULL,
                                   "the tests fail here on the base too: %s", details));
    if (run->pending || run->error || rfsm_same(run->outcome, "blocked"))
        return RFSM_NULL(
            rfsm_fail(err, RFSM_ERROR_UNAVAILABLE,
                      rfsm_or(run->error ? run->error->hint : NULL, "`rfsm doctor` tries them too"),
                      "the tests cannot be run here: %s",
                      run->pending ? run->pending->message
                      : run->error ? run->error->message
                                   : details));
    const RfsmTestedNote *tested = record->current.tested;
    if (!g_str_equal(record->candidate->tree, record->plan->start))
        return RFSM_NEW(pool, RfsmRerun, RFSM_TESTS_FAILED,
                        .details = "a checkout of the commit gives another tree");
    return RFSM_NEW(pool, RfsmRerun, tested ? tested->status : RFSM_TESTS_FAILED,
                    tested ? tested->weakened : 0, details,
                    rfsm_words_of_tests(pool, tested, true));
}

const RfsmRerun *rfsm_rerun(RfsmPool *pool, const RfsmPlan *plan,
                            void (*progress)(const char *line, void *user), RfsmError **err)
{
    g_autoptr(RfsmPool) own = rfsm_pool_new();
    const char *folder =
        rfsm_preflight_check(plan, false, err) ? rfsm_scratch_folder(own, err) : NULL;
    g_autoptr(RfsmJournal) journal =
        folder ? rfsm_journal_open(rfsm_pool_printf(own, "%s/journal.db", folder), err) : NULL;
    g_autoptr(RfsmHistory) history = rfsm_history_new(&rfsm_vocabulary);
    g_auto(RfsmRunner) runner = {rfsm_pool_text(own, rfsm_run_new_id()),
                                 folder,
                                 journal,
                                 history,
                                 rfsm_secrets_mask_field,
                                 .watcher.progress = progress};
    if (!journal || !drive(&runner, *plan, err))
        return NULL;
    rfsm_workspace_release(history->plan, folder, NULL);
    return conclude(pool, rfsm_run_of(own, rfsm_record_fold(own, history), false), err);
}
