#include "tools/ops/since.h"

#include "adapters/git/apply.h"
#include "adapters/git/kin.h"
#include "adapters/git/tips.h"
#include "states/publishing/upstream.h"
#include "tools/ops/ci.h"
#include "tools/ops/family.h"
#include "tools/ops/runs.h"

enum { PATIENCE_MS = 2000, MAX_READING = 64 << 10 };

/* What the forge last said of a request. The log of an ended run never grows, so it lies beside. */
typedef struct Reading {
    const char *url, *state, *head, *target, *tip;
    int64_t read_at;
} Reading;

static const RfsmField RFSM_TABLE(Reading)[] = {
    RFSM_KEY(Reading, url, TEXT, "The request."),
    RFSM_KEY(Reading, state, ENUM(rfsm_request_states), "Its state."),
    RFSM_KEY(Reading, head, TEXT, "Its last commit."),
    RFSM_KEY(Reading, target, TEXT, "The branch that it aims at."),
    RFSM_OPTIONAL(Reading, tip, TEXT, "Where that is, while the request is open."),
    RFSM_KEY(Reading, read_at, INT, "Milliseconds since 1970."),
    {0},
};

typedef struct Job {
    RfsmPool *pool;
    const RfsmRecord *record;
    const RfsmPublicationNote *published; /* or NULL */
    RfsmStore *store;                     /* NULL if the repository is out of reach */
    RfsmSince *since;
} Job;

static const Reading *ask_forge(const Job *job, RfsmError **err)
{
    const RfsmPublicationNote *published = job->published;
    RfsmForge *forge = NULL;
    if (!rfsm_upstream_forge(job->pool, published->push_url, &forge, err))
        return NULL;
    if (!forge)
        return RFSM_NULL(
            rfsm_fail(err, RFSM_ERROR_NOT_FOUND, NULL, "its forge is no longer in your policy"));
    forge->deadline = g_get_monotonic_time() + PATIENCE_MS * G_TIME_SPAN_MILLISECOND;
    const cJSON *request =
        rfsm_pool_json(job->pool, rfsm_forge_request(forge, published->number.value, err));
    if (!request)
        return NULL;
    Reading *reading =
        RFSM_NEW(job->pool, Reading, published->url, rfsm_json_text(request, "state"),
                 rfsm_json_text(request, "head"), rfsm_json_text(request, "target"),
                 .read_at = g_get_real_time() / 1000);
    if (rfsm_same(reading->state, "open"))
        reading->tip = rfsm_forge_tip(forge, reading->target, err);
    return reading;
}

static const Reading *read_request(const Job *job)
{
    if (!job->published->url || !job->published->number.known || job->since->request)
        return NULL;
    g_autofree char *path = rfsm_runs_file(job->record->run, "request.json");
    const Reading *last = RFSM_LOAD(job->pool, Reading, path, MAX_READING, NULL);
    last = last && g_str_equal(last->url, job->published->url) ? last : NULL;
    if (last && g_str_equal(last->state, "merged"))
        return last;
    g_autoptr(RfsmError) cause = NULL;
    const Reading *now = ask_forge(job, &cause);
    if (cause)
        job->since->unread = rfsm_pool_printf(job->pool, "%s%s%s", cause->message,
                                              cause->hint ? "; " : "", rfsm_or(cause->hint, ""));
    if (now)
        RFSM_SAVE(path, Reading, now, NULL);
    return now ? now : last;
}

static bool holds(const Job *job, const char *commit)
{
    return rfsm_kin_contains(job->store, job->record->delivery->commit, commit);
}

static void add_request(const Job *job)
{
    RfsmSince *since = job->since;
    const RfsmCiNote *ci = rfsm_ci_recall(job->pool, job->record, job->published->commit);
    const Reading *reading = read_request(job);
    since->ci = ci ? rfsm_ci_statuses[ci->status] : NULL;
    since->target = reading ? reading->target : job->published->target;
    if (!reading)
        return;
    since->request = reading->state;
    since->read_at = reading->read_at;
    if (job->store && reading->tip)
        since->moved = (RfsmMaybeBool){true, !holds(job, reading->tip)};
    since->left_out = job->store && g_str_equal(reading->state, "merged") &&
                      !g_str_equal(reading->head, job->record->delivery->commit) &&
                      holds(job, reading->head);
}

/* Gives the commit of the branch `name`, if there is one. Sets *landed if that has the work. */
static const char *look_into(const Job *job, const char *name, const RfsmTip *own,
                             const char **landed)
{
    char *ref = NULL;
    const char *commit = rfsm_pool_text(
        job->pool, rfsm_project_resolve(rfsm_store_project(job->store), name, &ref, NULL));
    const char *shown = rfsm_or(rfsm_pool_text(job->pool, ref), name);
    if (commit && !g_str_equal(commit, job->record->plan->base.commit) &&
        rfsm_family_is_in(job->store, commit, job->record, own ? own->commit : NULL))
        *landed = shown;
    return commit;
}

static void add_branches(const Job *job)
{
    RfsmPool *pool = job->pool;
    RfsmSince *since = job->since;
    const RfsmProject *project = rfsm_store_project(job->store);
    const RfsmDeliveryNote *delivery = job->record->delivery;
    const char *start = rfsm_base_trunk(&job->record->plan->base);
    const RfsmTip *own = NULL, *trunk = NULL;
    since->branch_gone =
        rfsm_tip_follow(pool, project, delivery->branch, delivery->commit, &own, NULL) && !own;
    if (start && rfsm_tip_find(pool, project, start, &trunk, NULL) && trunk)
        look_into(job, trunk->name, own, &since->landed_in);

    const char *tip = NULL;
    if (job->published && since->target) {
        const char *name = rfsm_pool_printf(pool, "%s/%s", job->published->remote, since->target);
        tip = look_into(job, name, own, &since->upstream_in);
        since->tracked_as = tip ? name : NULL;
    } else if (!job->published && trunk) {
        tip = trunk->commit;
        if (trunk->upstream)
            look_into(job, rfsm_pool_printf(pool, "%s@{upstream}", trunk->name), own,
                      &since->upstream_in);
    }
    bool over = since->upstream_in || (since->landed_in && !job->published) ||
                (since->request && !g_str_equal(since->request, "open"));
    if (over) {
        since->moved = (RfsmMaybeBool){0};
    } else if (tip && !holds(job, tip)) {
        since->moved = (RfsmMaybeBool){true, true};
        since->target = job->published ? since->target : trunk->name;
    }
}

static bool is_applied(const Job *job)
{
    const RfsmPlan *plan = job->record->plan;
    const RfsmApply apply = {plan->base.commit, job->record->delivery->tree, .dry_run = true};
    RfsmDiff left = rfsm_apply(job->pool, job->store, &apply, NULL);
    return left && !*left;
}

/* The latest revision or recheck that has delivered, or still may. */
static const char *find_successor(const Job *job)
{
    const char *run = NULL;
    RFSM_EACH (later, rfsm_family_from(job->pool, job->record, NULL))
        if (later != job->record &&
            (!later->history->outcome || rfsm_same(later->history->outcome, "success") ||
             rfsm_family_has_commit(later)))
            run = later->run;
    return run;
}

void rfsm_since_find(RfsmPool *pool, RfsmRun *run)
{
    const RfsmRecord *record = rfsm_family_published(pool, run->record, NULL);
    if (!record || run->status == RFSM_RUNNING || (record != run->record && !run->publication))
        return;
    Job job = {pool, record, run->publication, .since = RFSM_NEW(pool, RfsmSince, 0)};
    RFSM_OVERLAY(RfsmSince, job.since, run->since);
    if (record->delivery && record->delivery->commit)
        job.store = RFSM_KEEP(pool, rfsm_store_of_plan(record->plan, NULL), rfsm_store_free);
    if (job.published)
        add_request(&job);
    if (job.store)
        add_branches(&job);
    job.since->applied = job.store && !job.published && !job.since->landed_in && is_applied(&job);
    job.since->continued_by = run->outcome ? find_successor(&job) : NULL;
    g_autoptr(cJSON) news = RFSM_WRITE(RfsmSince, job.since);
    run->since = news->child ? job.since : NULL;
}
