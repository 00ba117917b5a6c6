#include "adapters/forge/ci.h"

#include <string.h>

#include "adapters/forge/kind.h"
#include "adapters/secrets/secrets.h"
#include "engine/base/interrupt.h"
#include "engine/base/text.h"

enum {
    MAX_JOBS = 100,
    MAX_LOGS = 5,
    LOG_TAIL = 12000,
    /* Far more is masked than is kept, so that no secret is cut in two before it is seen. */
    MASK_MARGIN = 256 << 10,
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

static void put_line(cJSON *object, const char *key, const char *text, size_t width)
{
    g_autofree char *masked = rfsm_secrets_mask(text ? text : "", -1);
    g_autofree char *line = rfsm_text_line(masked, width);
    rfsm_json_put_text(object, key, *line ? line : NULL);
}

void rfsm_ci_add(cJSON *jobs, const RfsmJob *job)
{
    cJSON *item = rfsm_json_add_object(jobs);
    put_line(item, "name", job->name && *job->name ? job->name : "(unnamed)", 200);
    rfsm_json_put_text(item, "status", rfsm_ci_statuses[job->status]);
    put_line(item, "url", job->url, 1000);
    rfsm_json_put_bool(item, "optional", job->optional);
    put_line(item, "log", job->status == RFSM_CI_PASSED ? NULL : job->summary, 2000);
    rfsm_json_put_int(item, "id", job->log);
}

/* What a job adds to the verdict. */
static RfsmCiStatus weight(const cJSON *job)
{
    RfsmCiStatus status = RFSM_CI_FAILED;
    while (status > RFSM_CI_NONE && !rfsm_json_is(job, "status", rfsm_ci_statuses[status]))
        status--;
    return rfsm_json_true(job, "optional") ? RFSM_CI_NONE : status;
}

static RfsmCiStatus verdict(const cJSON *jobs)
{
    RfsmCiStatus worst = RFSM_CI_NONE;
    RFSM_JSON_EACH (job, jobs)
        worst = MAX(worst, weight(job));
    return worst;
}

void rfsm_ci_add_pipeline(cJSON *jobs, const RfsmJob *pipeline, cJSON *members)
{
    /* A failure in a pipeline that is still running may yet be allowed, or retried. */
    bool red = pipeline->status == RFSM_CI_FAILED;
    for (cJSON *job = members->child; job; job = job->next) {
        bool overruled = red ? weight(job) == RFSM_CI_PENDING : weight(job) > pipeline->status;
        if (overruled)
            rfsm_json_put_bool(job, "optional", true);
    }
    RfsmCiStatus shown = verdict(members);
    if (shown != pipeline->status && !(red && shown == RFSM_CI_ERRORED))
        rfsm_ci_add(jobs, pipeline);
    while (members->child)
        cJSON_AddItemToArray(jobs, cJSON_DetachItemViaPointer(members, members->child));
}

char *rfsm_forge_job_log(RfsmForge *forge, int64_t job, size_t tail, RfsmError **err)
{
    g_autoptr(cJSON) args = cJSON_CreateObject();
    rfsm_json_put_int(args, "job_id", job);
    g_autofree char *path = rfsm_api_route(forge, RFSM_READ_LOG, args, err);
    g_auto(RfsmHttpReply) reply = {0};
    if (!path || !rfsm_api_fetch(forge, path, tail + MASK_MARGIN, &reply, err))
        return NULL;
    g_autofree char *text = rfsm_secrets_mask(reply.body->str, reply.body->len);
    size_t length = strlen(text);
    if (length <= tail)
        return g_steal_pointer(&text);
    const char *start = g_utf8_find_next_char(text + length - tail - 1, NULL);
    const char *line = strchr(start, '\n');
    return g_strdup(line && (size_t)(line - start) < tail / 2 ? line + 1 : start);
}

/* A log that cannot be had does not change the verdict. */
static bool attach_log(RfsmForge *forge, cJSON *job, RfsmError **err)
{
    g_autoptr(RfsmError) cause = NULL;
    g_autofree char *log = rfsm_forge_job_log(forge, rfsm_json_int(job, "id", 0), LOG_TAIL, &cause);
    if (!log && cause->code == RFSM_ERROR_INTERRUPTED)
        return rfsm_error_pass(err, &cause);
    if (!log)
        log = g_strdup_printf("(the log cannot be read: %s)", cause->message);
    rfsm_json_put_text(job, "log", log);
    return true;
}

static cJSON *report(RfsmForge *forge, const char *commit, const cJSON *jobs, RfsmError **err)
{
    g_autoptr(cJSON) result = cJSON_CreateObject();
    rfsm_json_put_text(result, "commit", commit);
    rfsm_json_put_text(result, "status", rfsm_ci_statuses[verdict(jobs)]);
    cJSON *shown = rfsm_json_put(result, "jobs", cJSON_CreateArray());
    int count = 0, logs = 0;
    for (int rank = RFSM_CI_FAILED; rank >= RFSM_CI_NONE; rank--) {
        RFSM_JSON_EACH (job, jobs) {
            if ((int)weight(job) != rank || count++ >= MAX_JOBS)
                continue;
            cJSON *copy = rfsm_json_copy(job);
            cJSON_AddItemToArray(shown, copy);
            bool red = rank == RFSM_CI_FAILED || rank == RFSM_CI_ERRORED;
            if (red && rfsm_json_int(job, "id", 0) && logs++ < MAX_LOGS &&
                !attach_log(forge, copy, err))
                return NULL;
            cJSON_DeleteItemFromObjectCaseSensitive(copy, "id");
        }
    }
    return g_steal_pointer(&result);
}

cJSON *rfsm_forge_ci(RfsmForge *forge, const RfsmCiQuery *query, RfsmError **err)
{
    int64_t start = g_get_monotonic_time();
    int outages_left = 0;
    for (int64_t pause = FIRST_POLL_MS;; pause = MIN(pause * 3 / 2, SLOWEST_POLL_MS)) {
        g_autoptr(cJSON) jobs = cJSON_CreateArray();
        g_autoptr(RfsmError) cause = NULL;
        bool read = forge->kind->jobs(forge, query, jobs, &cause);
        RfsmCiStatus status = read ? verdict(jobs) : RFSM_CI_PENDING;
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
            return report(forge, query->commit, jobs, err);
        if (!rfsm_interrupt_sleep(MIN(pause, left), err))
            return NULL;
    }
}
