#include "states/record/record.h"

static void count_calls(RfsmSpending *sum, const RfsmSpending *more)
{
    sum->cost.known = more->cost.known && (!sum->calls || sum->cost.known);
    sum->cost.value += RFSM_OR(more->cost, 0);
    sum->tokens.known |= more->tokens.known;
    sum->tokens.value = MIN(sum->tokens.value + RFSM_OR(more->tokens, 0), INT64_MAX / 2);
    sum->calls = MIN(sum->calls + more->calls, INT64_MAX / 2);
}

static void add_spending(RfsmPool *pool, RfsmRecord *record, RfsmSpending more)
{
    if (!RFSM_LOOKUP(record->spent_by_role, more.key))
        RFSM_APPEND(pool, record->spent_by_role, RFSM_NEW(pool, RfsmSpending, more.key));
    count_calls((RfsmSpending *)RFSM_LOOKUP(record->spent_by_role, more.key), &more);
    count_calls(&record->spent, &more);
}

static void add_call(RfsmPool *pool, RfsmRecord *record, const RfsmCallNote *call)
{
    add_spending(
        pool, record,
        (RfsmSpending){rfsm_agent_role_names[call->role], 1, call->spent.tokens, call->spent.cost});
    RFSM_APPEND(pool, record->calls, call);
    if (call->role == RFSM_AGENT_WRITER)
        record->writer_call = call;
}

static void add_child(RfsmPool *pool, RfsmRecord *record, const RfsmChildNote *child)
{
    if (child->calls)
        add_spending(pool, record,
                     (RfsmSpending){"children",
                                    child->calls,
                                    child->spent.tokens,
                                    {!child->unpriced, RFSM_OR(child->spent.cost, 0)}});
    for (size_t i = RFSM_COUNT(record->children); i-- > 0;) {
        if (g_str_equal(record->children[i]->run, child->run)) {
            ((const RfsmChildNote **)record->children)[i] = child;
            return;
        }
    }
    RFSM_APPEND(pool, record->children, child);
}

static void add_note(RfsmPool *pool, RfsmRecord *record, const RfsmNote *note)
{
#define IS(T) (note->form == &RFSM_KIND(T))
#define AS(T) RFSM_NOTE_AS(T, note)
    RFSM_APPEND(pool, record->notes, note);
    if (IS(RfsmCandidateNote)) {
        record->candidate = AS(RfsmCandidateNote);
        RFSM_APPEND(pool, record->candidates, record->candidate);
        record->current.commands = NULL;
        record->current.tested = NULL;
        record->current.verdicts = NULL;
    } else if (IS(RfsmCommandNote)) {
        RFSM_APPEND(pool, record->commands, AS(RfsmCommandNote));
        RFSM_APPEND(pool, record->current.commands, AS(RfsmCommandNote));
    } else if (IS(RfsmTestedNote)) {
        record->current.tested = AS(RfsmTestedNote);
        RFSM_APPEND(pool, record->tested, record->current.tested);
    } else if (IS(RfsmVerdictNote)) {
        RFSM_APPEND(pool, record->verdicts, AS(RfsmVerdictNote));
        RFSM_APPEND(pool, record->current.verdicts, AS(RfsmVerdictNote));
    } else if (IS(RfsmCallNote)) {
        add_call(pool, record, AS(RfsmCallNote));
    } else if (IS(RfsmAnswerNote)) {
        RFSM_APPEND(pool, record->answers, AS(RfsmAnswerNote));
    } else if (IS(RfsmSteer)) {
        RFSM_APPEND(pool, record->steers, AS(RfsmSteer));
    } else if (IS(RfsmChildNote)) {
        add_child(pool, record, AS(RfsmChildNote));
    } else if (IS(RfsmForgeNote)) {
        RFSM_APPEND(pool, record->forged, AS(RfsmForgeNote));
    } else if (IS(RfsmNotice)) {
        RFSM_APPEND(pool, record->notices, AS(RfsmNotice)->text);
    } else if (IS(RfsmDeliveryNote)) {
        record->delivery = AS(RfsmDeliveryNote);
    } else if (IS(RfsmOutgoingNote)) {
        record->outgoing = AS(RfsmOutgoingNote);
    } else if (IS(RfsmAuthorizationNote)) {
        record->authorization = AS(RfsmAuthorizationNote);
    } else if (IS(RfsmPublicationNote)) {
        record->publication = AS(RfsmPublicationNote);
    } else if (IS(RfsmCiNote)) {
        record->ci = AS(RfsmCiNote);
    }
}

static void add_review(RfsmPool *pool, RfsmRecord *record)
{
    g_autoptr(GHashTable) worst = g_hash_table_new(g_str_hash, g_str_equal);
    RFSM_EACH (verdict, record->current.verdicts) {
        RFSM_EACH (judged, verdict->criteria) {
            const RfsmJudgement *other = g_hash_table_lookup(worst, judged->id);
            if (!other || judged->decision < other->decision ||
                (judged->decision == other->decision && judged->backing > other->backing))
                g_hash_table_insert(worst, (void *)judged->id, (void *)judged);
        }
        RFSM_EXTEND(pool, record->current.findings, verdict->findings);
        for (int64_t i = 0; i < verdict->serious && verdict->findings[i]; i++)
            RFSM_APPEND(pool, record->current.serious, verdict->findings[i]);
    }
    RFSM_EACH (criterion, record->plan->order.criteria) {
        const RfsmJudgement *judged = g_hash_table_lookup(worst, criterion->id);
        RfsmStanding standing = {criterion->id, criterion->text,
                                 judged ? rfsm_decision_names[judged->decision] : NULL,
                                 judged ? judged->evidence : NULL, judged};
        if (judged && judged->decision == RFSM_DECIDED_PROVEN) {
            standing.backing = rfsm_backing_names[judged->backing];
            standing.tests = judged->tests;
        }
        RFSM_APPEND(pool, record->criteria, RFSM_COPY(pool, RfsmStanding, &standing));
    }
}

static void add_facts(RfsmPool *pool, RfsmRecord *record)
{
    g_autoptr(cJSON) facts = rfsm_machine_facts(record->history->machine);
    cJSON *flat = rfsm_pool_json(pool, cJSON_CreateObject());
    for (const RfsmField *gate = RFSM_TABLE(RfsmGates); gate->name; gate++)
        rfsm_json_put_copy(flat, gate->name, rfsm_json_get(facts, gate->name));
    const RfsmGates *gates = RFSM_READ(pool, RfsmGates, flat, NULL);
    if (gates)
        record->gates = *gates;
    record->delivered =
        rfsm_json_true(facts, "deliver.ok") || rfsm_json_true(facts, "hand_over.ok");
    if (record->history->outcome)
        record->answer = rfsm_pool_text(pool, rfsm_machine_result(record->history->machine));
}

const RfsmRecord *rfsm_record_fold(RfsmPool *pool, const RfsmHistory *history)
{
    RfsmRecord *record =
        RFSM_NEW(pool, RfsmRecord, history, history->run, history->plan, history->pending);
    RFSM_EACH (event, history->events) {
        unsigned traits = event->step ? event->step->action->traits : 0;
        record->rounds += event->started && event->step && event->step->action->shape.round &&
                          !rfsm_plan_is_recheck(record->plan);
        record->inspections += event->started && traits & RFSM_TRAIT_RUNS_GATES;
        record->deliveries += event->started && traits & RFSM_TRAIT_DELIVERS;
        if (event->reported && traits & RFSM_TRAIT_DELIVERS &&
            rfsm_json_true(event->reported->facts, "ok"))
            record->delivered_at = event->seq;
        if (event->note)
            add_note(pool, record, event->note);
    }
    add_review(pool, record);
    add_facts(pool, record);
    return record;
}

RfsmLines rfsm_record_lines(const RfsmCandidateNote *candidate)
{
    RfsmLines lines = {0};
    RFSM_EACH (file, candidate->files) {
        lines.files += !file->moved_to;
        lines.added += RFSM_OR(file->added, 0);
        lines.removed += RFSM_OR(file->removed, 0);
    }
    return lines;
}

bool rfsm_record_is_failure(const RfsmCommandNote *command)
{
    return command->required && !command->ok;
}

bool rfsm_record_is_detour(const RfsmRecord *record, const RfsmCommandNote *command)
{
    RfsmPurpose purpose = command->purpose;
    bool setup = purpose == RFSM_PURPOSE_SETUP;
    if (purpose == RFSM_PURPOSE_VALIDATION || purpose == RFSM_PURPOSE_HELD ||
        purpose == RFSM_PURPOSE_CITED)
        return true;
    RFSM_EACH (later, record->commands) {
        if (later->note.seq > command->note.seq &&
            g_str_equal(later->note.step, command->note.step) &&
            rfsm_same(later->tree, command->tree) &&
            (setup || (later->purpose == purpose && g_str_equal(later->run, command->run))))
            return true;
    }
    /* Set-up that does not keep its step from judging the candidate was for another tree. */
    RFSM_EACH (note, setup ? record->notes : NULL)
        if ((RFSM_NOTE_AS(RfsmTestedNote, note) || RFSM_NOTE_AS(RfsmVerdictNote, note)) &&
            g_str_equal(note->step, command->note.step))
            return true;
    return false;
}

bool rfsm_record_ran_on_base(const RfsmRecord *record, const RfsmCommandNote *command)
{
    const char *tree = command->tree;
    RFSM_EACH (candidate, command->purpose == RFSM_PURPOSE_TEST ? record->candidates : NULL)
        tree = candidate->note.seq < command->note.seq ? candidate->tree : tree;
    return g_strcmp0(command->tree, tree) != 0;
}

int64_t rfsm_record_repeats(const RfsmRecord *record, const char *tree, int64_t round)
{
    int64_t repeats = 0;
    bool finished = false;
    RFSM_EACH (note, record->notes) {
        const RfsmCallNote *call = RFSM_NOTE_AS(RfsmCallNote, note);
        const RfsmCandidateNote *candidate = RFSM_NOTE_AS(RfsmCandidateNote, note);
        if (call && call->role == RFSM_AGENT_WRITER)
            finished = call->ok;
        if (finished && candidate && candidate->round < round &&
            g_str_equal(candidate->tree, tree)) {
            repeats++;
            finished = false; /* a round counts once */
        }
    }
    return repeats;
}

bool rfsm_record_has_told(const RfsmRecord *record, const char *start)
{
    RFSM_EACH (notice, record->notices)
        if (g_str_has_prefix(notice, start))
            return true;
    return false;
}
