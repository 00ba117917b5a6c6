#include "tools/ops/draft.h"

#include "engine/base/text.h"
#include "tools/ops/orders.h"

static void append_list(GString *order, const char *heading, RfsmTexts items)
{
    if (RFSM_COUNT(items))
        g_string_append_printf(order, "\n## %s\n", heading);
    RFSM_EACH (item, items) {
        g_auto(GStrv) lines = g_strsplit(item, "\n", 0);
        g_autofree char *indented = g_strjoinv("\n  ", lines);
        g_string_append_printf(order, "- %s\n", g_strstrip(indented));
    }
}

const char *rfsm_draft_compose(RfsmPool *pool, const RfsmOrderParts *parts)
{
    g_autoptr(cJSON) front = cJSON_CreateObject();
    if (parts->source_id)
        rfsm_json_put_text(front, "source_id", parts->source_id);
    if (parts->priority)
        rfsm_json_put_text(front, "priority", parts->priority);
    if (parts->scope)
        rfsm_json_put(front, "scope", rfsm_json_from_strv(parts->scope));
    g_autofree char *head = rfsm_yaml_print(front);
    g_autofree char *title = g_strdelimit(g_strdup(parts->title), "\r\n", ' ');

    GString *text = g_string_new(NULL);
    if (front->child)
        g_string_append_printf(text, "---\n%s---\n", head);
    g_string_append_printf(text, "# %s\n\n%s\n", title, parts->request);
    append_list(text, "Non-goals", parts->non_goals);
    append_list(text, "Acceptance", parts->acceptance);
    append_list(text, "Open questions", parts->questions);
    return rfsm_pool_text(pool, g_string_free(text, false));
}

const RfsmPlan *rfsm_draft_plan(RfsmPool *pool, const char *folder, const char *wish,
                                RfsmError **err)
{
    /* With a test named, none is detected. */
    const RfsmRequest request = {folder, .message = wish, .workflow = "draft", .built_in = true,
                                 .tests = RFSM_STRINGS("true")};
    RfsmPlan *plan = rfsm_orders_seal(pool, &request, err);
    if (plan) {
        plan->setup = plan->tests = NULL;
        plan->services = NULL;
        plan->executables = plan->copy = NULL;
        plan->detected = NULL;
    }
    return plan;
}

/* Its lines, without the bullets or numbers that the agent may have given them. */
static RfsmTexts items_of(RfsmPool *pool, const cJSON *answers, const char *key)
{
    g_autofree char *text = rfsm_text_clean(rfsm_json_text_or(answers, key, ""), -1);
    RfsmTexts items = rfsm_pool_texts(
        pool, rfsm_text_captures(text, "^\\h*(?:(?:[-*+]|\\d+[.)])\\h+)?(\\S.*?)\\h*$",
                                 G_REGEX_MULTILINE));
    return *items ? items : NULL;
}

const char *rfsm_draft_of(RfsmPool *pool, const RfsmRecord *record, const char **title,
                          RfsmError **err)
{
    const RfsmAnswerNote *note = RFSM_LAST(record->answers);
    if (!note || !rfsm_json_text(note->answers, "criteria")) {
        rfsm_fail(err, RFSM_ERROR_CONFLICT, NULL, "run %s has drafted no order", record->run);
        return RFSM_NULL(rfsm_error_hint(err, "see why: rfsm status %s", record->run));
    }
    const cJSON *answers = note->answers;
    const char *line = rfsm_pool_text(pool, rfsm_text_line(rfsm_json_text(answers, "title"), 200));
    const RfsmOrderParts parts = {
        *line ? line : record->plan->order.title,
        rfsm_pool_text(pool, rfsm_text_clean(rfsm_json_text_or(answers, "request", ""), -1)),
        .scope = items_of(pool, answers, "scope"),
        .acceptance = items_of(pool, answers, "criteria"),
        .questions = items_of(pool, answers, "questions")};
    if (title)
        *title = parts.title;
    return rfsm_draft_compose(pool, &parts);
}
