/* What a step takes from the children that have ended. */

#include "states/agents/agent_call.h"
#include "states/children/children.h"
#include "states/workspace/workspace.h"

static bool has_changed_nothing(const RfsmRecord *record)
{
    return record->candidate && !*record->candidate->files && record->writer_call &&
           record->writer_call->ok;
}

static bool has_left_files(const RfsmRecord *record)
{
    return g_str_equal(record->history->outcome, "success") && record->rounds &&
           !rfsm_child_tree(record) && !has_changed_nothing(record);
}

bool rfsm_child_is_done(const RfsmRecord *record)
{
    return g_str_equal(record->history->outcome, "success")
               ? !has_left_files(record)
               : has_changed_nothing(record) && record->writer_call->already_met;
}

/* Children have much in common, and each thing is said once. */
static bool pass_on(RfsmCall *call, const char *run, const char *text, RfsmError **err)
{
    RFSM_EACH (told, rfsm_call_record(call)->notices)
        if (g_str_has_suffix(told, text))
            return true;
    return rfsm_call_notice(call, err, "Child run %s: %s", run, text);
}

bool rfsm_children_keep(RfsmCall *call, const RfsmChildRun *child, RfsmError **err)
{
    RfsmPool *pool = rfsm_call_pool(call);
    const RfsmRecord *record = child->record;
    RfsmTexts notices = NULL;
    RFSM_EXTEND(pool, notices, record->notices);
    if (record->candidate && record->candidate->left_out)
        RFSM_APPEND(pool, notices, rfsm_words_of_left_out(pool, record->candidate));
    if (has_left_files(record))
        RFSM_APPEND(pool, notices,
                    "It ended without `deliver` or `hand_over`, so its files are not here.");
    RFSM_EACH (notice, notices)
        if (!pass_on(call, record->run, notice, err))
            return false;
    return !child->note->tree || rfsm_workspace_adopt(call, child->note->tree, err);
}

static bool has_taken(const RfsmRecord *record, const char *text)
{
    RFSM_EACH (steer, record->steers)
        if (g_str_equal(steer->text, text))
            return true;
    return false;
}

/* What the person has sent unasked since the child was begun, and none of its steps has taken. */
static const char *find_unheard(RfsmCall *call, const RfsmChildRun *child)
{
    int64_t begun = INT64_MAX;
    RFSM_EACH (note, RFSM_CALL_NOTES(call, RfsmChildNote))
        if (note->index == child->note->index)
            begun = MIN(begun, note->note.seq);
    RfsmPool *pool = rfsm_call_pool(call);
    RfsmTexts texts = NULL;
    RFSM_EACH (steer, RFSM_CALL_NOTES(call, RfsmSteer))
        if (steer->note.seq > begun && RFSM_OR(steer->unasked, false) && !steer->answers &&
            !has_taken(child->record, steer->text))
            RFSM_APPEND(pool, texts, steer->text);
    return texts ? rfsm_pool_text(pool, rfsm_texts_join(texts, "\n\n")) : NULL;
}

RfsmEnding rfsm_children_finish(RfsmCall *call, RfsmChildRun *const *children,
                                const RfsmChildRun *last, const RfsmRecord *after, bool ok,
                                cJSON *facts, RfsmError **err)
{
    RfsmChildTask task = {.index = (int64_t)RFSM_COUNT(children), .after = after, .share = 1};
    for (;; task.index++) {
        if (!rfsm_call_close_inbox(call, err))
            return RFSM_FAILED;
        task.title = task.part = last ? find_unheard(call, last) : NULL;
        if (!task.part ||
            (!rfsm_children_has(call, task.index) && !rfsm_agent_call_can_afford(call)))
            return rfsm_children_report(call, children, ok, facts);
        rfsm_call_open_inbox(call);
        task.writer = last->record->plan->writer;
        RfsmEnding ending = rfsm_children_follow(call, &children, &task, err);
        if (ending != RFSM_REPORTED)
            return ending;
        last = RFSM_LAST(children);
        ok &= rfsm_child_is_done(last->record) || has_changed_nothing(last->record);
    }
}

RfsmEnding rfsm_children_follow(RfsmCall *call, RfsmChildRun *const **children, RfsmChildTask *task,
                                RfsmError **err)
{
    RfsmChildRun *child = rfsm_children_get(call, task, err);
    RfsmEnding ending =
        child ? rfsm_children_drive(call, (RfsmChildRun *[]){child, NULL}, err) : RFSM_FAILED;
    if (ending != RFSM_REPORTED)
        return ending;
    RFSM_APPEND(rfsm_call_pool(call), *children, child);
    task->after = child->note->tree ? child->record : task->after;
    /* At once, so that a run which is stopped has all that is finished. */
    return rfsm_children_has(call, task->index + 1) || rfsm_children_keep(call, child, err)
               ? RFSM_REPORTED
               : RFSM_FAILED;
}
