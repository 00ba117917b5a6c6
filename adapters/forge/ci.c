#include "adapters/forge/ci.h"

#include "adapters/forge/kind.h"
#include "adapters/secrets/secrets.h"
#include "engine/base/interrupt.h"
#include "engine/base/text.h"

enum {
    MAX_JOBS = 100,
    MAX_LOGS = 5,
    MAX_OUTAGES = 3,
    FIRST_POLL_MS = 500,
    SLOWEST_POLL_MS = 20 * 1000,
};

const char *const rfsm_ci_statuses[] = {"none", "passed", "errored", "pending", "failed", NULL};

const RfsmField RFSM_TABLE(RfsmCiJob)[] = {
    RFSM_NULLABLE(RfsmCiJob, name, TEXT, "Its name."),
    RFSM_KEY(RfsmCiJob, status, ENUM(rfsm_ci_statuses), "`none` if it was skipped."),
    RFSM_NULLABLE(RfsmCiJob, url, TEXT, "Its page."),
    RFSM_KEY(RfsmCiJob, optional, BOOL, "It does not block."),
    RFSM_NULLABLE(RfsmCiJob, log, FREE_TEXT, "The end of its log."),
    {0},
};

RfsmCiStatus rfsm_ci_translate(const RfsmCiWord *table, const char *word)
{
    while (table->word && g_strcmp0(table->word, word) != 0)
        table++;
    return table->status;
}

static const char *masked_line(RfsmPool *pool, const char *text, size_t width)
{
    g_autofree char *masked = rfsm_secrets_mask(rfsm_or(text, ""), -1);
    const char *line = rfsm_pool_text(pool, rfsm_text_line(masked, width));
    return *line ? line : NULL;
}

void rfsm_ci_add(RfsmJobs *jobs, const RfsmJob *job)
{
    RfsmPool *pool = jobs->pool;
    RfsmJob *copy = RFSM_COPY(pool, RfsmJob, job);
    copy->name = masked_line(pool, job->name && *job->name ? job->name : "(unnamed)", 200);
    copy->url = masked_line(pool, job->url, 1000);
    copy->summary = masked_line(pool, job->status == RFSM_CI_PASSED ? NULL : job->summary, 2000);
    RFSM_APPEND(pool, jobs->list, copy);
}

/* What a job adds to the verdict. */
static RfsmCiStatus weight(const RfsmJob *job)
{
    return job->optional ? RFSM_CI_NONE : job->status;
}

RfsmCiStatus rfsm_ci_verdict(const RfsmJobs *jobs)
{
    RfsmCiStatus worst = RFSM_CI_NONE;
    RFSM_EACH (job, jobs->list)
        worst = MAX(worst, weight(job));
    return worst;
}

void rfsm_ci_add_pipeline(RfsmJobs *jobs, const RfsmJob *pipeline, const RfsmJobs *members)
{
    /* A failure in a pipeline that is still running may yet be allowed, or retried. */
    bool red = pipeline->status == RFSM_CI_FAILED;
    RFSM_EACH (job, members->list)
        job->optional |= red ? weight(job) == RFSM_CI_PENDING : weight(job) > pipeline->status;
    RfsmCiStatus shown = rfsm_ci_verdict(members);
    if (shown != pipeline->status && !(red && shown == RFSM_CI_ERRORED))
        rfsm_ci_add(jobs, pipeline);
    RFSM_EXTEND(jobs->pool, jobs->list, members->list);
}

/* A log that cannot be had does not change the verdict. */
static const char *fetch_log(RfsmPool *pool, RfsmForge *forge, int64_t job, RfsmError **err)
{
    g_autoptr(RfsmError) cause = NULL;
    const char *log = rfsm_pool_text(pool, rfsm_forge_failure_log(forge, job, &cause));
    if (!log && cause->code == RFSM_ERROR_INTERRUPTED)
        return RFSM_NULL(rfsm_error_pass(err, &cause));
    return log ? log : rfsm_pool_printf(pool, "(the log cannot be read: %s)", cause->message);
}

static cJSON *report(RfsmForge *forge, const char *commit, const RfsmJobs *jobs, RfsmError **err)
{
    g_autoptr(cJSON) result = cJSON_CreateObject();
    rfsm_json_put_text(result, "commit", commit);
    rfsm_json_put_text(result, "status", rfsm_ci_statuses[rfsm_ci_verdict(jobs)]);
    cJSON *shown = rfsm_json_put(result, "jobs", cJSON_CreateArray());
    int count = 0, logs = 0;
    for (int rank = RFSM_CI_FAILED; rank >= RFSM_CI_NONE; rank--) {
        RFSM_EACH (job, jobs->list) {
            if ((int)weight(job) != rank || count++ >= MAX_JOBS)
                continue;
            RfsmCiJob item = {job->name, job->status, job->url, job->optional, job->summary};
            bool red = rank == RFSM_CI_FAILED || rank == RFSM_CI_ERRORED;
            if (red && job->log && logs++ < MAX_LOGS &&
                !(item.log = fetch_log(jobs->pool, forge, job->log, err)))
                return NULL;
            cJSON_AddItemToArray(shown, RFSM_WRITE(RfsmCiJob, &item));
        }
    }
    return g_steal_pointer(&result);
}

cJSON *rfsm_forge_ci(RfsmForge *forge, const RfsmCiQuery *query, RfsmError **err)
{
    int64_t start = g_get_monotonic_time();
    int outages_left = 0;
    for (int64_t pause = FIRST_POLL_MS;; pause = MIN(pause * 3 / 2, SLOWEST_POLL_MS)) {
        g_autoptr(RfsmPool) pool = rfsm_pool_new();
        RfsmJobs jobs = {pool};
        g_autoptr(RfsmError) cause = NULL;
        bool read = forge->kind->jobs(forge, query, &jobs, &cause);
        RfsmCiStatus status = read ? rfsm_ci_verdict(&jobs) : RFSM_CI_PENDING;
        int64_t patience = status == RFSM_CI_PENDING ? query->wait_ms
                           : status == RFSM_CI_NONE  ? MIN(query->wait_ms, query->grace_ms)
                                                     : 0;
        int64_t left = patience - (g_get_monotonic_time() - start) / 1000;
        /* A long wait outlasts a blink of the network, but does not press against a rate limit. */
        outages_left = read ? MAX_OUTAGES : outages_left - 1;
        if (!read && (cause->code != RFSM_ERROR_UNAVAILABLE || forge->limited || outages_left < 0 ||
                      left <= 0))
            return RFSM_NULL(rfsm_error_pass(err, &cause));
        if (left <= 0)
            return report(forge, query->commit, &jobs, err);
        if (!rfsm_interrupt_sleep(MIN(pause, left), err))
            return NULL;
    }
}
