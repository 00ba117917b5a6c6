/* rfsm_audit_children() of tools/ops/audit.h. A child names the event of its parent that announced
 * it, and the parent names events of the child, so neither log can change alone. */

#include <math.h>

#include "states/children/children.h"
#include "tools/ops/audit.h"

static bool is_within(const RfsmBudget *child, const RfsmBudget *parent)
{
    return RFSM_OR(child->rounds, INT64_MAX) <= RFSM_OR(parent->rounds, INT64_MAX) &&
           RFSM_OR(child->tokens, INT64_MAX) <= RFSM_OR(parent->tokens, INT64_MAX) &&
           RFSM_OR(child->run_timeout, INT64_MAX) <= RFSM_OR(parent->run_timeout, INT64_MAX) &&
           RFSM_OR(child->cost, INFINITY) <= RFSM_OR(parent->cost, INFINITY);
}

/* How the child departs from the note in `event`, or NULL. */
static const char *compare(const RfsmHistory *parent, const RfsmEvent *event,
                           const RfsmRecord *record)
{
    const RfsmChildNote *note = RFSM_NOTE_AS(RfsmChildNote, event->note);
    const RfsmHistory *child = record->history;
    const RfsmLink *link = child->events[0]->sealed->parent;
    if (!note->hash) {
        if (!link || !rfsm_same(link->run, parent->run) || !rfsm_same(link->hash, event->hash) ||
            !child->plan->parent || !rfsm_same(child->run, note->run))
            return "does not start from this event";
        if (!event->step->child ||
            !cJSON_Compare(child->plan->workflow, rfsm_workflow_sealed(event->step->child), true))
            return "has another workflow than was approved";
        return is_within(&child->plan->budget, &parent->plan->budget) ? NULL
                                                                      : "has more than the budget";
    }
    if (note->events < 1 || note->events > child->count ||
        !g_str_equal(child->events[note->events - 1]->hash, note->hash))
        return "lacks the event that is noted here";
    bool ended = child->outcome && note->events == child->count;
    return rfsm_same(note->outcome, ended ? child->outcome : NULL) &&
                   rfsm_same(note->tree, ended ? rfsm_child_tree(record) : NULL)
               ? NULL
               : "did not end as is noted here";
}

/* `child` is NULL if its log is missing, which is right only if it was never sealed. */
static void hold_to_notes(RfsmReplay *replay, const char *run, const RfsmReplay *child)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmDivergence *own = child ? child->diverged : NULL;
    const RfsmRecord *record = child && !own ? rfsm_record_fold(pool, child->history) : NULL;
    bool announced = false;
    RFSM_EACH (event, replay->history->events) {
        const RfsmChildNote *note = RFSM_NOTE_AS(RfsmChildNote, event->note);
        if (!note || !g_str_equal(note->run, run))
            continue;
        announced |= !note->hash;
        const char *fault = !announced ? "was never announced"
                            : own      ? rfsm_pool_printf(pool, "does not hold at its event %d: %s",
                                                          (int)own->event, own->message)
                            : record   ? compare(replay->history, event, record)
                            : note->hash ? "is missing"
                                         : NULL;
        if (fault)
            rfsm_replay_diverge(replay, "child", event->seq, "the log of child run %s %s", run,
                                fault);
    }
}

bool rfsm_audit_children(RfsmReplay *replay, RfsmChildFinder *find, void *user, RfsmStore *store,
                         int64_t *count, RfsmError **err)
{
    const RfsmHistory *history = replay->history;
    if (replay->diverged || !rfsm_workflow_has_step(history->workflow, RFSM_TRAIT_STARTS_CHILDREN))
        return true;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RFSM_EACH (note, rfsm_record_fold(pool, history)->children) {
        g_autoptr(RfsmError) cause = NULL;
        g_autoptr(RfsmReplay) child = find(note->run, user, &cause);
        if (cause)
            return rfsm_error_pass(err, &cause);
        hold_to_notes(replay, note->run, child);
        if (child && !replay->diverged) { /* so its workflow is smaller, and this ends */
            if (!rfsm_audit_gates(child, store, err) ||
                !rfsm_audit_children(child, find, user, store, count, err))
                return false;
            hold_to_notes(replay, note->run, child);
        }
        if (replay->diverged)
            return true;
        *count += child != NULL;
    }
    return true;
}
