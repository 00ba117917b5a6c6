/* rfsm_drive_revision() of tools/ops/drive.h. */

#include "states/plan/plan.h"
#include "tools/ops/changes.h"
#include "tools/ops/drive.h"
#include "tools/ops/runs.h"

/* All that the person has told a run's writer, whether or not it got to hear it. */
static cJSON *recall_steering(const RfsmHistory *history, RfsmError **err)
{
    g_autoptr(cJSON) waiting =
        rfsm_journal_inbox(rfsm_runs_journal(NULL), history->run, "steer", err);
    if (!waiting)
        return NULL;
    g_autoptr(GPtrArray) notes = rfsm_history_notes(history, NULL, NULL);
    const cJSON *left = rfsm_json_get(rfsm_history_last(history, "ended"), "data.unheard");
    RFSM_JSON_EACH (message, left ? left : waiting)
        g_ptr_array_add(notes, (void *)message);
    cJSON *said = cJSON_CreateArray();
    const char *question = NULL;
    for (guint i = 0; i < notes->len; i++) {
        const cJSON *note = notes->pdata[i];
        const char *kind = rfsm_json_text_or(note, "kind", "steer"),
                   *text = rfsm_json_text(note, "text");
        if (g_str_equal(kind, "call"))
            question = rfsm_json_text(note, "question");
        if (!g_str_equal(kind, "steer"))
            continue;
        g_autofree char *answer =
            question && !rfsm_json_true(note, "unasked")
                ? g_strdup_printf("The writer asked: %s\nThe answer: %s", question, text)
                : NULL;
        rfsm_json_add_text(said, answer ? answer : text);
    }
    return said;
}

cJSON *rfsm_drive_revision(const RfsmHistory *earlier, const char *text, RfsmError **err)
{
    g_autofree char *tree = rfsm_changes_newest(earlier, err);
    g_autoptr(cJSON) said = tree ? recall_steering(earlier, err) : NULL;
    cJSON *plan = said ? rfsm_plan_revise(earlier->plan, earlier->run, tree, text, err) : NULL;
    RFSM_JSON_EACH (item, plan ? said : NULL)
        rfsm_json_add_text(rfsm_json_get(plan, "revision.earlier"), item->valuestring);
    return plan;
}
