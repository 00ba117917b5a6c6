#include "tools/ops/control.h"

#include "engine/base/text.h"
#include "tools/ops/drive.h"
#include "tools/ops/patience.h"
#include "tools/ops/runs.h"
#include "tools/view/summary.h"

const RfsmRun *rfsm_control_start(RfsmPool *pool, const RfsmPlan *plan, RfsmError **err)
{
    g_autofree char *run = rfsm_drive_start(plan, err);
    return run ? rfsm_runs_status(pool, run, err) : NULL;
}

char *rfsm_control_question(const RfsmHistory *history)
{
    g_autofree char *request = rfsm_summary_request(history->pending);
    if (history->pending && g_str_equal(history->pending->kind, "approval")) {
        RfsmCard card = rfsm_drive_card(history->plan, history->digest);
        g_autofree char *text = rfsm_card_text(&card, 1);
        /* A model may have written the order, so it is shown too, marked off from rfsm's words. */
        g_autofree char *order = rfsm_text_clean(history->plan->order.text, -1);
        g_auto(GStrv) lines = g_strsplit(g_strstrip(order), "\n", 0);
        g_autofree char *quoted = g_strjoinv("\n> ", lines);
        return g_strconcat(text, "\nThe order:\n> ", quoted, "\n\n", request, NULL);
    }
    g_autofree char *title = rfsm_text_line(history->plan->order.title, 200);
    return g_strdup_printf("%s (run %s)\n\n%s", title, history->run, request);
}

const RfsmRun *rfsm_control_resume(RfsmPool *pool, const char *run, RfsmError **err)
{
    const RfsmRun *status = rfsm_runs_status(pool, run, err);
    /* A run that is live picks up its answer by itself. */
    if (!status || status->status == RFSM_ENDED || rfsm_runs_is_live(run))
        return status && rfsm_patience_wake(status, err) ? status : NULL;
    return rfsm_drive_detach(run, err) ? rfsm_runs_status(pool, run, err) : NULL;
}

const RfsmRun *rfsm_control_decide(RfsmPool *pool, const char *run, const char *digest,
                                   bool granted, const char *words, const char *channel,
                                   RfsmError **err)
{
    if (!rfsm_drive_answer(run, digest, granted, words, channel, err))
        return NULL;
    return rfsm_control_resume(pool, run, err);
}

const RfsmRun *rfsm_control_steer(RfsmPool *pool, const char *run, const char *text,
                                  const char *question, const char *channel, RfsmError **err)
{
    bool answered = false;
    if (!rfsm_drive_steer(run, text, question, channel, &answered, err))
        return NULL;
    return answered ? rfsm_control_resume(pool, run, err) : rfsm_runs_status(pool, run, err);
}

const RfsmRun *rfsm_control_stop(RfsmPool *pool, const char *run, const char *channel,
                                 RfsmError **err)
{
    return rfsm_drive_stop(run, channel, err) ? rfsm_runs_status(pool, run, err) : NULL;
}
