/* rfsm_family_around() of tools/ops/family.h. */

#include "tools/ops/family.h"
#include "tools/ops/runs.h"

/* The run that it comes from, and how. */
static const char *origin_of(const RfsmRecord *record, const char **relation)
{
    const RfsmPlan *plan = record->plan;
    *relation = plan->parent                 ? "a child of"
                : plan->delivery             ? "publishes"
                : rfsm_plan_is_recheck(plan) ? "rechecks"
                : plan->revision             ? "revises"
                                             : "builds on";
    return plan->parent     ? plan->parent->run
           : plan->delivery ? plan->delivery->run
           : plan->revision ? plan->revision->run
                            : RFSM_LAST(plan->base.runs);
}

static void add_from(RfsmPool *pool, RfsmRelatives *family, const RfsmRecord *record, int depth)
{
    const char *relation = NULL, *origin = origin_of(record, &relation);
    RFSM_APPEND(pool, *family,
                RFSM_NEW(pool, RfsmRelative, record,
                         origin ? rfsm_pool_printf(pool, "%s %s", relation, origin) : "", depth));
    const RfsmQuery query = {.mentions = record->run, .since_ms = record->history->events[0]->at};
    RfsmTexts later = rfsm_runs_find(pool, &query, NULL);
    for (size_t i = RFSM_COUNT(later); i-- > 0;) {
        const RfsmRecord *other = rfsm_runs_open(pool, later[i], NULL);
        if (other && rfsm_same(origin_of(other, &relation), record->run))
            add_from(pool, family, other, depth + 1);
    }
}

RfsmRelatives rfsm_family_around(RfsmPool *pool, const RfsmRecord *record)
{
    const char *relation = NULL;
    for (const RfsmRecord *above = record; above;) {
        const char *origin = origin_of(record = above, &relation);
        above = origin ? rfsm_runs_open(pool, origin, NULL) : NULL;
    }
    RfsmRelatives family = NULL;
    add_from(pool, &family, record, 0);
    return family;
}
