#include "tools/ops/family.h"

#include <string.h>

#include "adapters/git/branch.h"
#include "adapters/git/kin.h"
#include "adapters/git/landed.h"
#include "adapters/git/tips.h"
#include "tools/ops/project_runs.h"
#include "tools/ops/runs.h"

enum { SHORTEST_ID = 4 };

const RfsmRecord *rfsm_family_published(RfsmPool *pool, const RfsmRecord *record, RfsmError **err)
{
    if (!record || !rfsm_plan_stands_alone(record->plan, err))
        return NULL;
    const RfsmDelivery *delivery = record->plan->delivery;
    return delivery ? rfsm_runs_open(pool, delivery->run, err) : record;
}

static const RfsmRecord *revised_by(RfsmPool *pool, const RfsmRecord *record)
{
    const RfsmRevision *revision = record->plan->revision;
    return revision ? rfsm_runs_open(pool, revision->run, NULL) : NULL;
}

const RfsmRecord *rfsm_family_root(RfsmPool *pool, const RfsmRecord *record)
{
    for (const RfsmRecord *earlier; (earlier = revised_by(pool, record));)
        record = earlier;
    return record;
}

RfsmRecords rfsm_family_from(RfsmPool *pool, const RfsmRecord *record, RfsmError **err)
{
    RfsmQuery query = {.no_child = true};
    g_autofree char *among = rfsm_runs_of_order(record->plan, &query);
    RfsmTexts ids = rfsm_runs_find(pool, &query, err), members = RFSM_STRINGS(record->run);
    RfsmRecords family = NULL;
    RFSM_APPEND(pool, family, record);
    size_t newer = 0;
    while (ids && ids[newer] && !g_str_equal(ids[newer], record->run))
        newer++;
    while (newer-- > 0) {
        const RfsmRecord *other = rfsm_runs_open(pool, ids[newer], err);
        if (!other)
            return NULL;
        if (other->plan->revision && rfsm_texts_have(members, other->plan->revision->run)) {
            RFSM_APPEND(pool, members, other->run);
            RFSM_APPEND(pool, family, other);
        }
    }
    return ids ? family : NULL;
}

bool rfsm_family_has_commit(const RfsmRecord *record)
{
    const char *outcome = record->history->outcome;
    return record->delivered && record->delivery && record->delivery->commit &&
           !rfsm_same(outcome, "rejected") && !rfsm_same(outcome, "blocked");
}

RfsmRecords rfsm_family_deliveries(RfsmPool *pool, const RfsmRecord *record)
{
    RfsmRecords found = RFSM_EMPTY;
    for (; record; record = revised_by(pool, record))
        if (rfsm_family_has_commit(record))
            RFSM_APPEND(pool, found, record);
    return found;
}

bool rfsm_family_is_in(RfsmStore *store, const char *commit, const RfsmRecord *record,
                       const char *tip)
{
    if (!rfsm_family_has_commit(record))
        return false;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const char *own = record->delivery->commit, *base = record->plan->base.commit;
    RfsmTexts replaced = NULL;
    RFSM_EACH (earlier, rfsm_family_deliveries(pool, record) + 1)
        if (g_str_equal(earlier->plan->base.commit, base))
            RFSM_APPEND(pool, replaced, earlier->delivery->commit);
    return rfsm_landed(store, rfsm_or(tip, own), replaced, commit) &&
           rfsm_merge_try(store, &(RfsmMerge){own, base, commit}) != RFSM_MERGE_IDLE;
}

const RfsmSeenBranch *rfsm_family_branch(RfsmPool *pool, const RfsmRecord *record)
{
    const RfsmDeliveryNote *delivery = record->delivery;
    const RfsmSeenBranch *seen = record->plan->revision ? record->plan->revision->branch : NULL;
    if (!delivery || !delivery->commit)
        return seen;
    return RFSM_NEW(pool, RfsmSeenBranch, delivery->branch, delivery->commit,
                    record->plan->base.commit,
                    seen && seen->users && rfsm_same(seen->name, delivery->branch));
}

static RfsmBase *base_of(RfsmPool *pool, const RfsmProject *project, const RfsmRecord *record,
                         RfsmTexts *notices, RfsmError **err)
{
    if (!rfsm_family_has_commit(record)) {
        rfsm_fail(err, RFSM_ERROR_CONFLICT, NULL, "run %s has delivered no commit to start from",
                  record->run);
        return RFSM_NULL(rfsm_error_hint(err, "see why: rfsm status %s", record->run));
    }
    const RfsmDeliveryNote *delivery = record->delivery;
    const RfsmTip *tip = NULL;
    if (!rfsm_tip_follow(pool, project, delivery->branch, delivery->commit, &tip, err))
        return NULL;
    if (tip && !g_str_equal(tip->commit, delivery->commit))
        RFSM_NOTICE(pool, *notices,
                    "Your commits on %s are no part of the base. `rfsm recheck %s` delivers them.",
                    tip->name, record->run);
    RfsmBase *base = RFSM_NEW(pool, RfsmBase, delivery->commit, tip ? tip->name : NULL,
                              .trunk = rfsm_base_trunk(&record->plan->base));
    RFSM_APPEND(pool, base->runs, record->run);
    return base;
}

const RfsmBase *rfsm_family_base(RfsmPool *pool, const RfsmProject *project, const char *name,
                                 RfsmTexts *notices, RfsmError **err)
{
    g_autoptr(RfsmError) cause = NULL;
    char *ref = NULL;
    const char *commit = rfsm_pool_text(pool, rfsm_project_resolve(project, name, &ref, &cause));
    if (commit)
        return RFSM_NEW(pool, RfsmBase, commit, rfsm_pool_text(pool, ref));
    const RfsmRecord *record =
        project->git ? rfsm_family_published(pool, rfsm_runs_open(pool, name, NULL), NULL) : NULL;
    /* A few letters are more likely a mistyped branch. */
    if (record && rfsm_project_runs_has(project, record->run) &&
        (strlen(name) >= SHORTEST_ID || rfsm_same(name, record->plan->order.source_id)))
        return base_of(pool, project, record, notices, err);
    return RFSM_NULL(rfsm_error_pass(err, &cause));
}

/* A commit with the work of both, which is the same each time unless it is signed. */
static const char *join(RfsmPool *pool, RfsmStore *store, const RfsmPlan *plan, const char *one,
                        const char *other, int64_t date_ms, RfsmError **err)
{
    const char *fork = NULL;
    if (!rfsm_kin_fork(pool, store, one, RFSM_STRINGS(other), &fork, err))
        return NULL;
    RfsmConflicts conflicts = NULL;
    const char *tree =
        fork ? rfsm_merge(pool, store, &(RfsmMerge){fork, other, one}, &conflicts, err) : NULL;
    if (!fork || conflicts)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_CONFLICT,
                                   "move one onto the other: rfsm revise RUN --base OTHER",
                                   "the runs that it builds on clash in %s",
                                   conflicts ? conflicts[0]->path : "their whole history"));
    const RfsmCommit merge = {tree,
                              RFSM_STRINGS(one, other),
                              "Merge the work that the next change builds on\n\n",
                              rfsm_plan_signs_off(plan),
                              date_ms,
                              RFSM_SIGN_TIMEOUT_MS};
    return tree ? rfsm_branch_commit(pool, store, &merge, err) : NULL;
}

RfsmPlan *rfsm_family_stack(RfsmPool *pool, const RfsmPlan *plan, RfsmTexts runs, RfsmError **err)
{
    g_autoptr(RfsmStore) store = rfsm_store_of_plan(plan, err);
    g_autoptr(RfsmPool) own = rfsm_pool_new();
    RfsmPlan stacked = *plan;
    RfsmTexts commits = NULL, below = NULL;
    int64_t date_ms = 0;
    RFSM_EACH (run, runs) {
        const RfsmRecord *record = store ? rfsm_runs_open(own, run, err) : NULL;
        if (!record)
            return NULL;
        if (rfsm_family_is_in(store, plan->base.commit, record, NULL)) {
            RFSM_APPEND(own, commits, plan->base.commit);
            continue;
        }
        RfsmTexts notices = NULL;
        const RfsmBase *base = base_of(own, rfsm_store_project(store), record, &notices, err);
        if (!base)
            return NULL;
        stacked.base = *base;
        stacked.notices = rfsm_config_merge(own, stacked.notices, notices);
        date_ms = MAX(date_ms, record->history->events[0]->at);
        RFSM_APPEND(own, commits, base->commit);
        RFSM_APPEND(own, below, record->run);
    }
    if (!below)
        return RFSM_CLONE(pool, RfsmPlan, plan);
    RfsmTexts heads = rfsm_kin_heads(own, store, commits, err);
    const char *commit = heads ? heads[0] : NULL;
    for (size_t i = 1; commit && heads[i]; i++)
        commit = join(own, store, plan, commit, heads[i], date_ms, err);
    stacked.base.ref = rfsm_same(commit, stacked.base.commit) ? stacked.base.ref : NULL;
    stacked.base.commit = commit;
    stacked.base.runs = below;
    return commit ? RFSM_CLONE(pool, RfsmPlan, &stacked) : NULL;
}
