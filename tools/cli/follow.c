#include "tools/cli/follow.h"

#include <string.h>

#include "engine/base/interrupt.h"
#include "tools/cli/live.h"
#include "tools/cli/patience.h"
#include "tools/ops/drive.h"
#include "tools/ops/notify.h"
#include "tools/ops/runs.h"
#include "tools/view/summary.h"

void rfsm_cli_show(const char *text, bool aside)
{
    if (aside || rfsm_cli_json)
        rfsm_cli_say("%s", text);
    else
        rfsm_cli_print("%s\n", text);
}

void rfsm_cli_show_card(const RfsmPlan *plan, const char *digest, bool aside)
{
    RfsmCard card = rfsm_drive_card(plan, digest);
    g_autofree char *text = rfsm_card_text(&card, 1);
    rfsm_cli_show(text, aside);
}

RfsmExit rfsm_cli_exit_of(const RfsmRun *run)
{
    if (!run->outcome)
        return RFSM_EXIT_PAUSED;
    if (g_str_equal(run->outcome, "success"))
        return RFSM_EXIT_OK;
    return g_str_equal(run->outcome, "blocked") ? RFSM_EXIT_BLOCKED : RFSM_EXIT_NO;
}

static RfsmExit sum_up(const RfsmHistory *history)
{
    const RfsmRun *status = rfsm_runs_describe(history->pool, history);
    g_autofree char *text = rfsm_summary_text(status);
    rfsm_cli_show(g_strchomp(text), false);
    rfsm_cli_offer_json(RFSM_WRITE(RfsmRun, status));
    return rfsm_cli_exit_of(status);
}

RfsmExit rfsm_cli_conclude(const char *run, RfsmError **err)
{
    g_autoptr(RfsmHistory) history = rfsm_runs_load(run, err);
    return history ? sum_up(history) : RFSM_EXIT_BAD_INPUT;
}

static bool ask(const RfsmHistory *history, const char *question, const char *words, bool *answered,
                RfsmError **err)
{
    RfsmReply reply = rfsm_cli_ask(question);
    *answered = reply != RFSM_REPLY_NONE;
    if (!*answered)
        return rfsm_interrupt_check(err);
    return rfsm_drive_answer(history->run, history->pending->digest, reply == RFSM_REPLY_YES,
                             reply == RFSM_REPLY_YES ? words : NULL, "terminal", err);
}

bool rfsm_cli_consult(const RfsmHistory *history, const char *words, bool *answered,
                      RfsmError **err)
{
    g_autofree char *request = rfsm_summary_request(history->pending);
    if (rfsm_history_waits_on_card(history))
        rfsm_cli_show_card(history->plan, history->digest, true);
    rfsm_cli_say("%s", request);
    if (rfsm_record_fold(history->pool, history)->candidate)
        rfsm_cli_say("Ctrl-D leaves it waiting, so that you can read `rfsm diff %s` first.",
                     history->run);
    if (rfsm_summary_can_send_back(history))
        rfsm_cli_say("To send it back, press Ctrl-D, and say why: rfsm decline %s \"...\"",
                     history->run);
    return ask(history, "Approve?", words, answered, err);
}

RfsmExit rfsm_cli_break_off(const char *run, RfsmError **err)
{
    if ((*err)->code == RFSM_ERROR_INTERRUPTED)
        rfsm_error_hint(err, "the work is kept; `rfsm resume %s` goes on", run);
    if ((*err)->code == RFSM_ERROR_STORAGE && !((*err)->hint && strstr((*err)->hint, "resume")))
        rfsm_error_hint(err, "free some disk space, then `rfsm resume %s`", run);
    bool resumable = (*err)->code == RFSM_ERROR_STORAGE || (*err)->code == RFSM_ERROR_IO;
    return resumable ? RFSM_EXIT_PAUSED : RFSM_EXIT_BAD_INPUT;
}

RfsmHistory *rfsm_cli_attend(const char *run, RfsmError **err)
{
    for (;;) {
        g_autoptr(RfsmHistory) history =
            rfsm_live_resume(run, err) ? rfsm_runs_load(run, err) : NULL;
        if (!history)
            return NULL;
        bool answered = false;
        rfsm_cli_say("%s", "");
        if (history->pending && history->pending->digest && !history->plan->parent &&
            rfsm_cli_is_interactive()) {
            rfsm_cli_forget_typing();
            if (!rfsm_cli_consult(history, NULL, &answered, err) ||
                !rfsm_runs_refresh(history, err))
                return NULL;
        } else if (rfsm_history_waits_on_card(history)) {
            rfsm_cli_show_card(history->plan, history->digest, false);
        }
        if (!answered)
            return g_steal_pointer(&history);
    }
}

RfsmExit rfsm_cli_follow(const char *run, RfsmError **err)
{
    g_autoptr(RfsmHistory) history = rfsm_cli_attend(run, err);
    return history ? sum_up(history) : rfsm_cli_break_off(run, err);
}

RfsmExit rfsm_cli_proceed(const char *run, bool detach, RfsmError **err)
{
    if (!detach)
        return rfsm_cli_follow(run, err);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmRun *status = rfsm_drive_detach(run, err) ? rfsm_runs_status(pool, run, err) : NULL;
    if (!status)
        return rfsm_cli_break_off(run, err);
    rfsm_cli_answer(RFSM_WRITE(RfsmRun, status), "%s\n", run);
    rfsm_cli_say("It goes on by itself. Follow it with `rfsm log %s --follow`.", run);
    return RFSM_EXIT_OK;
}

RfsmExit rfsm_cli_launch(const RfsmPlan *plan, bool yes, bool detach, RfsmError **err)
{
    g_autofree char *run = rfsm_drive_start(plan, err);
    g_autoptr(RfsmHistory) history = run ? rfsm_runs_load(run, err) : NULL;
    if (!history || !rfsm_cli_give_patience(RFSM_STRINGS(run), err))
        return RFSM_EXIT_BAD_INPUT;
    /* --yes approves the card and nothing else, whatever a workflow asks first. */
    if (!rfsm_history_waits_on_card(history))
        return history->pending && !rfsm_cli_is_interactive() ? rfsm_cli_conclude(run, err)
                                                              : rfsm_cli_follow(run, err);
    rfsm_cli_show_card(plan, history->digest, detach || (!yes && rfsm_cli_is_interactive()));
    bool answered = yes;
    if (yes ? !rfsm_drive_answer(run, history->digest, true, NULL, "flag", err)
            : rfsm_cli_is_interactive() && !ask(history, "Start this run?", NULL, &answered, err))
        return rfsm_cli_break_off(run, err);
    if (answered)
        return rfsm_cli_proceed(run, detach, err);
    g_autoptr(RfsmError) error = NULL;
    if (!rfsm_notify(history, &error))
        rfsm_cli_say("rfsm: warning: %s", error->message);
    return rfsm_cli_conclude(run, err);
}
