#include "states/record/traits.h"
#include "states/workspace/gates.h"
#include "states/workspace/workspace.h"

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err)
{
    const cJSON *plan = rfsm_call_plan(call);
    g_autoptr(cJSON) problems = cJSON_CreateArray();
    g_autofree char *left_out = NULL;
    g_autofree char *tree = rfsm_workspace_snapshot(call, problems, &left_out, err);
    g_autoptr(RfsmStore) store = tree ? rfsm_store_of_plan(plan, err) : NULL;
    g_autoptr(cJSON) note =
        store ? rfsm_gates_judge(store, plan, tree, problems, facts, err) : NULL;
    if (!note || !rfsm_workspace_prune(call, tree, err))
        return RFSM_FAILED;
    rfsm_json_put_text(note, "left_out", left_out);
    /* After a crash between the note and the report, the round still has one candidate. */
    if (rfsm_json_is(rfsm_call_latest(call, "candidate", RFSM_SPAN_STEP), "tree", tree))
        return RFSM_REPORTED;
    rfsm_json_put_int(note, "round", rfsm_call_count(call, RFSM_TRAIT_CALLS_WRITER));
    return rfsm_call_note(call, "candidate", g_steal_pointer(&note), err) ? RFSM_REPORTED
                                                                          : RFSM_FAILED;
}

const RfsmAction rfsm_action_inspect = {
    .name = "inspect",
    .summary = "Snapshot the workspace as the candidate tree, and run the gates on it.",
    .prefix = "change",
    .facts = RFSM_FIELDS(
        {"files", RFSM_TYPE_INT, "Paths that differ from the base; a rename has two."},
        {"lines", RFSM_TYPE_INT, "Lines added and removed."},
        {"complete", RFSM_TYPE_BOOL, "The tree holds every edit, and the gates read all of it."},
        {"secrets", RFSM_TYPE_INT, "Secrets that the change adds."},
        {"protected", RFSM_TYPE_INT, "Protected paths that it changes."},
        {"out_of_scope", RFSM_TYPE_INT, "Changed paths outside the order's scope."},
        {"tests_touched", RFSM_TYPE_INT, "Existing tests and test drivers changed or deleted."},
        {"paths", RFSM_TYPE_LIST, "The changed paths, which touches() reads.",
         .item = &rfsm_field_text}),
    .shape = {.renews = true, .evidence = true},
    .traits = RFSM_TRAIT_RUNS_GATES,
    .run = run,
};
