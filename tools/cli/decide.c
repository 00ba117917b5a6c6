#include "tools/cli/decide.h"

#include "tools/cli/follow.h"
#include "tools/cli/patience.h"
#include "tools/ops/drive.h"
#include "tools/ops/runs.h"

static char *digest;
static gboolean detach;

const GOptionEntry rfsm_cli_decide_options[] = {
    RFSM_OPTION("digest", 0, STRING, &digest, "HEX", "The digest of what you have read"),
    RFSM_FLAG("detach", 'd', &detach, "Leave the run to go on by itself"),
    RFSM_PATIENCE_OPTION,
    {0},
};

static bool record(const RfsmHistory *history, bool granted, const char *words, bool *answered,
                   RfsmError **err)
{
    if (!rfsm_drive_check_question(history, digest, err))
        return false;
    *answered = true;
    if (digest || !granted)
        return rfsm_drive_answer(history->run, digest, granted, words, "command", err);
    if (rfsm_cli_is_interactive())
        return rfsm_cli_consult(history, words, answered, err);
    rfsm_fail(err, RFSM_ERROR_USAGE, NULL, "without a terminal, `approve` needs --digest");
    return rfsm_error_hint(err, "`rfsm status %s` shows what is asked, and its digest",
                           history->run);
}

RfsmExit rfsm_cli_decide(char **args, bool granted, RfsmError **err)
{
    const char *words = NULL, *name = rfsm_cli_run_and_text(args, &words);
    g_autoptr(RfsmHistory) history = rfsm_runs_load(name, err);
    bool answered = false;
    if (!history || !record(history, granted, words, &answered, err) ||
        !rfsm_cli_give_patience(RFSM_STRINGS(history->run), err))
        return RFSM_EXIT_BAD_INPUT;
    if (!answered)
        return rfsm_cli_conclude(history->run, err);
    if (!history->pending->live)
        return rfsm_cli_proceed(history->run, detach, err);
    /* The process that asked has the answer, and goes on. */
    return rfsm_cli_conclude(history->run, err) == RFSM_EXIT_BAD_INPUT ? RFSM_EXIT_BAD_INPUT
                                                                       : RFSM_EXIT_OK;
}
