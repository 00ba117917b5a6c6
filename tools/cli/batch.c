#include "tools/cli/batch.h"

#include "engine/base/interrupt.h"
#include "tools/cli/follow.h"
#include "tools/cli/request.h"
#include "tools/ops/drive.h"
#include "tools/ops/runs.h"
#include "tools/view/summary.h"

typedef const RfsmQueued *const *Queue;

static void tell_done(const char *id, const char *problem)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmRun *run = rfsm_runs_status(pool, id, NULL);
    g_autofree char *headline = run ? rfsm_summary_headline(run) : g_strdup("");
    rfsm_cli_say("%s  %s: %s", id, run ? run->title : "", rfsm_or(problem, headline));
}

static bool detach_batch(RfsmPool *pool, RfsmTexts runs, int jobs, RfsmError **err)
{
    RfsmTexts args = RFSM_STRINGS("resume", rfsm_pool_printf(pool, "--jobs=%d", jobs));
    RFSM_EXTEND(pool, args, runs);
    return rfsm_drive_detach_with(RFSM_LAST(runs), args, err);
}

static RfsmExit break_off(RfsmError **err)
{
    rfsm_error_hint(err, "the work is kept; the same command goes on from here");
    return RFSM_EXIT_PAUSED;
}

static RfsmExit report(RfsmPool *pool, RfsmTexts shown, bool detach, RfsmError **err)
{
    const RfsmRun *const *list = NULL;
    RfsmExit worst = RFSM_EXIT_OK;
    RFSM_EACH (id, shown) {
        g_autoptr(RfsmPool) scratch = rfsm_pool_new();
        const RfsmRun *run = rfsm_runs_status(scratch, id, err);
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
    rfsm_cli_offer_json(RFSM_WRITE_LIST(RfsmRun, list));
    return detach ? RFSM_EXIT_OK : worst;
}

RfsmExit rfsm_cli_drive_batch(RfsmPool *pool, RfsmTexts runs, RfsmTexts shown, bool detach,
                              int jobs, RfsmError **err)
{
    if (RFSM_COUNT(runs) && !(detach ? detach_batch(pool, runs, jobs, err)
                                     : rfsm_queue_drive(runs, jobs, tell_done, err)))
        return break_off(err);
    return report(pool, shown, detach, err);
}

RfsmExit rfsm_cli_drive_chain(RfsmPool *pool, const RfsmChain *chain, RfsmError **err)
{
    size_t total = RFSM_COUNT(chain->plans) + RFSM_COUNT(chain->delivered);
    RfsmTexts shown = chain->delivered;
    if (!rfsm_queue_chain(pool, chain, tell_done, &shown, err))
        return break_off(err);
    RfsmExit status = report(pool, shown, false, err);
    int left = (int)(total - RFSM_COUNT(shown));
    if (left)
        rfsm_cli_say(
            "%d more would start from the folder as that run leaves it. Once it has ended, "
            "give the same command again.",
            left);
    return left ? MAX(status, RFSM_EXIT_PAUSED) : status;
}

/* The first run is sealed here, so that there is one to show and to wait for. */
static RfsmExit detach_chain(RfsmPool *pool, const RfsmChain *chain, const RfsmQueued *first,
                             RfsmError **err)
{
    const char *run = rfsm_queue_start(pool, first, chain->channel, err);
    g_autofree char *path = run ? rfsm_runs_file(run, "chain.json") : NULL;
    if (!run || !RFSM_SAVE(path, RfsmChain, chain, err) ||
        !rfsm_drive_detach_with(run, RFSM_STRINGS("chain", path), err))
        return break_off(err);
    return report(pool, RFSM_STRINGS(run), true, err);
}

static RfsmExit launch_chain(RfsmPool *pool, Queue queue, const char *channel, bool detach,
                             RfsmError **err)
{
    RfsmChain chain = {.channel = channel};
    const RfsmQueued *first = NULL;
    RFSM_EACH (queued, queue) {
        first = first || queued->delivered ? first : queued;
        if (queued->delivered)
            RFSM_APPEND(pool, chain.delivered, queued->run);
        else
            RFSM_APPEND(pool, chain.plans, queued->plan);
    }
    return detach && first && channel ? detach_chain(pool, &chain, first, err)
                                      : rfsm_cli_drive_chain(pool, &chain, err);
}

/* One bad order starts none of them. */
static Queue seal_plans(RfsmPool *pool, char *const *paths, RfsmError **err)
{
    Queue queue = NULL;
    g_auto(GStrv) orders = rfsm_queue_orders(paths, err);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    RFSM_EACH (order, orders) {
        const RfsmPlan *plan = rfsm_cli_seal(pool, order, err);
        RfsmQueued *queued =
            plan && rfsm_interrupt_check(err) ? rfsm_queue_find(pool, plan, err) : NULL;
        if (!queued)
            return NULL;
        if (!g_hash_table_add(seen, (char *)queued->digest)) /* named twice */
            continue;
        RFSM_APPEND(pool, queue, queued);
        if (queued->delivered)
            rfsm_cli_say("Skipping %s: run %s delivered it.", order, queued->run);
    }
    return queue;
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
static bool show_card(Queue queue, size_t *count, RfsmError **err)
{
    g_autofree RfsmCard *cards = g_new(RfsmCard, RFSM_COUNT(queue));
    g_autoptr(GHashTable) checked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    RFSM_EACH (queued, queue) {
        if (queued->delivered)
            continue;
        const RfsmPlan *plan = queued->plan;
        if (g_hash_table_add(checked, needs_of(plan)) && !rfsm_drive_check(plan, err))
            return false;
        cards[(*count)++] = rfsm_drive_card(plan, queued->digest);
    }
    g_autofree char *text = *count ? rfsm_card_text(cards, *count) : NULL;
    if (text)
        rfsm_cli_show(text, false);
    return true;
}

RfsmExit rfsm_cli_launch_batch(RfsmPool *pool, char *const *paths, bool yes, bool detach, int jobs,
                               RfsmError **err)
{
    Queue queue = seal_plans(pool, paths, err);
    size_t count = 0;
    if (!queue || !show_card(queue, &count, err))
        return RFSM_EXIT_BAD_INPUT;
    const char *channel = yes ? "flag" : rfsm_cli_is_interactive() ? "terminal" : NULL;
    if (count && channel && !yes && rfsm_cli_ask("Start these runs?") != RFSM_REPLY_YES) {
        rfsm_cli_say("Nothing was started.");
        return RFSM_EXIT_NO;
    }

    if (count && !channel)
        rfsm_cli_say("To approve this card, give the same command with --yes.");
    if (queue[0]->plan->base.mode == RFSM_BASE_IN_PLACE)
        return launch_chain(pool, queue, channel, detach, err);

    RfsmTexts approved = NULL, shown = NULL;
    RFSM_EACH (queued, queue) {
        const char *run =
            queued->delivered ? queued->run : rfsm_queue_start(pool, queued, channel, err);
        if (!run)
            return RFSM_EXIT_PAUSED;
        if (!queued->delivered && channel)
            RFSM_APPEND(pool, approved, run);
        RFSM_APPEND(pool, shown, run);
    }
    return rfsm_cli_drive_batch(pool, approved, shown, detach && approved, jobs, err);
}
