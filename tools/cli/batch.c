#include "tools/cli/batch.h"

#include "tools/cli/follow.h"
#include "tools/ops/drive.h"
#include "tools/ops/runs.h"
#include "tools/view/summary.h"

static void tell_news(const char *id, const char *problem)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmRun *run = rfsm_runs_status(pool, id, NULL);
    g_autofree char *headline = run ? rfsm_summary_headline(run) : g_strdup("");
    rfsm_cli_say("%s  %s: %s", id, run ? run->title : "", rfsm_or(problem, headline));
}

static RfsmExit report(RfsmPool *pool, const RfsmQueue *queue, bool detach, RfsmError **err)
{
    const RfsmRun *const *list = NULL;
    RfsmExit worst = RFSM_EXIT_OK;
    RFSM_EACH (queued, queue->orders) {
        if (!queued->run || !queued->name)
            continue;
        g_autoptr(RfsmPool) scratch = rfsm_pool_new();
        const RfsmRun *run = rfsm_runs_status(scratch, queued->run, err);
        if (!run)
            return RFSM_EXIT_BAD_INPUT;
        RFSM_APPEND(pool, list, RFSM_CLONE(pool, RfsmRun, run));
        worst = MAX(worst, rfsm_cli_exit_of(run));
    }
    rfsm_cli_show(rfsm_pool_text(pool, rfsm_summary_table(list)), false);
    if (detach)
        rfsm_cli_say("They go on by themselves. Follow them with `rfsm watch`.");
    else if (worst != RFSM_EXIT_OK)
        rfsm_cli_say("`rfsm status RUN` says why a run was not delivered, and what comes next.");
    bool held = false;
    RFSM_EACH (queued, queue->orders) {
        held |= queued->held != NULL;
        if (queued->held)
            rfsm_cli_say("Held back %s: %s.", queued->name, queued->held);
    }
    if (held)
        rfsm_cli_say("Once that is settled, give the same command again.");
    rfsm_cli_offer_json(RFSM_WRITE_LIST(RfsmRun, list));
    return detach ? RFSM_EXIT_OK : MAX(worst, held ? RFSM_EXIT_NO : RFSM_EXIT_OK);
}

RfsmExit rfsm_cli_drive_queue(RfsmPool *pool, const RfsmQueue *queue, bool detach, RfsmError **err)
{
    bool started = false;
    RFSM_EACH (queued, queue->orders)
        started |= queued->run && !queued->delivered;
    detach &= started;
    if (detach ? rfsm_queue_detach(pool, queue, err)
               : rfsm_queue_drive(pool, queue, tell_news, err))
        return report(pool, queue, detach, err);
    rfsm_error_hint(err, "the work is kept; the same command goes on from here");
    return RFSM_EXIT_PAUSED;
}

RfsmExit rfsm_cli_drive_batch(RfsmPool *pool, RfsmTexts runs, bool detach, int jobs,
                              RfsmError **err)
{
    RfsmQueue queue = {.jobs = MAX(jobs, 1)};
    RFSM_EACH (run, runs)
        RFSM_APPEND(pool, queue.orders, RFSM_NEW(pool, RfsmQueued, run, run, .run = run));
    return rfsm_cli_drive_queue(pool, &queue, detach, err);
}

/* Plans that differ only in their orders need the same of this machine. g_free it. */
static char *needs_of(const RfsmPlan *plan)
{
    RfsmPlan rest = *plan;
    rest.order = (RfsmOrder){0};
    rest.budget = (RfsmBudget){0};
    rest.scope = rest.notices = NULL;
    return rfsm_plan_digest(&rest);
}

/* Counts in *count the plans that are on it. */
static bool show_card(RfsmPool *pool, const RfsmQueue *queue, size_t *count, RfsmError **err)
{
    g_autofree RfsmCard *cards = g_new(RfsmCard, RFSM_COUNT(queue->orders));
    g_autoptr(GHashTable) checked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    RFSM_EACH (queued, queue->orders) {
        if (queued->delivered && queued->name)
            rfsm_cli_say("Skipping %s: run %s delivered it.", queued->name, queued->run);
        if (queued->delivered)
            continue;
        const RfsmPlan *plan = queued->plan;
        if (g_hash_table_add(checked, needs_of(plan)) && !rfsm_drive_check(plan, err))
            return false;
        cards[*count] = rfsm_drive_card(plan, rfsm_pool_text(pool, rfsm_plan_digest(plan)));
        cards[(*count)++].later = queued->later;
    }
    g_autofree char *text = *count ? rfsm_card_text(cards, *count) : NULL;
    if (text)
        rfsm_cli_show(text, false);
    return true;
}

RfsmExit rfsm_cli_launch_queue(RfsmPool *pool, RfsmQueue *queue, bool yes, bool detach,
                               RfsmError **err)
{
    size_t count = 0;
    if (!show_card(pool, queue, &count, err))
        return RFSM_EXIT_BAD_INPUT;
    queue->channel = yes ? "flag" : rfsm_cli_is_interactive() ? "terminal" : NULL;
    if (count && queue->channel && !yes && rfsm_cli_ask("Start these runs?") != RFSM_REPLY_YES) {
        rfsm_cli_say("Nothing was started.");
        return RFSM_EXIT_NO;
    }
    if (!rfsm_queue_start(pool, queue, err))
        return RFSM_EXIT_PAUSED;
    if (queue->channel || !count)
        return rfsm_cli_drive_queue(pool, queue, detach, err);
    rfsm_cli_say("To approve this card, give the same command with --yes.");
    RfsmExit status = report(pool, queue, false, err);
    return *err ? status : RFSM_EXIT_PAUSED;
}
