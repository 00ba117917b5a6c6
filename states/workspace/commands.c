#include "states/workspace/commands.h"

#include "engine/base/file.h"
#include "engine/run/history.h"
#include "states/commands/executor.h"
#include "states/record/traits.h"
#include "states/workspace/workspace.h"

/* A file whose presence says that these commands have passed in this kind of sandbox. */
static char *proof_path(const cJSON *plan)
{
    g_autoptr(cJSON) what = cJSON_CreateObject();
    for (const char *const *key = RFSM_STRINGS("setup", "tests", "sandbox", "container", "target");
         *key; key++)
        rfsm_json_put_copy(what, *key, rfsm_json_get(plan, *key));
    rfsm_json_put_copy(what, "folder", rfsm_json_get(plan, "project.folder"));
    g_autofree char *folder = rfsm_cache_folder(plan);
    g_autofree char *digest = rfsm_json_digest(what);
    return g_strdup_printf("%s/passed/%.16s", folder, digest);
}

static bool record_proof(const cJSON *plan, RfsmError **err)
{
    g_autofree char *path = proof_path(plan);
    return g_file_test(path, G_FILE_TEST_EXISTS) || rfsm_file_write(path, "", 0, 0600, err);
}

/* Runs a series in a clean checkout of its tree, unless it has its notes. If set-up fails for that
 * tree, there are no notes. */
static GPtrArray *judge(const RfsmSeries *series, RfsmSpan span, RfsmError **err)
{
    GPtrArray *notes = rfsm_series_recall(series, span);
    if (notes)
        return notes;
    RfsmCall *call = series->call;
    /* Set-up has the network, so it never runs a candidate that has not passed the gates. */
    bool gated = rfsm_json_true(rfsm_call_facts(call), "change.complete") &&
                 rfsm_json_int(rfsm_call_facts(call), "change.secrets", -1) == 0 &&
                 rfsm_json_int(rfsm_call_facts(call), "change.out_of_scope", -1) == 0;
    bool ready = true;
    if (gated && !rfsm_workspace_set_up(call, series->tree, &ready, err))
        return NULL;
    if (!ready)
        return g_ptr_array_new();
    g_autoptr(RfsmWorkspace) workspace =
        rfsm_workspace_clean(call, series->tree, RFSM_USE_WRITE, err);
    return workspace ? rfsm_workspace_run(workspace, series, err) : NULL;
}

static GPtrArray *test_base(RfsmCall *call, RfsmError **err)
{
    const cJSON *plan = rfsm_call_plan(call);
    RfsmSeries series = {call, "baseline", rfsm_json_get(plan, "tests"),
                         rfsm_json_text(plan, "base.commit"), .copies = true};
    return judge(&series, RFSM_SPAN_RUN, err);
}

static bool tell_red_base(RfsmCall *call, const cJSON *failure, RfsmError **err)
{
    return rfsm_series_tell(call, "The tests are red on the base, before any change", failure,
                            RFSM_EXECUTOR_ADVICE, err);
}

bool rfsm_commands_baseline(RfsmCall *call, bool *ok, RfsmError **err)
{
    const cJSON *plan = rfsm_call_plan(call);
    g_autofree char *proof = proof_path(plan);
    *ok = true;
    if (!rfsm_workflow_has_step(rfsm_call_history(call)->workflow, RFSM_TRAIT_RUNS_TESTS) ||
        rfsm_json_count(plan, "tests") == 0 || g_file_test(proof, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(GPtrArray) notes = test_base(call, err);
    if (!notes)
        return false;
    for (unsigned i = 0; i < notes->len; i++) {
        const cJSON *note = notes->pdata[i];
        if (rfsm_series_is_failure(note) && rfsm_json_true(note, "unstarted")) {
            *ok = false;
            return rfsm_series_tell(call, "The tests cannot start, so no agent was called", note,
                                    "", err);
        }
    }
    const cJSON *failure = rfsm_series_failure(notes);
    return failure ? tell_red_base(call, failure, err) : record_proof(plan, err);
}

static RfsmTestStatus status_of(const GPtrArray *notes)
{
    if (notes->len == 0 || rfsm_series_failure(notes))
        return RFSM_TESTS_FAILED;
    for (unsigned i = 0; i < notes->len; i++)
        if (rfsm_json_true(notes->pdata[i], "ok"))
            return RFSM_TESTS_PASSED;
    return RFSM_TESTS_NONE; /* all were optional, and none passed */
}

static bool compare_with_base(RfsmCall *call, RfsmError **err)
{
    g_autoptr(GPtrArray) notes = test_base(call, err);
    if (!notes)
        return false;
    const cJSON *failure = rfsm_series_failure(notes);
    /* One that an earlier step found has been told already. */
    return !failure || !rfsm_json_is(failure, "step", rfsm_call_key(call)) ||
           tell_red_base(call, failure, err);
}

bool rfsm_commands_test(RfsmCall *call, bool on_base, RfsmTestStatus *status, RfsmError **err)
{
    const cJSON *plan = rfsm_call_plan(call);
    *status = RFSM_TESTS_NONE;
    if (rfsm_json_count(plan, "tests") == 0)
        return true;
    g_autofree char *tree =
        on_base ? rfsm_workspace_base_with_tests(call, err) : rfsm_workspace_candidate(call, err);
    RfsmSeries series = {call, "test", rfsm_json_get(plan, "tests"), tree, .copies = true};
    g_autoptr(GPtrArray) notes = tree ? judge(&series, RFSM_SPAN_STEP, err) : NULL;
    if (!notes)
        return false;
    *status = status_of(notes);
    if (*status == RFSM_TESTS_PASSED)
        return record_proof(plan, err);
    return on_base || !rfsm_series_failure(notes) || rfsm_call_allowance(call).time_ms <= 0 ||
           compare_with_base(call, err);
}

static GPtrArray *run_in_workspace(const RfsmSeries *series, RfsmError **err)
{
    GPtrArray *notes = rfsm_series_recall(series, RFSM_SPAN_STEP);
    if (notes)
        return notes;
    g_autoptr(RfsmWorkspace) workspace = rfsm_workspace_writer(series->call, err);
    return workspace ? rfsm_workspace_run(workspace, series, err) : NULL;
}

bool rfsm_commands_run(RfsmCall *call, const cJSON *command, bool writes, int *status,
                       RfsmError **err)
{
    g_autofree char *tree = writes ? NULL : rfsm_workspace_candidate(call, err);
    if (!writes && !tree)
        return false;
    g_autoptr(cJSON) commands = cJSON_CreateArray();
    cJSON_AddItemToArray(commands, rfsm_json_copy(command));
    RfsmSeries series = {call, "command", commands, tree};
    g_autoptr(GPtrArray) notes =
        writes ? run_in_workspace(&series, err) : judge(&series, RFSM_SPAN_STEP, err);
    if (!notes)
        return false;
    *status = notes->len ? (int)rfsm_json_int(notes->pdata[0], "exit", 1) : 126;
    return true;
}
