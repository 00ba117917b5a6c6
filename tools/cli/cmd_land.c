#include "tools/cli/follow.h"
#include "tools/ops/drive.h"
#include "tools/ops/family.h"
#include "tools/ops/land.h"
#include "tools/ops/runs.h"

/* A branch that moves during each recheck would be chased for ever. */
enum { MAX_RECHECKS = 3 };

static gboolean yes;
static char *onto;

static bool agrees(const char *question)
{
    if (yes || !rfsm_cli_is_interactive())
        return yes;
    rfsm_cli_forget_typing();
    return rfsm_cli_ask(question) == RFSM_REPLY_YES;
}

/* Gives RFSM_EXIT_OK if it has delivered, and otherwise prints how it stands. */
static RfsmExit recheck(RfsmPool *pool, const RfsmLanding *step, RfsmError **err)
{
    const char *run =
        step->begun ? step->begun : rfsm_pool_text(pool, rfsm_drive_start(step->recheck, err));
    const RfsmRecord *record = run ? rfsm_runs_open(pool, run, err) : NULL;
    if (!record)
        return RFSM_EXIT_BAD_INPUT;
    if (yes && rfsm_history_waits_on_card(record->history)) {
        rfsm_cli_show_card(record->plan, record->history->digest, true);
        if (!rfsm_drive_answer(run, record->history->digest, true, NULL, "flag", err))
            return rfsm_cli_break_off(run, err);
    }
    const RfsmHistory *history = RFSM_KEEP(pool, rfsm_cli_attend(run, err), rfsm_history_free);
    if (!history)
        return rfsm_cli_break_off(run, err);
    if (rfsm_family_has_commit(rfsm_record_fold(pool, history)))
        return RFSM_EXIT_OK;
    RfsmExit status = rfsm_cli_conclude(run, err);
    rfsm_cli_say("\nRun %s has not landed on %s.%s", step->record->run, step->tip->name,
                 history->outcome ? "" : " Once the recheck has delivered, land it again.");
    return MAX(status, RFSM_EXIT_NO);
}

static RfsmExit run(RfsmPool *pool, char **args, RfsmError **err)
{
    const RfsmRecord *record = rfsm_runs_open(pool, args[0], err);
    RfsmLanded landed = {0};
    for (int rechecks = 0;;) {
        g_autoptr(RfsmPool) own = rfsm_pool_new();
        const RfsmLanding *step = record ? rfsm_land_next(own, record, onto, err) : NULL;
        if (!step)
            return rfsm_cli_failure(*err);
        bool done = !step->commit && !step->recheck;
        rfsm_cli_show(step->text, !done);
        bool may = step->commit ? agrees("Land it?") : yes || rfsm_cli_is_interactive();
        if (done || !may || (step->recheck && rechecks++ == MAX_RECHECKS)) {
            landed = (RfsmLanded){step->tip->name, step->tip->commit, landed.runs,
                                  done ? NULL : step->text};
            rfsm_cli_offer_json(RFSM_WRITE(RfsmLanded, &landed));
            if (done)
                return RFSM_EXIT_OK;
            bool unasked = !yes && !rfsm_cli_is_interactive();
            rfsm_cli_say(unasked ? "To go ahead, give the same command with --yes."
                         : may   ? "The branch keeps moving. Land it again later."
                                 : "It has not landed.");
            return unasked ? RFSM_EXIT_PAUSED : RFSM_EXIT_NO;
        }
        RfsmExit status = step->recheck          ? recheck(own, step, err)
                          : rfsm_land(step, err) ? RFSM_EXIT_OK
                                                 : rfsm_cli_failure(*err);
        if (status != RFSM_EXIT_OK)
            return status;
        if (step->commit) {
            RFSM_APPEND(pool, landed.runs, rfsm_pool_text(pool, g_strdup(step->record->run)));
            rechecks = 0;
        }
    }
}

const RfsmCommand rfsm_command_land = {
    .name = "land",
    .group = RFSM_GROUP_TAKE,
    .usage = "[RUN]",
    .summary = "Put a run's commit on the branch that it started from.",
    .details = "The runs that it builds on land first. If the branch has moved, or you have "
               "committed on the run's own, the combination is rechecked first: only a tested tree "
               "lands. Uncommitted edits are never touched, and nothing is pushed. A conflict "
               "exits 1, and is for `rfsm revise`.",
    .max_args = 1,
    .options = RFSM_OPTIONS(
        RFSM_FLAG("yes", 'y', &yes, "Agree to each move, and approve the card of each recheck"),
        RFSM_OPTION("onto", 0, STRING, &onto, "BRANCH", "Land on this branch instead")),
    .run = run,
};
