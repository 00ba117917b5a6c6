/* rfsm_clean_branches() of tools/ops/clean.h. */

#include <string.h>

#include "adapters/git/git.h"
#include "adapters/git/landed.h"
#include "adapters/git/tips.h"
#include "engine/base/interrupt.h"
#include "tools/ops/clean.h"
#include "tools/ops/family.h"
#include "tools/ops/project_runs.h"
#include "tools/ops/runs.h"

static const RfsmField RFSM_TABLE(RfsmBranchFate)[] = {
    RFSM_KEY(RfsmBranchFate, run, TEXT, "The run that delivered it."),
    RFSM_KEY(RfsmBranchFate, branch, TEXT, "Its name."),
    RFSM_KEY(RfsmBranchFate, commit, TEXT, "Its tip."),
    RFSM_OPTIONAL(RfsmBranchFate, landed_in, TEXT, "The branch that has its work."),
    RFSM_OPTIONAL(RfsmBranchFate, reason, FREE_TEXT, "Why it stays."),
    {0},
};

const RfsmField RFSM_TABLE(RfsmCleanedBranches)[] = {
    RFSM_KEY(RfsmCleanedBranches, dry_run, BOOL, "Nothing was deleted."),
    RFSM_KEY(RfsmCleanedBranches, deleted, LIST(RfsmBranchFate), "Those that have landed."),
    RFSM_KEY(RfsmCleanedBranches, kept, LIST(RfsmBranchFate), "The other delivered branches."),
    {0},
};

/* What is needed of a run, by its id. `branch` and `commit` are NULL unless it has delivered them.
 */
typedef struct Run {
    const char *key, *branch, *commit, *base_ref, *base_commit, *trunk;
    const char *revises, *seen; /* that run, and the tip of its branch that this one went on from */
    bool open, stacked;
    bool users; /* the branch is one of the user's own */
} Run;

typedef struct Job {
    RfsmPool *pool;
    RfsmStore *store;
    RfsmGit git;
    const Run *const *runs; /* newest first */
    GHashTable *heirs;      /* by a tip: the runs that have gone on from it, and delivered */
    GHashTable *refs;       /* less those that have been deleted */
} Job;

static const char *copy(const Job *job, const char *text)
{
    return rfsm_pool_text(job->pool, g_strdup(text));
}

static bool read_runs(Job *job, const RfsmProject *project, RfsmError **err)
{
    RfsmQuery query = {0};
    g_autofree char *among = rfsm_project_runs_narrow(project, &query);
    RfsmTexts ids = rfsm_runs_find(job->pool, &query, err);
    RFSM_EACH (id, ids) {
        g_autoptr(RfsmHistory) history = rfsm_runs_replay(id, NULL);
        if (!history)
            continue;
        const RfsmPlan *plan = history->plan;
        const RfsmDeliveryNote *note = rfsm_record_fold(history->pool, history)->delivery;
        Run run = {id,
                   .base_ref = copy(job, plan->base.ref),
                   .base_commit = copy(job, plan->base.commit),
                   .trunk = copy(job, rfsm_base_trunk(&plan->base)),
                   .open = !history->outcome,
                   .stacked = plan->base.runs != NULL};
        if (plan->revision && plan->revision->branch && !plan->delivery) {
            run.revises = copy(job, plan->revision->run);
            run.seen = copy(job, plan->revision->branch->commit);
            run.users = plan->revision->branch->users && note &&
                        rfsm_same(note->branch, plan->revision->branch->name);
        }
        /* A publication needs the branch for as long as it is open, but has not made it. */
        if (plan->delivery ? run.open : note != NULL) {
            run.branch = copy(job, plan->delivery ? plan->delivery->branch : note->branch);
            run.commit = copy(job, plan->delivery ? plan->delivery->commit : note->commit);
        }
        RFSM_APPEND(job->pool, job->runs, RFSM_COPY(job->pool, Run, &run));
    }
    return ids != NULL;
}

static void find_heirs(const Job *job)
{
    RFSM_EACH (heir, job->runs)
        for (const Run *run = heir; heir->commit && run && run->seen;
             run = RFSM_LOOKUP(job->runs, run->revises)) {
            const Run *const *heirs = g_hash_table_lookup(job->heirs, run->seen);
            RFSM_APPEND(job->pool, heirs, heir);
            g_hash_table_insert(job->heirs, (char *)run->seen, (void *)heirs);
        }
}

static bool read_refs(Job *job, const RfsmProject *project, RfsmError **err)
{
    RfsmRefs refs =
        rfsm_tip_list(job->pool, project, RFSM_STRINGS("refs/heads/", "refs/remotes/"), err);
    RFSM_EACH (ref, refs)
        g_hash_table_insert(job->refs, (char *)ref->key, (void *)ref);
    return refs != NULL;
}

static const RfsmRef *find_ref(const Job *job, const char *kind, const char *name)
{
    g_autofree char *key = g_strconcat(kind, name, NULL);
    return g_hash_table_lookup(job->refs, key);
}

/* The branch that the run started from, and its upstream. If that was an earlier run's work, also
 * where that was to land. */
static RfsmRefs find_targets(const Job *job, const Run *const *at, const RfsmRef *own)
{
    RfsmRefs targets = NULL;
    for (const Run *run = *at; *at; at++) {
        if (*at != run && !((*at)->branch && (rfsm_same((*at)->commit, run->base_commit) ||
                                              rfsm_same((*at)->branch, run->base_ref))))
            continue;
        run = *at;
        const RfsmRef *start = find_ref(job, "refs/heads/", run->trunk);
        start = start ? start : find_ref(job, "refs/remotes/", run->trunk);
        const RfsmRef *both[] = {start, start ? find_ref(job, "", start->upstream) : NULL};
        /* To have been pushed is not to have landed. */
        for (size_t i = 0; i < G_N_ELEMENTS(both) && start != own; i++)
            if (both[i] && both[i] != own)
                RFSM_APPEND(job->pool, targets, both[i]);
    }
    return targets;
}

/* Its name may have passed to a branch of the user's since. A branch's log goes when it does. */
static bool has_held(const Job *job, const RfsmRef *ref, const char *commit)
{
    if (g_str_equal(ref->commit, commit))
        return true;
    g_autofree char *past =
        rfsm_git_text(&job->git, RFSM_STRINGS("rev-list", "--walk-reflogs", ref->key, "--"), NULL);
    return past && strstr(past, commit);
}

static bool is_in(const Job *job, const Run *run, const char *tip, const RfsmRef *target)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmRecord *record = rfsm_runs_open(pool, run->key, NULL);
    return record && rfsm_family_is_in(job->store, target->commit, record, tip);
}

/* It is enough that a revision of it has, unless that has left work of the user's below it behind.
 */
static bool has_landed(const Job *job, const Run *run, const RfsmRef *ref, const RfsmRef *target)
{
    if (is_in(job, run, ref->commit, target))
        return true;
    RFSM_EACH (heir, (const Run *const *)g_hash_table_lookup(job->heirs, ref->commit))
        if (is_in(job, heir, NULL, target))
            return run->stacked || rfsm_landed(job->store, run->base_commit, NULL, target->commit);
    return false;
}

/* Sets `landed_in` or `reason`, or both. */
static void weigh(const Job *job, const Run *const *at, const RfsmRef *ref, RfsmBranchFate *fate)
{
    RfsmPool *pool = job->pool;
    RfsmRefs targets = find_targets(job, at, ref);
    bool delivered = false;
    RFSM_EACH (target, targets) {
        if (!fate->landed_in && has_landed(job, *at, ref, target))
            fate->landed_in = target->name;
        if (!fate->landed_in && !g_str_equal(ref->commit, (*at)->commit))
            delivered |= is_in(job, *at, NULL, target);
    }
    if (!targets)
        fate->reason = "it started from no branch that is there now";
    else if (!fate->landed_in)
        fate->reason = rfsm_pool_printf(pool, "%s not in %s",
                                        delivered ? "your later commits on it are" : "its work is",
                                        targets[0]->name);
    else if (*ref->worktree)
        fate->reason = rfsm_pool_printf(pool, "it is checked out in %s", ref->worktree);
    RFSM_EACH (other, fate->reason ? NULL : job->runs)
        if (other->open &&
            (rfsm_same(other->branch, fate->branch) || rfsm_same(other->base_ref, fate->branch)))
            fate->reason = rfsm_pool_printf(pool, "run %s has not ended", other->key);
}

/* git knows best whether a worktree uses it, as for a rebase, and removes its settings too. */
static void delete_branch(const Job *job, const RfsmRef *ref, RfsmBranchFate *fate)
{
    g_autoptr(RfsmError) cause = NULL;
    g_autofree char *now =
        rfsm_git_text(&job->git, RFSM_STRINGS("rev-parse", "--verify", ref->key), &cause);
    if (now && !g_str_equal(now, ref->commit))
        fate->reason = "it has just been moved";
    else if (!now ||
             !rfsm_git_run(&job->git, RFSM_STRINGS("branch", "-D", "--", fate->branch), &cause))
        fate->reason = copy(job, cause->message);
}

const RfsmCleanedBranches *rfsm_clean_branches(RfsmPool *pool, const char *folder,
                                               const RfsmClean *clean, RfsmError **err)
{
    RfsmTexts named = rfsm_clean_resolve(pool, clean->runs, err);
    const RfsmProject *project = named ? rfsm_project_find(pool, folder, err) : NULL;
    if (project && !project->git)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_USAGE, "go to a repository",
                                   "%s is not in a git repository", project->root));
    RFSM_EACH (id, project ? named : NULL)
        if (!rfsm_project_runs_has(project, id))
            return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_USAGE, "go to its own folder",
                                       "run %s belongs to another project", id));
    g_autoptr(RfsmStore) store = project ? rfsm_store_open(project, err) : NULL;
    if (!store)
        return NULL;
    Job job = {
        pool, store, {project->root}, RFSM_EMPTY, rfsm_pool_index(pool), rfsm_pool_index(pool)};
    if (!read_runs(&job, project, err) || !read_refs(&job, project, err))
        return NULL;
    find_heirs(&job);
    RfsmCleanedBranches *result = RFSM_NEW(pool, RfsmCleanedBranches, clean->dry_run);
    GHashTable *seen = rfsm_pool_index(pool);
    /* After an interruption, what has been deleted must still be named. */
    for (const Run *const *at = job.runs; *at && !rfsm_interrupt_signal(); at++) {
        const Run *run = *at;
        const RfsmRef *ref =
            run->commit && !run->users ? find_ref(&job, "refs/heads/", run->branch) : NULL;
        if (!ref || (*named && !rfsm_texts_have(named, run->key)) ||
            g_hash_table_contains(seen, ref->key) || !has_held(&job, ref, run->commit))
            continue;
        g_hash_table_add(seen, (char *)ref->key);
        RfsmBranchFate *fate = RFSM_NEW(pool, RfsmBranchFate, run->key, run->branch, ref->commit);
        weigh(&job, at, ref, fate);
        if (!fate->reason && !clean->dry_run)
            delete_branch(&job, ref, fate);
        if (fate->reason) {
            RFSM_APPEND(pool, result->kept, fate);
        } else {
            RFSM_APPEND(pool, result->deleted, fate);
            g_hash_table_remove(job.refs, ref->key);
        }
    }
    return result;
}
