#include "tools/ops/stats.h"

#include "engine/base/interrupt.h"
#include "tools/ops/runs.h"

static const RfsmRecord *open_log(RfsmPool *pool, const char *run, RfsmError **err)
{
    const RfsmHistory *history = RFSM_KEEP(pool, rfsm_runs_replay(run, err), rfsm_history_free);
    return history ? rfsm_record_fold(pool, history) : NULL;
}

static bool add_calls(RfsmPool *pool, const RfsmRecord *record, const RfsmCallNote *const **calls,
                      RfsmError **err)
{
    RFSM_EXTEND(pool, *calls, record->calls);
    RFSM_EACH (note, record->children) {
        const RfsmRecord *child = note->hash ? open_log(pool, note->run, err) : NULL;
        if (note->hash && !(child && add_calls(pool, child, calls, err)))
            return false;
    }
    return true;
}

const RfsmStats *rfsm_stats_gather(RfsmPool *pool, const RfsmQuery *query, RfsmError **err)
{
    RfsmTexts runs = rfsm_runs_find(pool, query, err);
    RfsmStats *stats = RFSM_NEW(pool, RfsmStats, .open = 0);
    RFSM_EACH (run, runs) {
        g_autoptr(RfsmPool) log = rfsm_pool_new();
        g_autoptr(RfsmError) cause = NULL;
        const RfsmRecord *record = open_log(log, run, &cause);
        const RfsmCallNote *const *calls = NULL;
        if (record && (record->plan->parent || record->plan->delivery))
            continue;
        if (record && add_calls(log, record, &calls, &cause))
            rfsm_stats_add(pool, stats, record, calls);
        else if (cause->code == RFSM_ERROR_STORAGE)
            return RFSM_NULL(rfsm_error_pass(err, &cause));
        else
            RFSM_APPEND(pool, stats->damaged, rfsm_pool_printf(pool, "%s", cause->message));
        if (!rfsm_interrupt_check(err))
            return NULL;
    }
    rfsm_stats_sort(stats);
    return runs ? stats : NULL;
}
