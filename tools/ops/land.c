#include "tools/ops/land.h"

#include "adapters/git/kin.h"
#include "engine/base/text.h"
#include "tools/ops/family.h"
#include "tools/ops/revise.h"
#include "tools/ops/runs.h"

const RfsmField RFSM_TABLE(RfsmLanded)[] = {
    RFSM_KEY(RfsmLanded, branch, TEXT, "The branch to land on."),
    RFSM_KEY(RfsmLanded, commit, TEXT, "Where it is now."),
    RFSM_KEY(RfsmLanded, runs, TEXTS, "The runs whose commits it has been moved to, in order."),
    RFSM_NULLABLE(RfsmLanded, next, FREE_TEXT, "The step that is still to be taken."),
    {0},
};

typedef struct Job {
    RfsmPool *pool;
    RfsmStore *store;
    const RfsmProject *project;
    const RfsmTip *tip;
    GHashTable *landed; /* runs below, by id; a stack may reach one by many ways */
} Job;

static bool follow(const Job *job, const RfsmRecord *record, const RfsmTip **tip, RfsmError **err)
{
    const RfsmDeliveryNote *delivery = record->delivery;
    return rfsm_tip_follow(job->pool, job->project, delivery->branch, delivery->commit, tip, err);
}

/* The same change, as its latest recheck has delivered it. Only one that has judged the branch as
 * it is now counts. */
static const RfsmRecord *as_rechecked(const Job *job, const RfsmRecord *record, RfsmRecords family)
{
    const RfsmRecord *latest = record;
    RfsmTexts line = RFSM_STRINGS(record->run);
    RFSM_EACH (later, family) {
        const RfsmRevision *revision = later->plan->revision;
        if (!rfsm_plan_is_recheck(later->plan) || !rfsm_texts_have(line, revision->run))
            continue;
        RFSM_APPEND(job->pool, line, later->run);
        const RfsmTip *tip = NULL;
        if (rfsm_family_has_commit(later) && follow(job, latest, &tip, NULL) &&
            (!tip || rfsm_same(later->delivery->branch, tip->name) ||
             (revision->branch && rfsm_same(tip->commit, revision->branch->commit))))
            latest = later;
    }
    return latest;
}

/* A line for each piece of the family's work that `record` lacks, and that may be newer. */
static const char *left_out(const Job *job, const RfsmRecord *record, RfsmRecords family)
{
    GString *text = g_string_new(NULL);
    RfsmTexts seen = NULL;
    RFSM_EACH (member, family)
        if (member->plan->revision && member->plan->revision->branch &&
            rfsm_family_has_commit(member))
            RFSM_APPEND(job->pool, seen, member->plan->revision->branch->commit);
    bool newer = false;
    RFSM_EACH (member, family) {
        const RfsmTip *tip = NULL;
        if (g_str_equal(member->run, record->run))
            newer = true;
        else if (!rfsm_family_has_commit(member) || !follow(job, member, &tip, NULL))
            continue;
        else if (tip && !g_str_equal(tip->commit, member->delivery->commit) &&
                 !rfsm_texts_have(seen, tip->commit) &&
                 !rfsm_same(tip->name, record->delivery->branch))
            g_string_append_printf(text, "\nYour commits on %s are left out.", tip->name);
        else if (newer)
            g_string_append_printf(text, "\nThe later run %s is left out.", member->run);
    }
    return rfsm_pool_text(job->pool, g_string_free(text, false));
}

/* Whether the branch can move to the commit, and gain nothing but the change and what its own
 * upstream has. A commit that the user has dropped from it must not come back. */
static bool fits(const Job *job, const RfsmRecord *record)
{
    const char *base = record->plan->base.commit;
    return rfsm_kin_contains(job->store, record->delivery->commit, job->tip->commit) &&
           (rfsm_kin_contains(job->store, job->tip->commit, base) ||
            (job->tip->upstream && rfsm_kin_contains(job->store, job->tip->upstream, base)));
}

static const RfsmLanding *plan_recheck(const Job *job, RfsmLanding landing, RfsmRecords family,
                                       bool touched, bool moved, RfsmError **err)
{
    RfsmPool *pool = job->pool;
    const RfsmRecord *record = landing.record;
    const RfsmRevise revise = {
        .recheck = true,
        .base = moved ? rfsm_pool_printf(pool, "refs/heads/%s", job->tip->name) : NULL};
    if (!(landing.recheck = rfsm_revise(pool, record, &revise, err)))
        return NULL;
    g_autofree char *digest = rfsm_plan_digest(landing.recheck);
    RFSM_EACH (other, family)
        if (!other->history->outcome && g_str_equal(other->history->digest, digest))
            landing.begun = other->run;
    landing.text =
        touched
            ? rfsm_pool_printf(pool,
                               "You have changed the branch of run %s, so it is rechecked first.",
                               record->run)
            : rfsm_pool_printf(
                  pool, "%s is not where run %s started, so the two are rechecked together first.",
                  job->tip->name, record->run);
    return RFSM_COPY(pool, RfsmLanding, &landing);
}

static const RfsmLanding *step_of(const Job *job, const RfsmRecord *named, RfsmError **err);

/* Sets *step if some run that `record` builds on has not landed. That is taken as last revised. */
static bool step_below(const Job *job, const RfsmRecord *record, const RfsmLanding **step,
                       RfsmError **err)
{
    RFSM_EACH (run, record->plan->base.runs) {
        if (!g_hash_table_add(job->landed, (char *)run))
            continue;
        const RfsmRecord *below = rfsm_runs_open(job->pool, run, err);
        RfsmRecords family = below ? rfsm_family_from(job->pool, below, err) : NULL;
        RFSM_EACH (member, family)
            if (rfsm_family_has_commit(member))
                below = member;
        if (!family || !(*step = step_of(job, below, err)))
            return false;
        if ((*step)->commit || (*step)->recheck)
            return true;
    }
    *step = NULL;
    return true;
}

static const RfsmLanding *step_of(const Job *job, const RfsmRecord *named, RfsmError **err)
{
    RfsmPool *pool = job->pool;
    RfsmRecords family = rfsm_family_from(pool, rfsm_family_root(pool, named), err);
    const RfsmRecord *record = family ? as_rechecked(job, named, family) : NULL;
    const RfsmTip *own = NULL;
    if (!record || !follow(job, record, &own, err))
        return NULL;
    const char *now = own ? own->commit : record->delivery->commit;
    RfsmLanding landing = {record, job->tip};
    g_autofree char *title = rfsm_text_line(record->plan->order.title, 200);
    if (rfsm_family_is_in(job->store, job->tip->commit, record, now)) {
        landing.text =
            rfsm_pool_printf(pool, "%s has run %s: %s", job->tip->name, record->run, title);
        return RFSM_COPY(pool, RfsmLanding, &landing);
    }
    const RfsmLanding *below = NULL;
    if (!step_below(job, record, &below, err) || below)
        return below;
    bool touched = !g_str_equal(now, record->delivery->commit), moved = !fits(job, record);
    if (touched || moved)
        return plan_recheck(job, landing, family, touched, moved, err);
    landing.commit = now;
    landing.text =
        rfsm_pool_printf(pool, "Move %s from %.12s to %.12s, of run %s: %s%s", job->tip->name,
                         job->tip->commit, now, record->run, title, left_out(job, record, family));
    return RFSM_COPY(pool, RfsmLanding, &landing);
}

static bool check_delivered(const RfsmRecord *record, RfsmError **err)
{
    if (rfsm_family_has_commit(record))
        return true;
    if (record->plan->base.mode == RFSM_BASE_IN_PLACE)
        return rfsm_fail(err, RFSM_ERROR_USAGE, "commit the change yourself",
                         "run %s works in place, and makes no commit to land", record->run);
    rfsm_fail(err, RFSM_ERROR_USAGE, NULL, "run %s has delivered nothing to land", record->run);
    return rfsm_error_hint(err, "see why: rfsm status %s", record->run);
}

const RfsmLanding *rfsm_land_next(RfsmPool *pool, const RfsmRecord *record, const char *onto,
                                  RfsmError **err)
{
    record = rfsm_family_published(pool, record, err);
    if (!record || !check_delivered(record, err))
        return NULL;
    Job job = {pool, RFSM_KEEP(pool, rfsm_store_of_plan(record->plan, err), rfsm_store_free),
               .landed = rfsm_pool_index(pool)};
    const char *name = rfsm_or(onto, rfsm_base_trunk(&record->plan->base));
    if (!job.store)
        return NULL;
    job.project = rfsm_store_project(job.store);
    if (name && !rfsm_tip_find(pool, job.project, name, &job.tip, err))
        return NULL;
    const char *hint = "name the branch to land on with --onto";
    if (!name)
        rfsm_fail(err, RFSM_ERROR_USAGE, hint, "run %s did not start from a branch", record->run);
    else if (!job.tip)
        rfsm_fail(err, RFSM_ERROR_NOT_FOUND, hint, "there is no local branch for '%s'", name);
    return job.tip ? step_of(&job, record, err) : NULL;
}

bool rfsm_land(const RfsmLanding *landing, RfsmError **err)
{
    g_autoptr(RfsmStore) store = rfsm_store_of_plan(landing->record->plan, err);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmTip *tip = NULL;
    if (!store || !rfsm_tip_find(pool, rfsm_store_project(store), landing->tip->name, &tip, err))
        return false;
    /* The person may have taken their time to answer. */
    if (!tip || !g_str_equal(tip->commit, landing->tip->commit))
        return rfsm_fail(err, RFSM_ERROR_CONFLICT, "land it again", "%s has just moved",
                         landing->tip->name);
    return rfsm_tip_advance(rfsm_store_project(store), tip, landing->commit,
                            rfsm_pool_printf(pool, "rfsm land %s", landing->record->run), err);
}
