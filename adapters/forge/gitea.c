/* Gitea, by its API v1, which follows GitHub's in most things. */

#include <inttypes.h>
#include <string.h>

#include "adapters/forge/github.h"

#define PAGE "page={{page}}&limit={{per_page}}"

static const RfsmRoute routes[RFSM_READ_COUNT] = {
    [RFSM_READ_USER] = {"~/user", "id login full_name html_url"},
    [RFSM_READ_PROJECTS] = {"~/user/repos?" PAGE, RFSM_GITHUB_PROJECT, ""},
    [RFSM_READ_PROJECT] = {"", RFSM_GITHUB_PROJECT},
    [RFSM_READ_COMMIT] = {"/git/commits/{{revision}}?stat=false&files=false",
                          "sha html_url commit.message"},
    [RFSM_READ_FOLDER] = {"/contents/{{path}}?ref={{ref}}", RFSM_GITHUB_ENTRY, ""},
    [RFSM_READ_TREE] =
        {"/git/trees/{{revision}}?recursive=true&page={{page}}&per_page={{per_page}}",
         RFSM_GITHUB_ENTRY, "tree"},
    [RFSM_READ_FILE] = {"/contents/{{file_path}}?ref={{ref}}", "path size sha"},
    [RFSM_READ_REQUEST] = {"/pulls/{{iid}}", RFSM_GITHUB_PULL},
    [RFSM_READ_DIFF] = {"/pulls/{{iid}}.diff"},
    [RFSM_READ_PIPELINES] = {"/actions/runs?branch={{ref}}&status={{status}}&" PAGE,
                             RFSM_GITHUB_RUN, "workflow_runs"},
    [RFSM_READ_JOBS] = {"/actions/runs/{{pipeline_id}}/jobs?" PAGE, RFSM_GITHUB_JOB, "jobs"},
    [RFSM_READ_LOG] = {"/actions/jobs/{{job_id}}/logs"},
    [RFSM_READ_ISSUE] = {"/issues/{{iid}}", "title body"},
};

/* Its `head` follows the branch even after a merge. Its own ref stays at what was merged. */
static cJSON *to_request(RfsmForge *forge, const cJSON *pull, RfsmError **err)
{
    g_autoptr(cJSON) request = rfsm_github_to_request(forge, pull, err);
    if (!rfsm_json_is(request, "state", "merged"))
        return g_steal_pointer(&request);
    g_autofree char *path =
        g_strdup_printf("/git/refs/pull/%" PRId64 "/head", rfsm_json_int(request, "number", 0));
    g_autoptr(cJSON) refs = rfsm_api_get(forge, path, err);
    const cJSON *ref = cJSON_IsArray(refs) ? refs->child : refs;
    rfsm_json_put_text(request, "head", rfsm_or(rfsm_forge_commit_id(ref, "object.sha"), ""));
    return refs ? g_steal_pointer(&request) : NULL;
}

/* The list has no filter by branch. The open ones are few enough to read; a closed one is found by
 * its two branches. */
static bool find_request(RfsmForge *forge, const RfsmProposal *proposal, cJSON **request,
                         RfsmError **err)
{
    g_autoptr(cJSON) pulls = rfsm_api_list(forge, "", err, "/pulls?state=open&limit=50");
    if (!rfsm_github_choose(forge, pulls, proposal->branch, request, err))
        return false;
    if (*request || !proposal->target)
        return true;
    g_autofree char *target = g_uri_escape_string(proposal->target, NULL, false);
    g_autofree char *branch = g_uri_escape_string(proposal->branch, "/", false);
    g_autofree char *path = g_strdup_printf("/pulls/%s/%s", target, branch);
    g_autoptr(RfsmError) cause = NULL;
    g_autoptr(cJSON) pull = rfsm_api_get(forge, path, &cause);
    if (!pull)
        return cause->code == RFSM_ERROR_NOT_FOUND || rfsm_error_pass(err, &cause);
    *request = to_request(forge, pull, err);
    return *request != NULL;
}

static cJSON *open_request(RfsmForge *forge, const RfsmProposal *proposal, RfsmError **err)
{
    g_autofree char *title = g_strconcat(proposal->draft ? "WIP: " : "", proposal->title, NULL);
    RfsmProposal titled = *proposal;
    titled.title = title;
    titled.draft = false;
    return rfsm_github_open(forge, &titled, err);
}

static bool comments(RfsmForge *forge, int64_t number, cJSON *all, RfsmError **err)
{
    g_autoptr(cJSON) talk = rfsm_api_list(forge, "", err, "/issues/%" PRId64 "/comments", number);
    g_autoptr(cJSON) reviews =
        talk ? rfsm_api_list(forge, "", err, "/pulls/%" PRId64 "/reviews", number) : NULL;
    rfsm_github_add_comments(all, talk, "position");
    rfsm_github_add_comments(all, reviews, "position");
    RFSM_JSON_EACH (review, reviews) {
        if (rfsm_json_int(review, "comments_count", 0) == 0 ||
            rfsm_json_is(review, "state", "PENDING"))
            continue;
        g_autoptr(cJSON) remarks =
            rfsm_api_list(forge, "", err, "/pulls/%" PRId64 "/reviews/%" PRId64 "/comments", number,
                          rfsm_json_int(review, "id", 0));
        if (!remarks)
            return false;
        rfsm_github_add_comments(all, remarks, "position");
    }
    return reviews != NULL;
}

/* Gitea's own Actions report as statuses that link to their jobs. A server too old to list those
 * gives no log. */
static int64_t find_log(RfsmForge *forge, const char *commit, const char *link)
{
    const char *page = link ? strstr(link, "/actions/runs/") : NULL;
    g_autoptr(cJSON) runs =
        page ? rfsm_api_list(forge, "workflow_runs", NULL, "/actions/runs?head_sha=%s", commit)
             : NULL;
    RFSM_JSON_EACH (run, runs) {
        g_autoptr(cJSON) members = rfsm_api_list(
            forge, "jobs", NULL, "/actions/runs/%" PRId64 "/jobs", rfsm_json_int(run, "id", 0));
        RFSM_JSON_EACH (job, members)
            if (g_str_has_suffix(rfsm_json_text_or(job, "html_url", ""), page))
                return rfsm_json_int(job, "id", 0);
    }
    return 0;
}

static bool jobs(RfsmForge *forge, const RfsmCiQuery *query, RfsmJobs *list, RfsmError **err)
{
    static const RfsmCiWord states[] = {
        {"success", RFSM_CI_PASSED},  {"failure", RFSM_CI_FAILED}, {"warning", RFSM_CI_FAILED},
        {"pending", RFSM_CI_PENDING}, {"skipped", RFSM_CI_NONE},   {NULL, RFSM_CI_ERRORED},
    };
    /* Not the combined status, which is cut to one page without a link to the next. */
    g_autoptr(cJSON) statuses = rfsm_api_list(
        forge, "", err, "/commits/%s/statuses?sort=leastindex&limit=50", query->commit);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    RFSM_JSON_EACH (status, statuses) {
        RfsmJob job = {.name = rfsm_json_text_or(status, "context", ""),
                       .url = rfsm_json_text(status, "target_url"),
                       .status = rfsm_ci_translate(states, rfsm_json_text(status, "status")),
                       .optional = rfsm_json_is(status, "status", "warning"),
                       .summary = rfsm_json_text(status, "description")};
        if (!g_hash_table_add(seen, (char *)job.name))
            continue;
        if (job.status == RFSM_CI_FAILED && !job.optional)
            job.log = find_log(forge, query->commit, job.url);
        g_autofree char *url =
            job.url && *job.url
                ? g_uri_resolve_relative(forge->url, job.url, G_URI_FLAGS_ENCODED, NULL)
                : NULL;
        job.url = url;
        rfsm_ci_add(list, &job);
    }
    return statuses != NULL;
}

static const char *merge(cJSON *body, const char *commit, const char *method)
{
    rfsm_json_put_text(body, "head_commit_id", commit);
    rfsm_json_put_text(body, "Do", method);
    return "POST";
}

const RfsmForgeKind rfsm_forge_gitea = {
    .name = "gitea",
    .api_path = "/api/v1",
    .project_path = "/repos/",
    .token_header = "Authorization: token ",
    .git_user = "oauth2",
    .issue_page = "/issues/",
    .request_page = "/pulls/",
    .project_key = "full_name",
    .text_key = "body",
    .edit_method = "PATCH",
    .routes = routes,
    .failure_line = "Failure - Main |##\\[error\\]",
    RFSM_GITHUB_THREADS,
    .tip_key = "commit.id",
    .to_request = to_request,
    .merge = merge,
    .find_request = find_request,
    .open_request = open_request,
    .comments = comments,
    .jobs = jobs,
};
