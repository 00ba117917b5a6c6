#include "tools/ops/control.h"

#include "engine/base/text.h"
#include "tools/ops/drive.h"
#include "tools/ops/runs.h"
#include "tools/view/summary.h"

cJSON *rfsm_control_start(const cJSON *plan, RfsmError **err)
{
    g_autofree char *run = rfsm_drive_check(plan, err) ? rfsm_drive_seal(plan, NULL, err) : NULL;
    return run ? rfsm_runs_status(run, err) : NULL;
}

char *rfsm_control_question(const RfsmHistory *history)
{
    g_autofree char *request = rfsm_summary_request(history->pending);
    if (rfsm_json_is(history->pending, "kind", "approval")) {
        RfsmCard card = rfsm_drive_card(history->plan, history->digest);
        g_autofree char *text = rfsm_card_text(&card, 1);
        /* A model may have written the order, so it is shown too, marked off from rfsm's words. */
        g_autofree char *order = rfsm_text_clean(rfsm_json_text(history->plan, "order.text"), -1);
        g_auto(GStrv) lines = g_strsplit(g_strstrip(order), "\n", 0);
        g_autofree char *quoted = g_strjoinv("\n> ", lines);
        return g_strconcat(text, "\nThe order:\n> ", quoted, "\n\n", request, NULL);
    }
    g_autofree char *title = rfsm_text_line(rfsm_json_text(history->plan, "order.title"), 200);
    return g_strdup_printf("%s (run %s)\n\n%s", title, history->run, request);
}

cJSON *rfsm_control_resume(const char *run, RfsmError **err)
{
    g_autoptr(cJSON) status = rfsm_runs_status(run, err);
    if (!status)
        return NULL;
    /* A run that is live picks up its answer by itself. */
    if (rfsm_json_is(status, "status", "ended") || rfsm_runs_is_live(run))
        return g_steal_pointer(&status);
    return rfsm_drive_detach(run, err) ? rfsm_runs_status(run, err) : NULL;
}

cJSON *rfsm_control_decide(const char *run, const char *digest, bool granted, const char *channel,
                           RfsmError **err)
{
    if (!rfsm_drive_answer(run, digest, granted, channel, err))
        return NULL;
    return rfsm_control_resume(run, err);
}

cJSON *rfsm_control_steer(const char *run, const char *text, const char *channel, RfsmError **err)
{
    bool answered = false;
    if (!rfsm_drive_steer(run, text, channel, &answered, err))
        return NULL;
    return answered ? rfsm_control_resume(run, err) : rfsm_runs_status(run, err);
}

cJSON *rfsm_control_stop(const char *run, const char *channel, RfsmError **err)
{
    return rfsm_drive_stop(run, channel, err) ? rfsm_runs_status(run, err) : NULL;
}
