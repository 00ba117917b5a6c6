#include "states/workspace/commands.h"

#include "engine/base/file.h"
#include "states/commands/executor.h"
#include "states/workspace/workspace.h"

/* What the result of the tests rests on. */
typedef RfsmPlan Conditions;
static const RfsmField RFSM_TABLE(Conditions)[] = {
    RFSM_KEY(Conditions, setup, LIST(RfsmPlanCommand), NULL),
    RFSM_KEY(Conditions, tests, LIST(RfsmPlanCommand), NULL),
    RFSM_KEY(Conditions, sandbox, OBJECT(RfsmPlanSandbox), NULL),
    RFSM_NULLABLE(Conditions, container, OBJECT(RfsmContainer), NULL),
    RFSM_NULLABLE(Conditions, target, OBJECT(RfsmTargetSettings), NULL),
    RFSM_ROW("folder", Conditions, project.folder, TEXT, NULL),
    {0},
};

/* A file whose presence says that these commands have passed in this kind of sandbox. */
static char *proof_path(const RfsmPlan *plan)
{
    g_autoptr(cJSON) what = RFSM_WRITE(Conditions, plan);
    g_autofree char *folder = rfsm_cache_folder(plan);
    g_autofree char *digest = rfsm_json_digest(what);
    return g_strdup_printf("%s/passed/%.16s", folder, digest);
}

static bool record_proof(const RfsmPlan *plan, RfsmError **err)
{
    g_autofree char *path = proof_path(plan);
    return g_file_test(path, G_FILE_TEST_EXISTS) || rfsm_file_write(path, "", 0, 0600, err);
}

/* Runs a series in a clean checkout of its tree or, with none, in the writer's; unless it has its
 * notes. If set-up fails for that tree, there are no notes. */
static RfsmCommandNotes run_once(const RfsmSeries *series, RfsmError **err)
{
    RfsmCommandNotes notes = rfsm_series_recall(series);
    if (notes)
        return notes;
    RfsmCall *call = series->call;
    /* Set-up has the network, so it never runs a candidate that has not passed the gates. */
    const RfsmGates *gates = &rfsm_call_record(call)->gates;
    bool gated = RFSM_OR(gates->complete, false) && RFSM_OR(gates->secrets, -1) == 0 &&
                 RFSM_OR(gates->out_of_scope, -1) == 0;
    bool ready = true;
    if (series->tree && gated && !rfsm_workspace_set_up(call, series->tree, &ready, err))
        return NULL;
    if (!ready)
        return RFSM_EMPTY;
    g_autoptr(RfsmWorkspace) workspace =
        series->tree ? rfsm_workspace_clean(call, series->tree, RFSM_USE_WRITE, err)
                     : rfsm_workspace_writer(call, err);
    return workspace ? rfsm_workspace_run(workspace, series, err) : NULL;
}

static RfsmCommandNotes test_base(RfsmCall *call, RfsmError **err)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    RfsmSeries series = {call, RFSM_PURPOSE_BASELINE, plan->tests, plan->base.commit};
    return run_once(&series, err);
}

static bool tell_red_base(RfsmCall *call, const RfsmCommandNote *failure, RfsmError **err)
{
    return rfsm_series_tell(call, "The tests are red on the base, before any change", failure,
                            RFSM_EXECUTOR_ADVICE, err);
}

bool rfsm_commands_baseline(RfsmCall *call, bool *ok, RfsmError **err)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    g_autofree char *proof = proof_path(plan);
    *ok = true;
    if (!rfsm_workflow_has_step(rfsm_call_record(call)->history->workflow, RFSM_TRAIT_RUNS_TESTS) ||
        RFSM_COUNT(plan->tests) == 0 || g_file_test(proof, G_FILE_TEST_EXISTS))
        return true;
    RfsmCommandNotes notes = test_base(call, err);
    if (!notes)
        return false;
    RFSM_EACH (note, notes) {
        if (rfsm_record_is_failure(note) && RFSM_OR(note->unstarted, false)) {
            *ok = false;
            return rfsm_series_tell(call, "The tests cannot start, so no agent was called", note,
                                    "", err);
        }
    }
    const RfsmCommandNote *failure = rfsm_series_failure(notes);
    return failure ? tell_red_base(call, failure, err) : record_proof(plan, err);
}

static RfsmTestStatus status_of(RfsmCommandNotes notes)
{
    if (!*notes || rfsm_series_failure(notes))
        return RFSM_TESTS_FAILED;
    RFSM_EACH (note, notes)
        if (note->ok)
            return RFSM_TESTS_PASSED;
    return RFSM_TESTS_NONE; /* all were optional, and none passed */
}

static bool compare_with_base(RfsmCall *call, RfsmError **err)
{
    RfsmCommandNotes notes = test_base(call, err);
    if (!notes)
        return false;
    const RfsmCommandNote *failure = rfsm_series_failure(notes);
    /* One that an earlier step found has been told already. */
    return !failure || !g_str_equal(failure->note.step, rfsm_call_key(call)) ||
           tell_red_base(call, failure, err);
}

bool rfsm_commands_test(RfsmCall *call, bool on_base, RfsmTestStatus *status, RfsmError **err)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    *status = RFSM_TESTS_NONE;
    if (RFSM_COUNT(plan->tests) == 0)
        return true;
    g_autofree char *tree =
        on_base ? rfsm_workspace_base_with_tests(call, err) : rfsm_workspace_candidate(call, err);
    RfsmSeries series = {call, RFSM_PURPOSE_TEST, plan->tests, tree};
    RfsmCommandNotes notes = tree ? run_once(&series, err) : NULL;
    if (!notes)
        return false;
    *status = status_of(notes);
    if (*status == RFSM_TESTS_PASSED)
        return record_proof(plan, err);
    return on_base || !rfsm_series_failure(notes) || rfsm_call_allowance(call).time_ms <= 0 ||
           compare_with_base(call, err);
}

bool rfsm_commands_run(RfsmCall *call, const RfsmPlanCommand *command, bool writes, int *status,
                       RfsmError **err)
{
    g_autofree char *tree = writes ? NULL : rfsm_workspace_candidate(call, err);
    if (!writes && !tree)
        return false;
    const RfsmPlanCommand *commands[] = {command, NULL};
    RfsmSeries series = {call, RFSM_PURPOSE_COMMAND, commands, tree};
    RfsmCommandNotes notes = run_once(&series, err);
    if (!notes)
        return false;
    *status = *notes ? (int)notes[0]->exit : 126;
    return true;
}
