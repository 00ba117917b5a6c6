/* rfsm_revise_start() of tools/ops/revise.h. */

#include "adapters/git/kin.h"
#include "adapters/git/tips.h"
#include "states/plan/config.h"
#include "tools/ops/changes.h"
#include "tools/ops/family.h"
#include "tools/ops/revise.h"

/* The change so far is from plan->base to plan->start. */
typedef struct Job {
    RfsmPool *pool;
    RfsmStore *store;
    const RfsmProject *project;
    RfsmPlan *plan;
    RfsmRevision *revision;
    RfsmRecords deliveries; /* of the earlier runs, newest first */
} Job;

#define NOTICE(job, ...) RFSM_NOTICE((job)->pool, (job)->revision->notices, __VA_ARGS__)

/* The user may have rebased the branch, or merged into it. What that brought is not the change. */
static bool find_fork(const Job *job, const RfsmSeenBranch *seen, const char *tip,
                      const char **fork, RfsmError **err)
{
    const RfsmBase *base = &job->plan->base;
    RfsmTexts all = RFSM_STRINGS(base->commit, seen->base);
    const char *names[] = {base->ref, base->trunk};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *ends[] = {
            names[i], names[i] ? rfsm_pool_printf(job->pool, "%s@{upstream}", names[i]) : NULL};
        for (size_t k = 0; k < G_N_ELEMENTS(ends) && ends[k]; k++) {
            const char *commit =
                rfsm_pool_text(job->pool, rfsm_project_resolve(job->project, ends[k], NULL, NULL));
            if (commit && !rfsm_kin_contains(job->store, commit, tip))
                RFSM_APPEND(job->pool, all, commit);
        }
    }
    return rfsm_kin_fork(job->pool, job->store, tip, all, fork, err);
}

static void set_base(const Job *job, const char *commit)
{
    RfsmBase *base = &job->plan->base;
    if (!g_str_equal(base->commit, commit))
        *base = (RfsmBase){commit, base->ref, .runs = base->runs, .trunk = base->trunk};
}

/* If an earlier form of the change has landed, only the way from that is still to be carried over.
 * From the base, whatever has been taken back since would be missed. */
static const char *find_unlanded(const Job *job, const char *commit)
{
    const char *base = job->plan->base.commit;
    RFSM_EACH (earlier, job->deliveries)
        if (rfsm_family_is_in(job->store, commit, earlier, NULL))
            return rfsm_family_is_in(job->store, base, earlier, NULL) ? base
                                                                      : earlier->delivery->commit;
    return base;
}

static bool move_onto(const Job *job, const char *commit, RfsmError **err)
{
    RfsmPlan *plan = job->plan;
    RfsmRevision *revision = job->revision;
    const char *from = plan->base.commit;
    if (g_str_equal(from, commit))
        return true;
    const char *fork = NULL;
    if (!rfsm_kin_fork(job->pool, job->store, commit, RFSM_STRINGS(from), &fork, err))
        return false;
    bool forward = rfsm_same(fork, from);
    bool lacking =
        !forward &&
        (!fork || rfsm_merge_try(job->store, &(RfsmMerge){fork, from, commit}) == RFSM_MERGE_ADDS);
    /* A merge would have the history of the old base, and pass for having its work too. */
    if (lacking && revision->onto)
        return rfsm_fail(err, RFSM_ERROR_CONFLICT,
                         "land that work first, or name a base that has it",
                         "run %s is published, and builds on %.12s, which the new base lacks",
                         revision->run, from);
    if (lacking)
        NOTICE(job, "The new base lacks %s. Only this run's change is moved.",
               RFSM_COUNT(plan->base.uncommitted) ? "the edits that you had not committed"
                                                  : "work that the old one had");
    if (!forward && revision->own && !revision->onto) {
        NOTICE(job, "Your commits become a part of one new commit. Their branch stays as it is.");
        revision->own = NULL;
    }
    revision->moved_from = from;
    const RfsmMerge merge = {find_unlanded(job, commit), plan->start, commit};
    plan->start = rfsm_merge(job->pool, job->store, &merge, &revision->conflicts, err);
    set_base(job, commit);
    return plan->start != NULL;
}

/* With `both`, the run has work that the branch never had. */
static bool take_commits(const Job *job, const RfsmSeenBranch *seen, RfsmSeenBranch *now, bool both,
                         RfsmError **err)
{
    RfsmPlan *plan = job->plan;
    RfsmRevision *revision = job->revision;
    if (!find_fork(job, seen, now->commit, &now->base, err))
        return false;
    if (!now->base)
        return rfsm_fail(err, RFSM_ERROR_CONFLICT, "name the run's branch with --change",
                         "%s shares no history with the base of run %s",
                         rfsm_or(now->name, now->commit), revision->run);
    revision->own = now->commit;
    const char *judged = *job->deliveries ? job->deliveries[0]->delivery->commit : now->base;
    if (!rfsm_merge_find_markers(job->pool, job->store, now->base, judged, now->commit,
                                 &revision->conflicts, err))
        return false;
    if (both) {
        const RfsmMerge merge = {seen->commit, now->commit, plan->start, "the person's commits",
                                 "the earlier run"};
        if (rfsm_kin_contains(job->store, now->base, plan->base.commit))
            set_base(job, now->base);
        return (plan->start = rfsm_merge(job->pool, job->store, &merge, &revision->conflicts, err));
    }
    plan->start = rfsm_pool_text(job->pool, rfsm_store_tree(job->store, now->commit, err));
    set_base(job, now->base);
    return plan->start && rfsm_store_own(job->store, now->base, plan->start, err);
}

static bool look_at_branch(const Job *job, const RfsmSeenBranch *seen, const char *change,
                           RfsmSeenBranch *now, RfsmError **err)
{
    RfsmPool *pool = job->pool;
    const RfsmTip *tip = NULL;
    char *name = NULL;
    if (change) {
        now->commit = rfsm_pool_text(pool, rfsm_project_resolve(job->project, change, &name, err));
        if (!now->commit ||
            (rfsm_pool_text(pool, name) && !rfsm_tip_find(pool, job->project, name, &tip, err)))
            return false;
        tip = tip && g_str_equal(tip->commit, now->commit) ? tip : NULL;
    } else if (seen->name &&
               !rfsm_tip_follow(pool, job->project, seen->name, seen->commit, &tip, err)) {
        return false;
    }
    if (!tip)
        return true;
    now->users = seen->users || (change && !rfsm_same(tip->name, seen->name));
    now->name = tip->name;
    now->commit = tip->commit;
    const RfsmProject there = {tip->worktree, .git = true};
    g_auto(GStrv) edits = tip->worktree ? rfsm_project_uncommitted(&there, NULL) : NULL;
    if (RFSM_COUNT(edits))
        NOTICE(job, "What you have not committed on %s is left out.", tip->name);
    return true;
}

static bool follow_branch(const Job *job, const RfsmRecord *earlier, const RfsmRevise *revise,
                          RfsmError **err)
{
    const RfsmSeenBranch *seen = rfsm_family_branch(job->pool, earlier);
    const char *base = earlier->plan->base.commit;
    if (!seen && !revise->change)
        return true;
    seen = seen ? seen : RFSM_NEW(job->pool, RfsmSeenBranch, NULL, base, base);
    RfsmSeenBranch *now = RFSM_NEW(job->pool, RfsmSeenBranch, .base = seen->base);
    if (!look_at_branch(job, seen, revise->change, now, err))
        return false;
    job->revision->branch = now->commit ? now : NULL;
    if (now->commit && job->plan->change)
        job->plan->change = RFSM_NEW(job->pool, RfsmGivenChange, now->commit,
                                     rfsm_or(revise->change, job->plan->change->ref));
    if (!now->commit || (!revise->change && g_str_equal(now->commit, seen->commit)))
        return true;
    bool both = !revise->recheck && !revise->change && !earlier->delivery &&
                !rfsm_same(job->plan->start, earlier->plan->start);
    if (!both)
        job->revision->conflicts = NULL;
    /* A run that moved the change, and then failed, has left the branch behind. */
    bool behind = !both && !revise->base && !g_str_equal(seen->base, base) &&
                  !rfsm_kin_contains(job->store, now->commit, base);
    return take_commits(job, seen, now, both, err) && (!behind || move_onto(job, base, err));
}

static bool change_base(const Job *job, const char *name, RfsmError **err)
{
    const char *trunk = rfsm_base_trunk(&job->plan->base);
    const RfsmBase *base =
        rfsm_family_base(job->pool, job->project, name, &job->revision->notices, err);
    if (!base)
        return false;
    if (rfsm_texts_have(base->runs, job->revision->run))
        return rfsm_fail(err, RFSM_ERROR_USAGE, NULL, "a run cannot be its own base");
    if (!move_onto(job, base->commit, err))
        return false;
    job->plan->base = *base;
    if (!rfsm_base_trunk(base))
        job->plan->base.trunk = trunk;
    return true;
}

bool rfsm_revise_start(RfsmPool *pool, RfsmPlan *plan, RfsmRevision *revision,
                       const RfsmRecord *earlier, const RfsmRevise *revise, RfsmError **err)
{
    if ((revise->base || revise->change) && plan->base.mode == RFSM_BASE_IN_PLACE)
        return rfsm_fail(err, RFSM_ERROR_USAGE, "leave out --base and --change",
                         "run %s works in place, and has no branch", earlier->run);
    if (revise->recheck && earlier->delivery && plan->base.mode == RFSM_BASE_IN_PLACE)
        return rfsm_fail(err, RFSM_ERROR_USAGE,
                         "to have the folder judged, commit it and use the workflow review-only",
                         "run %s was applied in place, and has no branch to recheck", earlier->run);
    plan->start = rfsm_pool_text(pool, rfsm_changes_newest(earlier, err));
    g_autoptr(RfsmStore) store = plan->start ? rfsm_store_of_plan(plan, err) : NULL;
    if (!store)
        return false;
    const Job job = {pool, store,    rfsm_store_project(store),
                     plan, revision, rfsm_family_deliveries(pool, earlier)};
    const RfsmRevision *before = earlier->plan->revision;
    if (before) {
        revision->own = before->own;
        /* A clash that has no markers stays open until a writer has had it. */
        revision->conflicts =
            earlier->writer_call && earlier->writer_call->ok
                ? rfsm_merge_left(pool, store, before->conflicts, plan->base.commit, plan->start)
                : before->conflicts;
    }
    if (!follow_branch(&job, earlier, revise, err) ||
        (revise->base && !change_base(&job, revise->base, err)))
        return false;
    g_autofree char *tree = rfsm_store_tree(store, plan->base.commit, err);
    bool asked = revision->text || RFSM_COUNT(revise->accept) || revision->conflicts;
    if (!tree || asked || !(revision->moved_from || revision->own) ||
        !g_str_equal(tree, plan->start))
        return tree != NULL;
    return rfsm_fail(
        err, RFSM_ERROR_CONFLICT, "for further work, tell `rfsm revise` what to change",
        "run %s has nothing that %s lacks", earlier->run, rfsm_or(plan->base.ref, "its base"));
}
