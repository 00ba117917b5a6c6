#include "tools/ops/patience.h"

#include <glib/gstdio.h>

#include "engine/base/interrupt.h"
#include "states/plan/policy.h"
#include "tools/ops/runs.h"

enum { FIRST_MS = 2000, LONGEST_MS = 10 * 60 * 1000, GLANCE_MS = 100, MAX_BYTES = 100 };

#define OWN_FILE "wait-for-limits"
#define WAKE_FILE "wake"

bool rfsm_patience_set(const char *run, RfsmMaybeInt ms, RfsmError **err)
{
    g_autofree char *path = rfsm_runs_file(run, OWN_FILE);
    g_autofree char *text = g_strdup_printf("%lld\n", (long long)ms.value);
    return !ms.known || rfsm_file_write(path, text, -1, 0600, err);
}

int64_t rfsm_patience_of(const char *run)
{
    g_autofree char *path = rfsm_runs_file(run, OWN_FILE);
    g_autofree char *own = rfsm_file_read(path, MAX_BYTES, NULL, NULL);
    if (own)
        return g_ascii_strtoll(own, NULL, 10);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmPolicy *policy = rfsm_policy_load(pool, NULL);
    return policy ? policy->wait_for_limits : 0;
}

typedef struct Patience {
    RfsmPool *pool;
    const char *run, *wake_path;
    int64_t slept_ms;
    /* The last delay, and how far the run had come by then. */
    int64_t delay_ms, tokens;
    const char *step;
} Patience;

/* A child leaves it to its parent, whose own time would run on. */
static int64_t choose(const RfsmHistory *history, const RfsmPaused *pause, void *user)
{
    Patience *patience = user;
    int64_t now = g_get_real_time() / 1000;
    int64_t left_ms = rfsm_patience_of(patience->run) - patience->slept_ms;
    if (history->plan->parent || left_ms < GLANCE_MS || pause->resets_at - now > left_ms)
        return 0;
    bool stuck = rfsm_same(patience->step, pause->step) && patience->tokens == history->tokens;
    patience->delay_ms = stuck ? MIN(2 * patience->delay_ms, LONGEST_MS) : FIRST_MS;
    patience->step = rfsm_pool_text(patience->pool, g_strdup(pause->step));
    patience->tokens = history->tokens;
    g_unlink(patience->wake_path);
    /* So a vendor that always says "in a second" is not asked every second. */
    return MAX(pause->resets_at, now + MIN(patience->delay_ms, left_ms));
}

/* The wall clock runs on while the machine is suspended, and says when to wake. The monotonic one
 * does not, and says how much patience has been used. */
static bool sleep_until(int64_t wakes_at, void *user, RfsmError **err)
{
    Patience *patience = user;
    int64_t began_us = g_get_monotonic_time();
    while (g_get_real_time() / 1000 < wakes_at && g_unlink(patience->wake_path) != 0)
        if (!rfsm_interrupt_sleep(GLANCE_MS, err))
            return false;
    patience->slept_ms += (g_get_monotonic_time() - began_us) / 1000;
    return true;
}

RfsmSleeper rfsm_patience_sleeper(RfsmPool *pool, const char *run)
{
    const char *wake_path = rfsm_pool_text(pool, rfsm_runs_file(run, WAKE_FILE));
    return (RfsmSleeper){choose, sleep_until, RFSM_NEW(pool, Patience, pool, run, wake_path)};
}

bool rfsm_patience_wake(const RfsmRun *run, RfsmError **err)
{
    g_autofree char *path = rfsm_runs_file(run->run, WAKE_FILE);
    return !rfsm_run_is_asleep(run) || rfsm_file_write(path, "", 0, 0600, err);
}
