#include "states/record/trail.h"
#include "states/workspace/gates.h"
#include "states/workspace/workspace.h"

/* For people. The gates and their facts take a rename as two changes. */
static bool note_renames(RfsmPool *pool, RfsmStore *store, const RfsmPlan *plan,
                         const RfsmCandidateNote *note, RfsmError **err)
{
    GHashTable *by_path = rfsm_pool_index(pool);
    RFSM_EACH (file, note->files)
        g_hash_table_insert(by_path, (char *)file->path, (void *)file);
    RfsmDiff changes =
        note->incomplete ? RFSM_EMPTY
                         : rfsm_diff_with_renames(pool, store, plan->base.commit, note->tree, err);
    RFSM_EACH (change, changes) {
        RfsmLineCount count = {0};
        if (!change->old_path ||
            !rfsm_diff_count_blobs(store, change->old_id, change->new_id, &count, NULL))
            continue;
        RfsmChangedFile *old = g_hash_table_lookup(by_path, change->old_path);
        RfsmChangedFile *new = g_hash_table_lookup(by_path, change->path);
        *old = (RfsmChangedFile){old->path, old->status, .moved_to = new->path};
        *new = (RfsmChangedFile){
            new->path, new->status, {true, count.added}, {true, count.removed}, old->path};
    }
    return changes != NULL;
}

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *left_out = NULL;
    g_autofree char *tree = rfsm_workspace_snapshot(call, problems, &left_out, err);
    g_autoptr(RfsmStore) store = tree ? rfsm_store_of_plan(plan, err) : NULL;
    g_ptr_array_add(problems, NULL);
    RfsmChangeFacts change = {0};
    RfsmCandidateNote *note = store ? rfsm_gates_judge(rfsm_call_pool(call), store, plan, tree,
                                                       (RfsmTexts)problems->pdata, &change, err)
                                    : NULL;
    if (!note || !note_renames(rfsm_call_pool(call), store, plan, note, err) ||
        !rfsm_workspace_prune(call, tree, err))
        return RFSM_FAILED;
    const RfsmRecord *record = rfsm_call_record(call);
    change.repeats = rfsm_record_repeats(record, tree, record->rounds);
    g_autoptr(cJSON) found = RFSM_WRITE(RfsmChangeFacts, &change);
    RFSM_JSON_EACH (fact, found)
        rfsm_json_put_copy(facts, fact->string, fact);
    /* After a crash between the note and the report, the round still has one candidate. */
    const RfsmCandidateNote *earlier = RFSM_LAST(RFSM_CALL_NOTES(call, RfsmCandidateNote));
    if (earlier && g_str_equal(earlier->tree, tree) &&
        RFSM_COUNT(earlier->incomplete) == RFSM_COUNT(note->incomplete))
        return RFSM_REPORTED;
    note->left_out = left_out;
    note->round = record->rounds;
    return RFSM_CALL_NOTE(call, RfsmCandidateNote, note, err) ? RFSM_REPORTED : RFSM_FAILED;
}

static void at_least(cJSON *facts, const char *name, size_t count)
{
    rfsm_json_put_int(facts, name, MAX(rfsm_json_int(facts, name, 0), (int64_t)count));
}

/* The note's lists may be cut. Where the tree is at hand, replay runs the gates themselves. */
static void derive(const RfsmTrail *trail, cJSON *facts)
{
    const RfsmCandidateNote *note = RFSM_TRAIL_LAST(trail, RfsmCandidateNote);
    if (!note)
        return;
    RfsmLines lines = rfsm_record_lines(note);
    rfsm_json_put_bool(facts, "complete", !RFSM_COUNT(note->incomplete));
    at_least(facts, "files", RFSM_COUNT(note->files));
    at_least(facts, "lines", lines.added + lines.removed);
    at_least(facts, "secrets", RFSM_COUNT(note->secrets));
    at_least(facts, "protected", RFSM_COUNT(note->protected));
    at_least(facts, "out_of_scope", RFSM_COUNT(note->out_of_scope));
    at_least(facts, "tests_touched", RFSM_COUNT(note->tests_touched));
}

const RfsmAction rfsm_action_inspect = {
    .name = "inspect",
    .summary = "Snapshot the workspace as the candidate tree, and run the gates on it.",
    .prefix = "change",
    .facts = RFSM_TABLE(RfsmChangeFacts),
    .shape = {.renews = true, .evidence = true},
    .traits = RFSM_TRAIT_RUNS_GATES,
    .run = run,
    .derive = derive,
};
