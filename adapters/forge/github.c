/* GitHub and GitHub Enterprise Server, by their REST API. */

#include "adapters/forge/github.h"

#include <inttypes.h>
#include <string.h>

#define PAGE "page={{page}}&per_page={{per_page}}"

static const RfsmRoute routes[RFSM_READ_COUNT] = {
    [RFSM_READ_USER] = {"~/user", "id login name html_url"},
    [RFSM_READ_PROJECTS] = {"~/user/repos?" PAGE, RFSM_GITHUB_PROJECT, ""},
    [RFSM_READ_PROJECT] = {"", RFSM_GITHUB_PROJECT},
    [RFSM_READ_COMMIT] = {"/commits/{{revision}}?per_page=1", "sha html_url commit.message"},
    [RFSM_READ_FOLDER] = {"/contents/{{path}}?ref={{ref}}", RFSM_GITHUB_ENTRY, ""},
    [RFSM_READ_TREE] = {"/git/trees/{{revision}}?recursive=1", RFSM_GITHUB_ENTRY, "tree"},
    [RFSM_READ_FILE] = {"/contents/{{file_path}}?ref={{ref}}", "path size sha"},
    [RFSM_READ_SEARCH] = {"~/search/code?q={{query}}+repo:{{project}}&" PAGE, "path sha html_url",
                          "items"},
    [RFSM_READ_REQUEST] = {"/pulls/{{iid}}", RFSM_GITHUB_PULL},
    [RFSM_READ_DIFF] = {"/pulls/{{iid}}/files?" PAGE,
                        "filename previous_filename status additions deletions patch", ""},
    [RFSM_READ_PIPELINES] = {"/actions/runs?branch={{ref}}&status={{status}}&" PAGE,
                             RFSM_GITHUB_RUN, "workflow_runs"},
    [RFSM_READ_JOBS] = {"/actions/runs/{{pipeline_id}}/jobs?filter={{attempts}}&" PAGE,
                        RFSM_GITHUB_JOB, "jobs"},
    [RFSM_READ_LOG] = {"/actions/jobs/{{job_id}}/logs"},
    [RFSM_READ_ISSUE] = {"/issues/{{iid}}", "title body"},
};

cJSON *rfsm_github_to_request(RfsmForge *forge G_GNUC_UNUSED, const cJSON *pull, RfsmError **err)
{
    const char *state = rfsm_json_text(pull, "merged_at")       ? "merged"
                        : rfsm_json_is(pull, "state", "closed") ? "closed"
                                                                : "open";
    return rfsm_forge_request_new(
        pull, state, RFSM_STRINGS("number", "html_url", "body", "head.sha", "base.ref"), err);
}

bool rfsm_github_choose(RfsmForge *forge, const cJSON *pulls, const char *branch, cJSON **request,
                        RfsmError **err)
{
    const cJSON *best = NULL;
    RFSM_JSON_EACH (pull, pulls) {
        /* Anyone can propose a branch of the same name from a fork. */
        if (rfsm_json_is(pull, "head.ref", branch) &&
            rfsm_json_int(pull, "head.repo.id", 0) == rfsm_json_int(pull, "base.repo.id", -1) &&
            (!best || rfsm_json_is(pull, "state", "open")))
            best = pull;
    }
    *request = best ? forge->kind->to_request(forge, best, err) : NULL;
    return pulls && (!best || *request);
}

static bool find_request(RfsmForge *forge, const RfsmProposal *proposal, cJSON **request,
                         RfsmError **err)
{
    g_autofree char *branch = g_uri_escape_string(proposal->branch, NULL, false);
    g_autoptr(cJSON) pulls =
        rfsm_api_list(forge, "", err, "/pulls?state=all&head=%.*s:%s&per_page=100",
                      (int)strcspn(forge->project, "/"), forge->project, branch);
    return rfsm_github_choose(forge, pulls, proposal->branch, request, err);
}

cJSON *rfsm_github_open(RfsmForge *forge, const RfsmProposal *proposal, RfsmError **err)
{
    g_autoptr(cJSON) body = cJSON_CreateObject();
    rfsm_json_put_text(body, "head", proposal->branch);
    rfsm_json_put_text(body, "base", proposal->target);
    rfsm_json_put_text(body, "title", proposal->title);
    rfsm_json_put_text(body, "body", proposal->description);
    if (proposal->draft)
        rfsm_json_put_bool(body, "draft", true);
    g_autoptr(cJSON) pull = rfsm_api_send(forge, "POST", "/pulls", body, err);
    return pull ? forge->kind->to_request(forge, pull, err) : NULL;
}

void rfsm_github_add_comments(cJSON *comments, const cJSON *list, const char *line)
{
    RFSM_JSON_EACH (item, list) {
        bool void_review = rfsm_json_is(item, "state", "PENDING") ||
                           rfsm_json_is(item, "state", "DISMISSED") ||
                           rfsm_json_true(item, "dismissed");
        if (!void_review && !rfsm_json_get(item, "resolver"))
            rfsm_forge_add_comment(comments, rfsm_json_text(item, "user.login"),
                                   rfsm_json_text(item, "path"), rfsm_json_int(item, line, 0),
                                   rfsm_json_text(item, "body"));
    }
}

static bool comments(RfsmForge *forge, int64_t number, cJSON *all, RfsmError **err)
{
    static const char *const places[][2] = {
        {"issues", "comments"}, {"pulls", "reviews"}, {"pulls", "comments"}};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autoptr(cJSON) list = rfsm_api_list(forge, "", err, "/%s/%" PRId64 "/%s?per_page=100",
                                              places[i][0], number, places[i][1]);
        if (!list)
            return false;
        rfsm_github_add_comments(all, list, "line");
    }
    return true;
}

/* A workflow run, one of its jobs, or a check run. */
static RfsmJob to_job(const cJSON *item)
{
    static const RfsmCiWord conclusions[] = {
        {"success", RFSM_CI_PASSED},
        {"failure", RFSM_CI_FAILED},
        {"timed_out", RFSM_CI_FAILED},
        {"startup_failure", RFSM_CI_FAILED},
        {"action_required", RFSM_CI_PENDING},
        {"skipped", RFSM_CI_NONE},
        {"neutral", RFSM_CI_NONE},
        {NULL, RFSM_CI_ERRORED},
    };
    return (RfsmJob){.name = rfsm_json_text(item, "name"),
                     .url = rfsm_json_text(item, "html_url"),
                     .status =
                         rfsm_json_is(item, "status", "completed")
                             ? rfsm_ci_translate(conclusions, rfsm_json_text(item, "conclusion"))
                             : RFSM_CI_PENDING,
                     .summary = rfsm_json_text(item, "output.summary")};
}

static bool add_run(RfsmForge *forge, const cJSON *run, RfsmJobs *jobs, RfsmError **err)
{
    g_autoptr(cJSON) listed =
        rfsm_api_list(forge, "jobs", err, "/actions/runs/%" PRId64 "/jobs?per_page=100",
                      rfsm_json_int(run, "id", 0));
    RfsmJobs members = {jobs->pool};
    RFSM_JSON_EACH (item, listed) {
        RfsmJob job = to_job(item);
        job.log = rfsm_json_int(item, "id", 0);
        rfsm_ci_add(&members, &job);
    }
    RfsmJob whole = to_job(run);
    rfsm_ci_add_pipeline(jobs, &whole, &members);
    return listed != NULL;
}

static bool add_workflows(RfsmForge *forge, const char *commit, RfsmJobs *jobs, RfsmError **err)
{
    g_autoptr(cJSON) runs = rfsm_api_list(forge, "workflow_runs", err,
                                          "/actions/runs?head_sha=%s&per_page=100", commit);
    /* Newest first: a later run of a workflow for the same event replaces the earlier ones. */
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    RFSM_JSON_EACH (run, runs) {
        if (!rfsm_json_is(run, "head_sha", commit))
            continue;
        char *key = g_strdup_printf("%" PRId64 " %s", rfsm_json_int(run, "workflow_id", 0),
                                    rfsm_json_text_or(run, "event", ""));
        if (g_hash_table_add(seen, key) && !add_run(forge, run, jobs, err))
            return false;
    }
    return runs != NULL;
}

/* No fine-grained token can read a private project's checks. The other `jobs` still count, but
 * they pass the commit only if its request shows that nothing at all is red or running. */
static bool add_unread_checks(RfsmForge *forge, const RfsmCiQuery *query, RfsmJobs *jobs,
                              RfsmError **err)
{
    RfsmJob unread = {"other apps' checks", .status = RFSM_CI_PENDING, .optional = true,
                      .summary = "The token cannot read them."};
    if (rfsm_ci_verdict(jobs) == RFSM_CI_PASSED) {
        g_autofree char *path = g_strdup_printf("/pulls/%" PRId64, query->request);
        g_autoptr(cJSON) pull = query->request ? rfsm_api_get(forge, path, err) : NULL;
        if (query->request && !pull)
            return false;
        bool ours =
            rfsm_json_is(pull, "state", "open") && rfsm_json_is(pull, "head.sha", query->commit);
        const char *state = ours ? rfsm_json_text(pull, "mergeable_state") : NULL;
        if (rfsm_texts_have(RFSM_STRINGS("clean", "has_hooks"), state))
            return true;
        if (!rfsm_same(state, "unknown")) { /* which is still being worked out */
            rfsm_fail(err, RFSM_ERROR_FORGE, NULL,
                      "all that the token can read has passed, but it cannot read other apps' "
                      "checks, and the pull request does not show that those have");
            return rfsm_error_hint(err,
                                   "use a classic token; or, if only Actions and commit statuses "
                                   "count, set forges.%s.ignore_checks in your policy",
                                   forge->settings->key);
        }
        unread.optional = false;
    }
    rfsm_ci_add(jobs, &unread);
    return true;
}

static bool add_checks(RfsmForge *forge, const RfsmCiQuery *query, RfsmJobs *jobs, RfsmError **err)
{
    const char *commit = query->commit;
    g_autoptr(RfsmError) cause = NULL;
    g_autoptr(cJSON) checks =
        rfsm_api_list(forge, "check_runs", &cause, "/commits/%s/check-runs?per_page=100", commit);
    if (!checks)
        return strstr(cause->message, "HTTP 403: Resource not accessible")
                   ? add_unread_checks(forge, query, jobs, err)
                   : rfsm_error_pass(err, &cause);
    RFSM_JSON_EACH (check, checks) {
        RfsmJob job = to_job(check);
        /* Those of Actions are counted with their workflow, which knows whether they may fail. */
        if (rfsm_json_is(check, "head_sha", commit) &&
            !rfsm_json_is(check, "app.slug", "github-actions"))
            rfsm_ci_add(jobs, &job);
    }
    return true;
}

static bool add_statuses(RfsmForge *forge, const char *commit, RfsmJobs *jobs, RfsmError **err)
{
    static const RfsmCiWord states[] = {{"success", RFSM_CI_PASSED},
                                        {"failure", RFSM_CI_FAILED},
                                        {"pending", RFSM_CI_PENDING},
                                        {NULL, RFSM_CI_ERRORED}};
    g_autoptr(cJSON) statuses =
        rfsm_api_list(forge, "statuses", err, "/commits/%s/status?per_page=100", commit);
    RFSM_JSON_EACH (status, statuses)
        rfsm_ci_add(jobs,
                    &(RfsmJob){.name = rfsm_json_text(status, "context"),
                               .url = rfsm_json_text(status, "target_url"),
                               .status = rfsm_ci_translate(states, rfsm_json_text(status, "state")),
                               .summary = rfsm_json_text(status, "description")});
    return statuses != NULL;
}

static bool jobs(RfsmForge *forge, const RfsmCiQuery *query, RfsmJobs *list, RfsmError **err)
{
    return add_workflows(forge, query->commit, list, err) &&
           add_statuses(forge, query->commit, list, err) &&
           (forge->settings->ignore_checks || add_checks(forge, query, list, err));
}

static const char *merge(cJSON *body, const char *commit, const char *method)
{
    rfsm_json_put_text(body, "sha", commit);
    rfsm_json_put_text(body, "merge_method", method);
    return "PUT";
}

const RfsmForgeKind rfsm_forge_github = {
    .name = "github",
    .api_path = "/api/v3",
    .cloud_url = "https://github.com",
    .cloud_api = "https://api.github.com",
    .project_path = "/repos/",
    .headers = {"Accept: application/vnd.github+json", "X-GitHub-Api-Version: 2022-11-28"},
    .token_header = "Authorization: Bearer ",
    .git_user = "x-access-token",
    .issue_page = "/issues/",
    .request_page = "/pull/",
    .project_key = "full_name",
    .text_key = "body",
    .edit_method = "PATCH",
    .routes = routes,
    .failure_line = "##\\[error\\]",
    RFSM_GITHUB_THREADS,
    .tip_key = "commit.sha",
    .to_request = rfsm_github_to_request,
    .merge = merge,
    .find_request = find_request,
    .open_request = rfsm_github_open,
    .comments = comments,
    .jobs = jobs,
};
