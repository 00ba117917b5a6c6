/* rfsm_audit_gates() of tools/ops/audit.h: what the engine cannot check, knowing nothing of trees
 * or of what notes mean. */

#include "states/record/record.h"
#include "states/workspace/gates.h"
#include "tools/ops/audit.h"

static bool has_tree(RfsmStore *store, const char *tree)
{
    g_autofree char *id = store ? rfsm_store_tree(store, tree, NULL) : NULL;
    return id != NULL;
}

/* A log may hold the changed paths with or without their control characters. */
static char *comparable(const cJSON *fact)
{
    g_autoptr(cJSON) copy = rfsm_json_copy(fact);
    if (copy)
        rfsm_table_mask(&rfsm_field_text, copy, rfsm_secrets_mask_field);
    return rfsm_json_canonical(copy);
}

/* Holds a report to the `facts` that `source` gives. */
static void compare(RfsmReplay *replay, const char *kind, const RfsmEvent *event,
                    const cJSON *facts, const char *source)
{
    const char *as = rfsm_json_text(event->step->params, "as");
    RFSM_JSON_EACH (fact, event->reported->facts) {
        const cJSON *given = cJSON_GetObjectItemCaseSensitive(facts, fact->string);
        if (!given || cJSON_Compare(fact, given, true))
            continue;
        g_autofree char *recorded = comparable(fact), *found = comparable(given);
        if (!g_str_equal(recorded, found))
            rfsm_replay_diverge(
                replay, kind, event->seq, "it records %s.%s as %.200s, but %s %.200s",
                rfsm_or(as, event->step->action->prefix), fact->string, recorded, source, found);
    }
}

static void hold_to_notes(RfsmReplay *replay, const RfsmEvent *event)
{
    g_autoptr(cJSON) facts = rfsm_json_copy(event->reported->facts);
    rfsm_history_derive(replay->history, event->step, event->reported->step, event->seq - 1, facts);
    compare(replay, "notes", event, facts, "its notes give");
}

/* `event` reports the facts of `candidate`. */
static bool recompute(RfsmReplay *replay, RfsmStore *store, const RfsmRecord *record,
                      const RfsmCandidateNote *candidate, const RfsmEvent *event, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmChangeFacts change = {0};
    const RfsmCandidateNote *note = rfsm_gates_judge(
        pool, store, replay->history->plan, candidate->tree, candidate->problems, &change, err);
    if (!note)
        return false;
    replay->recomputed++;
    change.repeats = rfsm_record_repeats(record, candidate->tree, candidate->round);
    g_autoptr(cJSON) facts = RFSM_WRITE(RfsmChangeFacts, &change);
    /* A tree holds only a pointer to a large file, so its lines depend on who has the file. */
    if (note->lfs || note->rough)
        cJSON_DeleteItemFromObjectCaseSensitive(facts, "lines");
    compare(replay, "gates", event, facts,
            rfsm_pool_printf(pool, "the tree %.12s gives", candidate->tree));
    return true;
}

bool rfsm_audit_gates(RfsmReplay *replay, RfsmStore *store, RfsmError **err)
{
    const RfsmHistory *history = replay->history;
    bool has_base = history->plan && has_tree(store, history->plan->base.commit);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmRecord *record = has_base ? rfsm_record_fold(pool, history) : NULL;
    const RfsmCandidateNote *candidate = NULL;
    RFSM_EACH (event, history->events) {
        const RfsmDeliveryNote *delivery = RFSM_NOTE_AS(RfsmDeliveryNote, event->note);
        unsigned traits = event->reported ? event->step->action->traits : 0;
        if (RFSM_NOTE_AS(RfsmCandidateNote, event->note)) {
            candidate = RFSM_NOTE_AS(RfsmCandidateNote, event->note);
        } else if (delivery && !(candidate && g_str_equal(delivery->tree, candidate->tree))) {
            rfsm_replay_diverge(replay, "gates", event->seq,
                                "it delivers a tree other than the one that was judged");
        } else if (traits & RFSM_TRAIT_APPROVES_PLAN) {
            const RfsmAnswered *answer = rfsm_history_answer(history, event->reported->step);
            if (answer && !g_str_equal(answer->digest, history->digest))
                rfsm_replay_diverge(replay, "log", event->seq, "the approval is of another plan");
        } else if (traits & RFSM_TRAIT_RUNS_GATES) {
            if (!candidate || !rfsm_same(candidate->note.step, event->reported->step))
                rfsm_replay_diverge(replay, "gates", event->seq,
                                    "its facts are of no recorded tree");
            else if (has_base && has_tree(store, candidate->tree) &&
                     !recompute(replay, store, record, candidate, event, err))
                return false;
        }
        if (event->reported)
            hold_to_notes(replay, event);
    }
    return true;
}
