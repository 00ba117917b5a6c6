/* Finding and sealing children, and what the parent's log says of them. */

#include "states/children/children.h"

#include <math.h>
#include <string.h>

#include "engine/base/text.h"
#include "states/record/shifts.h"

enum { TITLE_WIDTH = 200, RESULTS_BYTES = 256 << 10 };

static const RfsmChildNote *find_note(RfsmCall *call, int64_t index)
{
    const RfsmChildNote *latest = NULL;
    RFSM_EACH (note, RFSM_CALL_NOTES(call, RfsmChildNote))
        if (note->index == index)
            latest = note;
    return latest;
}

bool rfsm_children_has(RfsmCall *call, int64_t index)
{
    return find_note(call, index) != NULL;
}

const char *rfsm_child_tree(const RfsmRecord *record)
{
    bool done = rfsm_same(record->history->outcome, "success") && record->delivered;
    return done && record->delivery ? record->delivery->tree : NULL;
}

bool rfsm_children_note(RfsmCall *call, RfsmChildRun *child, int64_t heard, RfsmError **err)
{
    const RfsmHistory *history = child->history;
    const RfsmRecord *record = child->record = rfsm_record_fold(rfsm_call_pool(call), history);
    const RfsmChildNote *last = child->note;
    if (last->events == history->count && last->heard == heard)
        return true;
    RfsmChildNote note = {
        .run = last->run,
        .title = last->title,
        .index = last->index,
        .heard = heard,
        .events = history->count,
        .hash = history->last->hash,
        .state = RFSM_LAST(history->path),
        .outcome = history->outcome,
        .reason = history->reason,
        .tree = rfsm_child_tree(record),
        .calls = record->spent.calls,
        .spent = {{record->spent.tokens.known, history->tokens},
                  {record->spent.cost.known || history->cost > 0, history->cost},
                  history->idle_ms},
        .shifts = rfsm_shifts_of(rfsm_call_pool(call), record),
        .unpriced = record->spent.calls && !record->spent.cost.known,
    };
    RFSM_EACH (earlier, RFSM_CALL_NOTES(call, RfsmChildNote)) {
        if (earlier->index != note.index)
            continue;
        note.calls -= earlier->calls;
        note.spent.idle_ms -= earlier->spent.idle_ms;
        note.spent.tokens.value -= RFSM_OR(earlier->spent.tokens, 0);
        note.spent.cost.value = fmax(note.spent.cost.value - RFSM_OR(earlier->spent.cost, 0), 0);
    }
    return (child->note = RFSM_CALL_NOTE(call, RfsmChildNote, &note, err));
}

/* The id is in the parent's log first, so that no crash leaves a child that it does not know. */
static const RfsmChildNote *announce(RfsmCall *call, const RfsmChildTask *task, RfsmError **err)
{
    g_autofree char *run = rfsm_run_new_id();
    g_autofree char *first = g_strndup(task->title, strcspn(task->title, "\n"));
    g_autofree char *title = rfsm_text_line(first + strspn(first, "# "), TITLE_WIDTH);
    const RfsmChildNote note = {.run = run,
                                .title = title,
                                .index = task->index,
                                .heard = (int64_t)RFSM_COUNT(rfsm_call_record(call)->steers)};
    return RFSM_CALL_NOTE(call, RfsmChildNote, &note, err);
}

RfsmChildRun *rfsm_children_get(RfsmCall *call, const RfsmChildTask *task, RfsmError **err)
{
    RfsmPool *pool = rfsm_call_pool(call);
    const RfsmNursery *nursery = rfsm_call_nursery(call);
    RfsmChildRun *child = RFSM_NEW(pool, RfsmChildRun, .note = find_note(call, task->index));
    if (!rfsm_call_collect(call, err) ||
        !(child->note || (child->note = announce(call, task, err))))
        return NULL;
    const char *run = child->note->run;
    g_autoptr(RfsmError) cause = NULL;
    child->history = nursery->load(run, &cause);
    if (cause && (cause->code != RFSM_ERROR_NOT_FOUND || child->note->hash))
        return RFSM_NULL(rfsm_error_pass(err, &cause));
    if (cause) {
        const RfsmPlan *plan = rfsm_child_plan(call, task, err);
        const RfsmLink parent = rfsm_call_link(call, &child->note->note);
        if (plan && nursery->seal(run, plan, &parent, err))
            child->history = nursery->load(run, err);
    }
    return RFSM_KEEP(pool, child->history, rfsm_history_free) &&
                   rfsm_children_note(call, child, child->note->heard, err)
               ? child
               : NULL;
}

const char *rfsm_children_results(RfsmPool *pool, RfsmChildRun *const *children)
{
    g_autoptr(GString) out = g_string_new(NULL);
    RFSM_EACH (child, children) {
        const RfsmChildNote *note = child->note;
        const RfsmCallNote *last = child->record->writer_call;
        g_string_append_printf(
            out, "## %d. %s\n\nIt ended in '%s'%s%s.\n\n%s\n\n", (int)note->index + 1, note->title,
            note->state, note->reason ? ": " : "", rfsm_or(note->reason, ""),
            rfsm_or(child->record->answer, last ? rfsm_or(last->reply, "") : ""));
    }
    return rfsm_pool_text(pool, rfsm_text_excerpt(g_strchomp(out->str), -1, RESULTS_BYTES));
}

RfsmEnding rfsm_children_report(RfsmCall *call, RfsmChildRun *const *children, bool ok,
                                cJSON *facts)
{
    rfsm_json_put_bool(facts, "ok", ok);
    rfsm_json_put_text(facts, "results", rfsm_children_results(rfsm_call_pool(call), children));
    return RFSM_REPORTED;
}

void rfsm_children_derive(const RfsmTrail *trail, cJSON *facts)
{
    g_autoptr(GHashTable) delivered = g_hash_table_new(g_str_hash, g_str_equal);
    RFSM_EACH (note, trail->notes) {
        const RfsmChildNote *child = RFSM_NOTE_AS(RfsmChildNote, note);
        if (child && child->tree)
            g_hash_table_add(delivered, (char *)child->run);
    }
    rfsm_json_put_int(facts, "delivered", g_hash_table_size(delivered));
}
