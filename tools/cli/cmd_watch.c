#include <stdio.h>
#include <unistd.h>

#include "engine/base/interrupt.h"
#include "tools/cli/cli.h"
#include "tools/cli/live.h"
#include "tools/ops/runs.h"
#include "tools/view/summary.h"

enum { RECENT_RUNS = 20 };

/* The runs that are open now, and those of `before` that have ended since. */
static const RfsmRun *const *look(RfsmPool *pool, const RfsmRun *const *before, bool *running,
                                  RfsmError **err)
{
    /* Between two runs of a stack, only those that have ended show that it goes on. */
    *running = false;
    RFSM_EACH (id, rfsm_runs_find(pool, &(RfsmQuery){.limit = RECENT_RUNS}, NULL))
        *running = *running || rfsm_runs_is_queued(id);
    const RfsmRun *const *runs = rfsm_runs_list(pool, &(RfsmQuery){.open = true}, NULL, err);
    g_autoptr(GHashTable) open = g_hash_table_new(g_str_hash, g_str_equal);
    RFSM_EACH (run, runs) {
        g_hash_table_add(open, (void *)run->run);
        *running |= run->status == RFSM_RUNNING || rfsm_runs_is_live(run->run);
    }
    RFSM_EACH (run, runs ? before : NULL) {
        if (g_hash_table_contains(open, run->run))
            continue;
        const RfsmRun *ended =
            run->outcome ? RFSM_CLONE(pool, RfsmRun, run) : rfsm_runs_status(pool, run->run, err);
        if (!ended)
            return NULL;
        RFSM_APPEND(pool, runs, ended);
    }
    return runs;
}

/* For a pipe: a line for each run that stands otherwise than it was last told. */
static void tell_changes(const RfsmRun *const *runs, GHashTable *told)
{
    RFSM_EACH (run, runs) {
        char *headline = rfsm_summary_headline(run);
        if (!rfsm_same(g_hash_table_lookup(told, run->run), headline))
            rfsm_cli_print("%s  %s\n", run->run, headline);
        g_hash_table_insert(told, g_strdup(run->run), headline);
    }
}

static RfsmExit run(RfsmPool *lasting G_GNUC_UNUSED, char **args G_GNUC_UNUSED, RfsmError **err)
{
    g_autoptr(GHashTable) told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(RfsmPool) pool = NULL;
    const RfsmRun *const *runs = NULL;
    bool running = false;
    do {
        G_GNUC_UNUSED g_autoptr(RfsmPool) before = pool;
        pool = rfsm_pool_new();
        if (!(runs = look(pool, runs, &running, err)))
            return RFSM_EXIT_BAD_INPUT;
        if (rfsm_cli_json)
            continue;
        if (running && rfsm_live_can_draw(STDOUT_FILENO)) {
            fputs("\033[H\033[J", stdout);
            rfsm_cli_print("%s", rfsm_pool_text(pool, rfsm_summary_table(runs)));
        } else {
            tell_changes(runs, told);
        }
    } while (running && rfsm_interrupt_sleep(500, NULL));
    rfsm_cli_offer_json(RFSM_WRITE_LIST(RfsmRun, runs));
    if (!running)
        rfsm_cli_say("Nothing is running.");
    return RFSM_EXIT_OK;
}

const RfsmCommand rfsm_command_watch = {
    .name = "watch",
    .group = RFSM_GROUP_LOOK,
    .summary = "Show all live runs, until none is left.",
    .run = run,
};
