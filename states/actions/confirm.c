#include <string.h>

#include "states/agents/brief.h"

static void add_item(cJSON *items, char *line)
{
    rfsm_json_add_text(items, line);
    g_free(line);
}

static const char *criterion_text(const cJSON *plan, const char *id)
{
    RFSM_JSON_EACH (criterion, rfsm_json_get(plan, "order.criteria"))
        if (rfsm_json_is(criterion, "id", id))
            return rfsm_json_text_or(criterion, "text", "");
    return "";
}

/* What the reviewers of the present candidate left unproven. */
static void list_criteria(const RfsmCall *call, cJSON *items)
{
    const cJSON *plan = rfsm_call_plan(call);
    g_autoptr(GPtrArray) notes = rfsm_call_notes(call, NULL, RFSM_SPAN_RUN);
    guint first = notes->len;
    while (first > 0 && !rfsm_json_is(notes->pdata[first - 1], "kind", "candidate"))
        first--;
    bool judged = false;
    for (guint i = first; i < notes->len; i++) {
        if (!rfsm_json_is(notes->pdata[i], "kind", "verdict"))
            continue;
        if (rfsm_json_is(notes->pdata[i], "status", "invalid"))
            add_item(items, g_strdup_printf("'%s' gave no valid verdict.",
                                            rfsm_json_text(notes->pdata[i], "name")));
        RFSM_JSON_EACH (criterion, rfsm_json_get(notes->pdata[i], "criteria")) {
            const char *id = rfsm_json_text_or(criterion, "id", "");
            judged = true;
            if (!rfsm_json_is(criterion, "decision", "proven"))
                add_item(items, g_strdup_printf("%s is %s: %s\nThe reviewer: %s", id,
                                                rfsm_json_text(criterion, "decision"),
                                                criterion_text(plan, id),
                                                rfsm_json_text_or(criterion, "evidence", "")));
        }
    }
    RFSM_JSON_EACH (criterion, judged ? NULL : rfsm_json_get(plan, "order.criteria"))
        add_item(items, g_strdup_printf("%s was not reviewed: %s", rfsm_json_text(criterion, "id"),
                                        rfsm_json_text(criterion, "text")));
}

static void list_facts(const RfsmCall *call, cJSON *items)
{
    RFSM_JSON_EACH (name, rfsm_json_get(rfsm_call_params(call), "show")) {
        g_autofree char *value = rfsm_brief_fact(call, name->valuestring);
        add_item(items, g_strdup_printf("%s:%c%s", name->valuestring,
                                        strchr(value, '\n') ? '\n' : ' ', value));
    }
}

static RfsmEnding run(RfsmCall *call, cJSON *facts, RfsmError **err G_GNUC_UNUSED)
{
    const cJSON *params = rfsm_call_params(call);
    const cJSON *candidate = rfsm_call_latest(call, "candidate", RFSM_SPAN_RUN);
    bool named = !g_str_equal(rfsm_call_name(call), "confirm");

    g_autoptr(cJSON) request = cJSON_CreateObject();
    rfsm_json_put_text(request, "message",
                       rfsm_json_text_or(params, "question",
                                         named ? "Go on?" : "Accept the change in spite of this?"));
    rfsm_json_put_text(request, "run", rfsm_call_run(call));
    rfsm_json_put_text(request, "step", rfsm_call_key(call));
    rfsm_json_put_text(request, "tree", rfsm_json_text(candidate, "tree"));
    cJSON *items = cJSON_AddArrayToObject(request, "items");
    if (!named) {
        list_criteria(call, items);
        RFSM_JSON_EACH (path, rfsm_json_get(candidate, "protected"))
            add_item(items, g_strconcat("It changes the protected path ", path->valuestring, NULL));
    }
    list_facts(call, items);

    g_autofree char *digest = rfsm_json_digest(request);
    bool granted = false;
    RfsmEnding ending = rfsm_call_decide(call, "confirm", digest, request, &granted);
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
