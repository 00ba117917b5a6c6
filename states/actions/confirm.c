#include <string.h>

#include "engine/run/call.h"
#include "engine/workflow/fact.h"
#include "states/record/record.h"

static const char *criterion_text(const RfsmPlan *plan, const char *id)
{
    RFSM_EACH (criterion, plan->order.criteria)
        if (rfsm_same(criterion->id, id))
            return criterion->text;
    return "";
}

/* What the reviewers of the present candidate left unproven. */
static RfsmTexts list_criteria(RfsmPool *pool, const RfsmRecord *record)
{
    RfsmTexts items = RFSM_EMPTY;
    bool reviewed = false;
    RFSM_EACH (verdict, record->current.verdicts) {
        if (verdict->status == RFSM_DECIDED_INVALID)
            RFSM_APPEND(pool, items,
                        rfsm_pool_printf(pool, "'%s' gave no valid verdict.", verdict->note.name));
        RFSM_EACH (judged, verdict->criteria) {
            reviewed = true;
            const char *text = criterion_text(record->plan, judged->id);
            if (judged->decision != RFSM_DECIDED_PROVEN)
                RFSM_APPEND(pool, items,
                            rfsm_pool_printf(pool, "%s is %s: %s\nThe reviewer: %s", judged->id,
                                             rfsm_decision_names[judged->decision], text,
                                             judged->evidence));
        }
    }
    RFSM_EACH (criterion, reviewed ? NULL : record->plan->order.criteria)
        RFSM_APPEND(
            pool, items,
            rfsm_pool_printf(pool, "%s was not reviewed: %s", criterion->id, criterion->text));
    return items;
}

/* All that a person would be accepting. */
static RfsmTexts list_doubts(RfsmPool *pool, const RfsmRecord *record)
{
    RfsmTexts items = RFSM_EMPTY;
    RFSM_EXTEND(pool, items, rfsm_words_of_tests(pool, record->current.tested, true));
    RFSM_EACH (finding, rfsm_words_of_findings(pool, record->current.serious))
        RFSM_APPEND(pool, items, rfsm_pool_printf(pool, "A serious finding: %s", finding));
    RFSM_EXTEND(pool, items, list_criteria(pool, record));
    RFSM_EACH (path, record->candidate ? record->candidate->protected : NULL)
        RFSM_APPEND(pool, items, rfsm_pool_printf(pool, "It changes the protected path %s", path));
    return items;
}

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err)
{
    const RfsmRecord *record = rfsm_call_record(call);
    const RfsmCandidateNote *candidate = record->candidate;
    bool named = !g_str_equal(rfsm_call_name(call), "confirm");
    RfsmPool *pool = rfsm_call_pool(call);
    RfsmTexts items = named ? RFSM_EMPTY : list_doubts(pool, record);
    RFSM_JSON_EACH (name, rfsm_json_get(rfsm_call_params(call), "show")) {
        g_autofree char *value =
            rfsm_fact_text(rfsm_json_get(rfsm_call_facts(call), name->valuestring));
        char gap = strchr(value, '\n') ? '\n' : ' ';
        RFSM_APPEND(pool, items, rfsm_pool_printf(pool, "%s:%c%s", name->valuestring, gap, value));
    }

    const RfsmQuestion question = {
        .message = rfsm_json_text_or(rfsm_call_params(call), "question",
                                     named ? "Go on?" : "Accept the change in spite of this?"),
        .items = items,
        .run = record->run,
        .step = rfsm_call_key(call),
        .tree = {true, candidate ? candidate->tree : NULL},
    };
    RfsmEnding ending = rfsm_call_decide(call, "confirm", NULL, &question, &(RfsmAnswered){0}, err);
    rfsm_call_report_answer(call, facts);
    return ending;
}

const RfsmAction rfsm_action_confirm = {
    .name = "confirm",
    .summary = "Show a person every weakened test, serious finding, unproven criterion and "
               "protected path; with `as`, ask another question.",
    .prefix = "confirm",
    .nameable = true,
    .params = RFSM_FIELDS(
        {"question", RFSM_TYPE_TEXT, "What to ask."},
        {"show", RFSM_TYPE_LIST, "Facts to show under the question.", .item = &rfsm_field_text}),
    .facts = RFSM_FIELDS(RFSM_ANSWER_FACTS("The person said yes.")),
    .shape = {.evidence = true},
    .shows = "show",
    .run = run,
};
