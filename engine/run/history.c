#include "engine/run/history.h"

#include <math.h>
#include <string.h>

#include "engine/run/event.h"

#define disagree(err, ...) rfsm_fail(err, RFSM_ERROR_INVALID, NULL, __VA_ARGS__)

RfsmHistory *rfsm_history_new(RfsmCatalog catalog)
{
    RfsmHistory *history = g_new0(RfsmHistory, 1);
    history->catalog = catalog;
    history->events = g_ptr_array_new_with_free_func((GDestroyNotify)cJSON_Delete);
    history->path = g_ptr_array_new();
    history->begun = g_hash_table_new(g_str_hash, g_str_equal);
    history->answers = g_hash_table_new(g_str_hash, g_str_equal);
    return history;
}

char *rfsm_history_key(const RfsmHistory *history, const RfsmStep *step)
{
    return g_strdup_printf("%s.%d.%d", rfsm_machine_state(history->machine),
                           rfsm_machine_visit(history->machine), step->index + 1);
}

static bool something_else_is_due(const RfsmHistory *history, RfsmError **err)
{
    RfsmDue due = rfsm_machine_due(history->machine);
    if (due.kind == RFSM_DUE_END)
        return disagree(err, "the workflow ends here, with the outcome %s", due.outcome);
    if (due.kind == RFSM_DUE_STEPS)
        return disagree(err, "the workflow runs the step '%s' here", due.steps[0]->name);
    return disagree(err, "the recorded facts lead to '%s' (%s%s%s)", due.move.to,
                    due.move.row ? "row " : "", due.move.row ? due.move.row : "",
                    due.move.row || !due.move.reason ? "" : due.move.reason);
}

/* The step that an event names, if it is due and, unless the event starts it, has begun. */
static const RfsmStep *step_of(const RfsmHistory *history, const cJSON *data, bool starts,
                               RfsmError **err)
{
    RfsmDue due = rfsm_machine_due(history->machine);
    for (size_t i = 0; due.kind == RFSM_DUE_STEPS && due.steps[i]; i++) {
        g_autofree char *key = rfsm_history_key(history, due.steps[i]);
        if (!rfsm_json_is(data, "step", key))
            continue;
        if (rfsm_history_has_begun(history, key) != starts)
            return due.steps[i];
        disagree(err, "the step %s has %s begun", key, starts ? "already" : "not");
        return NULL;
    }
    something_else_is_due(history, err);
    return NULL;
}

static bool names_step(const cJSON *data, const RfsmStep *step, RfsmError **err)
{
    return (rfsm_json_is(data, "action", step->action->name) &&
            rfsm_json_is(data, "name", step->name)) ||
           disagree(err, "the workflow has the action '%s' in this place", step->action->name);
}

static bool add_sealed(RfsmHistory *history, const cJSON *data, RfsmError **err)
{
    int64_t format = rfsm_json_int(data, "format", 0);
    if (format < 1 || format > RFSM_EVENT_FORMAT)
        return rfsm_fail(err, RFSM_ERROR_INVALID, "upgrade rfsm",
                         "the log has format %lld, and this rfsm reads 1 to %d", (long long)format,
                         RFSM_EVENT_FORMAT);
    const cJSON *plan = rfsm_json_get(data, "plan");
    g_autofree char *digest = rfsm_json_digest(plan);
    if (!rfsm_json_is(data, "digest", digest) || !rfsm_json_get(plan, "workflow"))
        return disagree(err, "the plan does not match its digest");
    history->workflow =
        rfsm_workflow_unseal(rfsm_json_get(plan, "workflow"), history->catalog, err);
    if (!history->workflow)
        return false;
    history->plan = plan;
    history->digest = rfsm_json_text(data, "digest");
    history->machine = rfsm_machine_new(history->workflow, rfsm_json_int(plan, "budget.rounds", 0));
    return true;
}

static bool add_entered(RfsmHistory *history, const cJSON *data, RfsmError **err)
{
    RfsmDue due = rfsm_machine_due(history->machine);
    if (due.kind != RFSM_DUE_MOVE || !rfsm_json_is(data, "state", due.move.to) ||
        !rfsm_json_is(data, "from", rfsm_machine_state(history->machine)) ||
        !rfsm_json_is(data, "row", due.move.row) || !rfsm_json_is(data, "reason", due.move.reason))
        return something_else_is_due(history, err);
    g_autoptr(cJSON) because = rfsm_machine_explain(history->machine);
    if (!rfsm_json_is(data, "guard", due.move.guard) ||
        !cJSON_Compare(because, rfsm_json_get(data, "because"), true))
        return disagree(err, "its guard, or the values given for it, are not the recorded ones");
    rfsm_machine_move(history->machine);
    g_ptr_array_add(history->path, (void *)rfsm_json_text(data, "state"));
    history->reason = rfsm_json_text(data, "reason");
    return true;
}

static bool add_started(RfsmHistory *history, const cJSON *data, RfsmError **err)
{
    const RfsmStep *step = step_of(history, data, true, err);
    if (!step || !names_step(data, step, err))
        return false;
    g_hash_table_insert(history->begun, (void *)rfsm_json_text(data, "step"), (void *)data);
    return true;
}

static bool add_noted(RfsmHistory *history, const cJSON *data, RfsmError **err)
{
    int64_t tokens = rfsm_json_int(data, "spent.tokens", 0);
    double cost = rfsm_json_number(data, "spent.cost", 0);
    if (!step_of(history, data, false, err))
        return false;
    if (!rfsm_json_text(data, "kind") || tokens < 0 || cost < 0)
        return disagree(err, "a note needs a kind, and cannot give spending back");
    history->tokens = MIN(history->tokens + tokens, INT64_MAX / 2);
    history->cost += cost;
    return true;
}

static bool add_reported(RfsmHistory *history, const cJSON *data, RfsmError **err)
{
    const RfsmStep *step = step_of(history, data, false, err);
    if (!step || !names_step(data, step, err))
        return false;
    const cJSON *answer = rfsm_history_answer(history, rfsm_json_text(data, "step"));
    if (rfsm_fields_find(step->action->facts, "granted") &&
        rfsm_json_true(data, "facts.granted") != rfsm_json_true(answer, "granted"))
        return disagree(err, "no person gave the answer that '%s' reports", step->name);
    return rfsm_machine_report(history->machine, step, rfsm_json_get(data, "facts"), err);
}

static bool add_failed(RfsmHistory *history, const cJSON *data, RfsmError **err)
{
    if (!step_of(history, data, false, err))
        return false;
    rfsm_machine_fail(history->machine, rfsm_json_text(data, "reason"));
    history->error = rfsm_json_get(data, "error");
    return true;
}

static bool add_paused(RfsmHistory *history, const cJSON *data, RfsmError **err)
{
    if (rfsm_json_get(data, "step") && !step_of(history, data, false, err))
        return false;
    history->pending = data;
    return true;
}

static bool add_answered(RfsmHistory *history, const cJSON *data, RfsmError **err)
{
    const char *step = rfsm_json_text(data, "step"), *digest = rfsm_json_text(data, "digest");
    if (!digest || !rfsm_json_is(history->pending, "digest", digest) ||
        !rfsm_json_is(history->pending, "step", step))
        return disagree(err, "it answers a question that was not waiting");
    if (step)
        g_hash_table_insert(history->answers, (void *)step, (void *)data);
    history->pending = NULL;
    return true;
}

static bool add_break(RfsmHistory *history, const cJSON *data G_GNUC_UNUSED,
                      RfsmError **err G_GNUC_UNUSED)
{
    history->pending = NULL;
    return true;
}

static bool add_stopped(RfsmHistory *history, const cJSON *data, RfsmError **err)
{
    if (rfsm_machine_due(history->machine).kind == RFSM_DUE_END)
        return something_else_is_due(history, err);
    rfsm_machine_stop(history->machine);
    return add_break(history, data, err);
}

static bool add_ended(RfsmHistory *history, const cJSON *data, RfsmError **err)
{
    RfsmDue due = rfsm_machine_due(history->machine);
    if (due.kind != RFSM_DUE_END || !rfsm_json_is(data, "outcome", due.outcome))
        return something_else_is_due(history, err);
    history->outcome = rfsm_json_text(data, "outcome");
    return true;
}

static const struct Kind {
    const char *type;
    bool (*add)(RfsmHistory *history, const cJSON *data, RfsmError **err);
    bool ends_wait; /* only these may follow a pause, and the time before them is not work */
} kinds[] = {
    {"sealed", add_sealed, true},      {"entered", add_entered, false},
    {"started", add_started, false},   {"noted", add_noted, false},
    {"reported", add_reported, false}, {"failed", add_failed, false},
    {"paused", add_paused, false},     {"answered", add_answered, true},
    {"resumed", add_break, true},      {"interrupted", add_break, false},
    {"stopped", add_stopped, true},    {"ended", add_ended, false},
};

static const struct Kind *kind_of(const RfsmHistory *history, const cJSON *event, RfsmError **err)
{
    const struct Kind *kind = kinds;
    const char *type = rfsm_json_text(event, "type");
    while (kind < kinds + G_N_ELEMENTS(kinds) && !g_str_equal(type, kind->type))
        kind++;
    if (kind == kinds + G_N_ELEMENTS(kinds))
        disagree(err, "its type is unknown");
    else if (history->outcome)
        disagree(err, "the run had already ended");
    else if ((kind->add == add_sealed) != (history->events->len == 0))
        disagree(err, "a run is sealed once, by its first event");
    else if (history->pending && !rfsm_json_true(history->pending, "live") && !kind->ends_wait)
        disagree(err, "the run was waiting");
    else
        return kind;
    return NULL;
}

static bool is_over_budget(const RfsmHistory *history)
{
    return history->tokens >= rfsm_json_int(history->plan, "budget.tokens", INT64_MAX) ||
           history->cost >= rfsm_json_number(history->plan, "budget.cost", INFINITY) ||
           history->worked_ms >= rfsm_json_int(history->plan, "budget.run_timeout", INT64_MAX);
}

bool rfsm_history_add(RfsmHistory *history, cJSON *event, RfsmError **err)
{
    g_autoptr(cJSON) owned = event;
    const cJSON *previous = rfsm_history_last(history, NULL);
    const struct Kind *kind =
        rfsm_event_check(event, previous, err) ? kind_of(history, event, err) : NULL;
    if (!kind || !kind->add(history, rfsm_json_get(event, "data"), err))
        return rfsm_error_prefix(err, "event %u: ", history->events->len + 1);

    g_ptr_array_add(history->events, g_steal_pointer(&owned));
    if (!previous)
        history->run = rfsm_json_text(event, "run");
    if (!kind->ends_wait) {
        int64_t gap_ms = rfsm_json_int(event, "at", 0) - rfsm_json_int(previous, "at", 0);
        history->worked_ms = MIN(history->worked_ms + MAX(gap_ms, 0), INT64_MAX / 2);
    }
    if (!history->exhausted_at && is_over_budget(history)) {
        history->exhausted_at = history->events->len;
        rfsm_machine_exhaust(history->machine);
    }
    return true;
}

void rfsm_history_replace_plan(RfsmHistory *history, cJSON *plan)
{
    cJSON_Delete(history->moved);
    history->plan = history->moved = plan;
}

const cJSON *rfsm_history_last(const RfsmHistory *history, const char *type)
{
    for (guint i = history->events->len; i-- > 0;)
        if (!type || rfsm_json_is(history->events->pdata[i], "type", type))
            return history->events->pdata[i];
    return NULL;
}

static const cJSON *note_at(const RfsmHistory *history, guint index, const char *kind)
{
    const cJSON *event = history->events->pdata[index];
    const cJSON *data = rfsm_json_is(event, "type", "noted") ? rfsm_json_get(event, "data") : NULL;
    return !kind || rfsm_json_is(data, "kind", kind) ? data : NULL;
}

static GPtrArray *notes_from(const RfsmHistory *history, guint first, const char *kind,
                             const char *step)
{
    GPtrArray *notes = g_ptr_array_new();
    for (guint i = first; i < history->events->len; i++) {
        const cJSON *note = note_at(history, i, kind);
        if (note && (!step || rfsm_json_is(note, "step", step)))
            g_ptr_array_add(notes, (void *)note);
    }
    return notes;
}

/* One past the index of the last note of a kind; 0 if there is none. */
static guint end_of_latest(const RfsmHistory *history, const char *kind)
{
    guint end = history->events->len;
    while (end > 0 && !note_at(history, end - 1, kind))
        end--;
    return end;
}

GPtrArray *rfsm_history_notes(const RfsmHistory *history, const char *kind, const char *step)
{
    return notes_from(history, 0, kind, step);
}

GPtrArray *rfsm_history_notes_since(const RfsmHistory *history, const char *kind, const char *mark)
{
    return notes_from(history, end_of_latest(history, mark), kind, NULL);
}

const cJSON *rfsm_history_latest(const RfsmHistory *history, const char *kind)
{
    guint end = end_of_latest(history, kind);
    return end ? note_at(history, end - 1, kind) : NULL;
}

bool rfsm_history_is_undecided(const RfsmHistory *history)
{
    return rfsm_json_get(history->pending, "digest") && !rfsm_json_true(history->pending, "live");
}

bool rfsm_history_has_begun(const RfsmHistory *history, const char *step)
{
    return g_hash_table_contains(history->begun, step);
}

const cJSON *rfsm_history_answer(const RfsmHistory *history, const char *step)
{
    return g_hash_table_lookup(history->answers, step);
}

int rfsm_history_count(const RfsmHistory *history, unsigned traits)
{
    int count = 0;
    GHashTableIter steps;
    g_hash_table_iter_init(&steps, history->begun);
    for (void *data = NULL; g_hash_table_iter_next(&steps, NULL, &data);)
        count += rfsm_catalog_has(history->catalog, rfsm_json_text(data, "action"), traits);
    return count;
}

void rfsm_history_free(RfsmHistory *history)
{
    if (!history)
        return;
    rfsm_machine_free(history->machine);
    rfsm_workflow_free(history->workflow);
    g_hash_table_unref(history->begun);
    g_hash_table_unref(history->answers);
    g_ptr_array_unref(history->path);
    g_ptr_array_unref(history->events);
    cJSON_Delete(history->moved);
    g_free(history);
}
