#include <string.h>

#include "states/agents/brief.h"
#include "states/record/record.h"

static void add_item(GStrvBuilder *items, char *line)
{
    g_strv_builder_add(items, line);
    g_free(line);
}

static const char *criterion_text(const RfsmPlan *plan, const char *id)
{
    RFSM_EACH (criterion, plan->order.criteria)
        if (rfsm_same(criterion->id, id))
            return criterion->text;
    return "";
}

/* What the reviewers of the present candidate left unproven. */
static void list_criteria(const RfsmRecord *record, GStrvBuilder *items)
{
    bool reviewed = false;
    RFSM_EACH (verdict, record->current.verdicts) {
        if (verdict->status == RFSM_DECIDED_INVALID)
            add_item(items, g_strdup_printf("'%s' gave no valid verdict.", verdict->note.name));
        RFSM_EACH (judged, verdict->criteria) {
            reviewed = true;
            if (judged->decision != RFSM_DECIDED_PROVEN)
                add_item(items, g_strdup_printf("%s is %s: %s\nThe reviewer: %s", judged->id,
                                                rfsm_decision_names[judged->decision],
                                                criterion_text(record->plan, judged->id),
                                                judged->evidence));
        }
    }
    RFSM_EACH (criterion, reviewed ? NULL : record->plan->order.criteria)
        add_item(items, g_strdup_printf("%s was not reviewed: %s", criterion->id, criterion->text));
}

static void list_facts(const RfsmCall *call, GStrvBuilder *items)
{
    RFSM_JSON_EACH (name, rfsm_json_get(rfsm_call_params(call), "show")) {
        g_autofree char *value = rfsm_brief_fact(call, name->valuestring);
        add_item(items, g_strdup_printf("%s:%c%s", name->valuestring,
                                        strchr(value, '\n') ? '\n' : ' ', value));
    }
}

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err G_GNUC_UNUSED)
{
    const RfsmRecord *record = rfsm_call_record(call);
    const RfsmCandidateNote *candidate = record->candidate;
    bool named = !g_str_equal(rfsm_call_name(call), "confirm");
    g_autoptr(GStrvBuilder) items = g_strv_builder_new();
    if (!named) {
        list_criteria(record, items);
        RFSM_EACH (path, candidate ? candidate->protected : NULL)
            add_item(items, g_strconcat("It changes the protected path ", path, NULL));
    }
    list_facts(call, items);

    const RfsmQuestion question = {
        .message = rfsm_json_text_or(rfsm_call_params(call), "question",
                                     named ? "Go on?" : "Accept the change in spite of this?"),
        .items = rfsm_pool_texts(rfsm_call_pool(call), g_strv_builder_end(items)),
        .run = record->run,
        .step = rfsm_call_key(call),
        .tree = {true, candidate ? candidate->tree : NULL},
    };
    g_autoptr(cJSON) json = RFSM_WRITE(RfsmQuestion, &question);
    g_autofree char *digest = rfsm_json_digest(json);
    bool granted = false;
    RfsmEnding ending = rfsm_call_decide(call, "confirm", digest, &question, &granted);
    rfsm_json_put_bool(facts, "granted", granted);
    return ending;
}

const RfsmAction rfsm_action_confirm = {
    .name = "confirm",
    .summary = "Show a person every unproven criterion and protected path; with `as`, ask another "
               "question.",
    .prefix = "confirm",
    .nameable = true,
    .params = RFSM_FIELDS(
        {"question", RFSM_TYPE_TEXT, "What to ask."},
        {"show", RFSM_TYPE_LIST, "Facts to show under the question.", .item = &rfsm_field_text}),
    .facts = RFSM_FIELDS({"granted", RFSM_TYPE_BOOL, "The person said yes."}),
    .shape = {.evidence = true},
    .shows = "show",
    .run = run,
};
