#include "engine/run/history.h"

#include <math.h>

#include "engine/workflow/defaults.h"

#define disagree(err, ...) rfsm_fail(err, RFSM_ERROR_INVALID, NULL, __VA_ARGS__)

typedef struct RfsmLimits Limits;
static const RfsmField RFSM_TABLE(Limits)[] = {
    RFSM_OPTIONAL(Limits, rounds, INT, NULL),
    RFSM_OPTIONAL(Limits, tokens, INT, NULL),
    RFSM_OPTIONAL(Limits, run_timeout, INT, NULL),
    RFSM_OPTIONAL(Limits, cost, NUMBER, NULL),
    {0},
};

static const RfsmField RFSM_TABLE(RfsmTerms)[] = {
    RFSM_KEY(RfsmTerms, budget, OBJECT(Limits), NULL),
    RFSM_OPTIONAL(RfsmTerms, round_limit, INT, NULL),
    RFSM_KEY(RfsmTerms, workflow, JSON(MAP), NULL),
    RFSM_OPTIONAL(RfsmTerms, until, TEXT, NULL),
    {0},
};

RfsmHistory *rfsm_history_new(const RfsmVocabulary *vocabulary)
{
    RfsmPool *pool = rfsm_pool_new();
    RfsmHistory *history = RFSM_NEW(pool, RfsmHistory, vocabulary, pool);
    history->begun = rfsm_pool_index(pool);
    history->answers = rfsm_pool_index(pool);
    return history;
}

RfsmMachine *rfsm_history_start(const RfsmHistory *history, const RfsmWorkflow *workflow)
{
    RfsmMachine *machine = rfsm_machine_new(workflow, history->terms->budget.rounds);
    rfsm_machine_limit(machine, RFSM_OR(history->terms->round_limit, INT64_MAX));
    return machine;
}

char *rfsm_history_key(const RfsmHistory *history, const RfsmStep *step)
{
    return g_strdup_printf("%s.%d.%d", rfsm_machine_state(history->machine),
                           rfsm_machine_visit(history->machine), step->index + 1);
}

static const RfsmField *find_kind(const RfsmHistory *history, const RfsmStep *step,
                                  const char *kind)
{
    const RfsmField *own = step->action->note;
    RFSM_EACH (form, history->vocabulary->notes)
        if (rfsm_same(form->name, kind))
            return form;
    return own && rfsm_same(own->name, kind) ? own : NULL;
}

static bool something_else_is_due(const RfsmHistory *history, RfsmError **err)
{
    RfsmDue due = rfsm_machine_due(history->machine);
    if (due.kind == RFSM_DUE_END)
        return disagree(err, "the workflow ends here, with the outcome %s", due.outcome);
    if (due.kind == RFSM_DUE_STEPS)
        return disagree(err, "the workflow runs the step '%s' here", due.steps[0]->name);
    return disagree(err, "the recorded facts lead to '%s' (%s%s)", due.move.to,
                    due.move.row ? "row " : "",
                    rfsm_or(due.move.row, rfsm_or(due.move.reason, "")));
}

/* Gives the event its step, which must be due and, unless the event starts it, have begun. */
static bool find_step(const RfsmHistory *history, RfsmEvent *event, const char *named,
                      RfsmError **err)
{
    RfsmDue due = rfsm_machine_due(history->machine);
    RFSM_EACH (step, due.kind == RFSM_DUE_STEPS ? due.steps : NULL) {
        g_autofree char *key = rfsm_history_key(history, step);
        if (!rfsm_same(key, named))
            continue;
        event->step = step;
        return rfsm_history_has_begun(history, key) == !event->started ||
               disagree(err, "the step %s has %s begun", key, event->started ? "already" : "not");
    }
    something_else_is_due(history, err);
    return false;
}

static bool names_step(const RfsmHistory *history, RfsmEvent *event, const RfsmStepEvent *data,
                       RfsmError **err)
{
    return find_step(history, event, data->step, err) &&
           ((rfsm_same(data->action, event->step->action->name) &&
             rfsm_same(data->name, event->step->name)) ||
            disagree(err, "the workflow has the action '%s' in this place",
                     event->step->action->name));
}

static bool add_sealed(RfsmHistory *history, const RfsmEvent *event, RfsmError **err)
{
    const RfsmSealed *sealed = event->sealed;
    if (sealed->format > RFSM_EVENT_FORMAT)
        return rfsm_fail(err, RFSM_ERROR_INVALID, "upgrade rfsm",
                         "the log has format %lld, and this rfsm reads 1 to %d",
                         (long long)sealed->format, RFSM_EVENT_FORMAT);
    g_autofree char *digest = rfsm_json_digest(sealed->plan);
    if (!rfsm_same(sealed->digest, digest))
        return disagree(err, "the plan does not match its digest");
    const RfsmTerms *terms = RFSM_READ(history->pool, RfsmTerms, sealed->plan, err);
    const RfsmPlan *plan =
        rfsm_table_read(history->pool, history->vocabulary->plan, sealed->plan, err);
    if (!terms || !plan)
        return rfsm_error_prefix(err, "no rfsm wrote this plan: ");
    history->workflow = rfsm_workflow_unseal(terms->workflow, history->vocabulary->actions, err);
    if (!RFSM_KEEP(history->pool, history->workflow, rfsm_workflow_free))
        return false;
    history->run = event->run;
    history->plan = history->sealed_plan = plan;
    history->digest = sealed->digest;
    history->terms = terms;
    history->machine = rfsm_history_start(history, history->workflow);
    return RFSM_KEEP(history->pool, history->machine, rfsm_machine_free);
}

static bool add_entered(RfsmHistory *history, const RfsmEntered *entered, RfsmError **err)
{
    RfsmDue due = rfsm_machine_due(history->machine);
    if (due.kind != RFSM_DUE_MOVE || !rfsm_same(entered->state, due.move.to) ||
        !rfsm_same(entered->from, rfsm_machine_state(history->machine)) ||
        !rfsm_same(entered->row, due.move.row) || !rfsm_same(entered->reason, due.move.reason))
        return something_else_is_due(history, err);
    g_autoptr(cJSON) because = rfsm_machine_explain(history->machine);
    if (!rfsm_same(entered->guard, due.move.guard) ||
        !cJSON_Compare(because, entered->because, true))
        return disagree(err, "its guard, or the values given for it, are not the recorded ones");
    rfsm_machine_move(history->machine);
    RFSM_APPEND(history->pool, history->path, entered->state);
    history->reason = entered->reason;
    return true;
}

static bool add_noted(RfsmHistory *history, RfsmEvent *event, RfsmError **err)
{
    if (!find_step(history, event, event->note->step, err))
        return false;
    const RfsmField *form = find_kind(history, event->step, event->note->kind);
    RfsmNote *note =
        form ? rfsm_table_read(history->pool, form, event->data, err) : (RfsmNote *)event->note;
    const cJSON *spending = rfsm_json_get(event->data, "spent");
    const RfsmSpent *spent =
        spending ? RFSM_READ(history->pool, RfsmSpent, spending, err) : &(RfsmSpent){0};
    if (!note || !spent)
        return rfsm_error_prefix(err, "no rfsm wrote this %.40s: ", event->note->kind);
    note->form = form;
    note->seq = event->seq;
    event->note = note;
    history->tokens = MIN(history->tokens + RFSM_OR(spent->tokens, 0), INT64_MAX / 2);
    history->cost += RFSM_OR(spent->cost, 0);
    return true;
}

/* Those of RFSM_ANSWER_FACTS that a report has. */
static bool tells_answer(const cJSON *facts, const RfsmAnswered *answer)
{
    g_autoptr(cJSON) given = cJSON_CreateObject();
    rfsm_answer_report(answer, given);
    RFSM_JSON_EACH (fact, given)
        if (rfsm_json_get(facts, fact->string) &&
            !cJSON_Compare(rfsm_json_get(facts, fact->string), fact, true))
            return false;
    return true;
}

static bool add_reported(RfsmHistory *history, RfsmEvent *event, RfsmError **err)
{
    const RfsmStepEvent *reported = event->reported;
    if (!names_step(history, event, reported, err))
        return false;
    const RfsmAnswered *answer = rfsm_history_answer(history, reported->step);
    if (rfsm_fields_find(event->step->action->facts, "granted") &&
        !tells_answer(reported->facts, answer))
        return disagree(err, "no person gave the answer that '%s' reports", event->step->name);
    return rfsm_machine_report(history->machine, event->step, reported->facts, err);
}

static bool add_answered(RfsmHistory *history, const RfsmAnswered *answer, RfsmError **err)
{
    const RfsmPaused *pending = history->pending;
    if (!pending || !rfsm_same(pending->digest, answer->digest) ||
        !rfsm_same(pending->step, answer->step))
        return disagree(err, "it answers a question that was not waiting");
    if (answer->step)
        g_hash_table_insert(history->answers, (void *)answer->step, (void *)answer);
    history->pending = NULL;
    return true;
}

/* Checks an event against the machine, and moves both on. */
static bool apply(RfsmHistory *history, RfsmEvent *event, RfsmError **err)
{
    RfsmDue due = event->sealed ? (RfsmDue){0} : rfsm_machine_due(history->machine);
    switch (event->type) {
    case RFSM_EVENT_SEALED:
        return add_sealed(history, event, err);
    case RFSM_EVENT_ENTERED:
        return add_entered(history, event->entered, err);
    case RFSM_EVENT_STARTED:
        return names_step(history, event, event->started, err) &&
               g_hash_table_add(history->begun, (void *)event->started->step);
    case RFSM_EVENT_NOTED:
        return add_noted(history, event, err);
    case RFSM_EVENT_REPORTED:
        return add_reported(history, event, err);
    case RFSM_EVENT_ANSWERED:
        return add_answered(history, event->answered, err);
    case RFSM_EVENT_FAILED:
        if (!find_step(history, event, event->failed->step, err))
            return false;
        rfsm_machine_fail(history->machine, event->failed->reason);
        history->error = &event->failed->error;
        break;
    case RFSM_EVENT_PAUSED:
        if (event->paused->step && !find_step(history, event, event->paused->step, err))
            return false;
        history->pending = event->paused;
        break;
    case RFSM_EVENT_RESUMED:
    case RFSM_EVENT_INTERRUPTED:
        history->pending = NULL;
        break;
    case RFSM_EVENT_STOPPED:
        if (due.kind == RFSM_DUE_END)
            return something_else_is_due(history, err);
        rfsm_machine_stop(history->machine);
        history->pending = NULL;
        break;
    case RFSM_EVENT_ENDED:
        if (due.kind != RFSM_DUE_END || !rfsm_same(event->ended->outcome, due.outcome))
            return something_else_is_due(history, err);
        history->outcome = event->ended->outcome;
        break;
    }
    return true;
}

/* Only these may follow a pause, and the time before them is not work. */
static bool ends_wait(const RfsmEvent *event)
{
    return event->answered || event->stopped || event->type == RFSM_EVENT_RESUMED;
}

static bool may_come(const RfsmHistory *history, const RfsmEvent *event, RfsmError **err)
{
    if (history->outcome)
        return disagree(err, "the run had already ended");
    if (!event->sealed == !history->last)
        return disagree(err, "a run is sealed once, by its first event");
    return !history->pending || history->pending->live || ends_wait(event) ||
           disagree(err, "the run was waiting");
}

/* Of the `ms` before an event, what went on meeting a limit or an outage is not work either. */
static void count_time(RfsmHistory *history, const RfsmEvent *event, int64_t ms)
{
    int64_t idle_ms = event->note ? rfsm_json_int(event->data, "spent.idle_ms", 0) : 0;
    idle_ms = event->paused && event->paused->passing ? ms : CLAMP(idle_ms, 0, ms);
    history->idle_ms = MIN(history->idle_ms + idle_ms, INT64_MAX / 2);
    history->worked_ms = MIN(history->worked_ms + ms - idle_ms, INT64_MAX / 2);
}

static bool is_over_budget(const RfsmHistory *history)
{
    const Limits *budget = &history->terms->budget;
    return history->tokens >= RFSM_OR(budget->tokens, INT64_MAX) ||
           history->cost >= RFSM_OR(budget->cost, INFINITY) ||
           history->worked_ms >= RFSM_OR(budget->run_timeout, INT64_MAX);
}

bool rfsm_history_add(RfsmHistory *history, cJSON *json, RfsmError **err)
{
    const RfsmEvent *previous = history->last;
    RfsmEvent *event =
        rfsm_event_read(history->pool, rfsm_pool_json(history->pool, json), previous, err);
    if (!event || !may_come(history, event, err) || !apply(history, event, err))
        return rfsm_error_prefix(err, "event %lld: ", (long long)history->count + 1);

    RFSM_APPEND(history->pool, history->events, event);
    history->last = event;
    history->count++;
    if (previous && !ends_wait(event))
        count_time(history, event, MAX(event->at - previous->at, 0));
    if (!history->exhausted_at && is_over_budget(history)) {
        history->exhausted_at = history->count;
        rfsm_machine_exhaust(history->machine);
    }
    return true;
}

void rfsm_history_derive(const RfsmHistory *history, const RfsmStep *step, const char *key,
                         int64_t before, cJSON *facts)
{
    if (!step->action->derive)
        return;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmTrail trail = {history, step, .before = before};
    int64_t start = before;
    while (start > 0 && !history->events[start - 1]->entered)
        start--;
    for (int64_t i = start; i < before; i++) {
        const RfsmNote *note = history->events[i]->note;
        if (note && g_str_equal(note->step, key))
            RFSM_APPEND(pool, trail.notes, note);
    }
    step->action->derive(&trail, facts);
}

const RfsmEvent *rfsm_history_last(const RfsmHistory *history, RfsmEventType type)
{
    for (int64_t i = history->count; i-- > 0;)
        if (history->events[i]->type == type)
            return history->events[i];
    return NULL;
}

bool rfsm_history_waits_on_card(const RfsmHistory *history)
{
    return history->pending && rfsm_same(history->pending->digest, history->digest);
}

int64_t rfsm_history_expiry(const RfsmHistory *history)
{
    const RfsmEvent *approval = NULL;
    RFSM_EACH (event, history->events)
        if (event->answered && g_str_equal(event->answered->digest, history->digest))
            approval = event;
    return approval && !rfsm_same(approval->answered->who.channel, RFSM_CHANNEL_PARENT)
               ? approval->at + rfsm_approval_ms(history->terms->workflow)
               : 0;
}

bool rfsm_history_is_undecided(const RfsmHistory *history)
{
    return history->pending && history->pending->digest && !history->pending->live;
}

bool rfsm_history_has_begun(const RfsmHistory *history, const char *step)
{
    return g_hash_table_contains(history->begun, step);
}

const RfsmAnswered *rfsm_history_answer(const RfsmHistory *history, const char *step)
{
    return g_hash_table_lookup(history->answers, step);
}

void rfsm_history_free(RfsmHistory *history)
{
    rfsm_pool_free(history ? history->pool : NULL);
}
