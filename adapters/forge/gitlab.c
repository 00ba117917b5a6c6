/* GitLab, by its REST API v4. */

#include <inttypes.h>

#include "adapters/forge/kind.h"

#define PAGE "page={{page}}&per_page={{per_page}}"
#define PROJECT "id path_with_namespace default_branch visibility archived web_url description"
#define ENTRY "id name type path mode"

static const RfsmRoute routes[RFSM_READ_COUNT] = {
    [RFSM_READ_USER] = {"~/user", "id username name state web_url"},
    [RFSM_READ_PROJECTS] = {"~/projects?membership=true&simple=true&search_namespaces=true&"
                            "search={{search}}&" PAGE,
                            PROJECT, ""},
    [RFSM_READ_PROJECT] = {"", PROJECT},
    [RFSM_READ_COMMIT] = {"/repository/commits/{{revision}}", "id title committed_date web_url"},
    [RFSM_READ_FOLDER] = {"/repository/tree?ref={{ref}}&path={{path}}&" PAGE, ENTRY, ""},
    [RFSM_READ_TREE] = {"/repository/tree?recursive=true&ref={{ref}}&path={{path}}&" PAGE, ENTRY,
                        ""},
    [RFSM_READ_FILE] = {"/repository/files/{{file_path}}?ref={{revision}}",
                        "file_path ref size blob_id last_commit_id"},
    [RFSM_READ_SEARCH] = {"/search?scope=blobs&search={{query}}&ref={{ref}}&" PAGE,
                          "path ref startline data", ""},
    [RFSM_READ_REQUEST] = {"/merge_requests/{{iid}}",
                           "iid title state draft author.username source_branch target_branch sha "
                           "detailed_merge_status head_pipeline.id head_pipeline.status "
                           "created_at updated_at web_url description"},
    [RFSM_READ_DIFF] = {"/merge_requests/{{iid}}/diffs?" PAGE,
                        "old_path new_path new_file renamed_file deleted_file diff", ""},
    [RFSM_READ_PIPELINES] = {"/pipelines?ref={{ref}}&status={{status}}&" PAGE,
                             "id sha ref status source created_at updated_at web_url", ""},
    [RFSM_READ_JOBS] = {"/pipelines/{{pipeline_id}}/jobs?include_retried={{include_retried}}&" PAGE,
                        "id name stage status allow_failure failure_reason duration web_url", ""},
    [RFSM_READ_LOG] = {"/jobs/{{job_id}}/trace"},
    [RFSM_READ_ISSUE] = {"/issues/{{iid}}", "title description"},
};

static cJSON *to_request(const cJSON *found, RfsmError **err)
{
    const char *state = rfsm_json_text_or(found, "state", "");
    bool over = g_str_equal(state, "merged") || g_str_equal(state, "closed");
    return rfsm_forge_request_new(rfsm_json_int(found, "iid", 0), rfsm_json_text(found, "web_url"),
                                  over ? state : "open", rfsm_json_text(found, "description"), err);
}

static bool find_request(RfsmForge *forge, const RfsmProposal *proposal, cJSON **request,
                         RfsmError **err)
{
    g_autofree char *branch = g_uri_escape_string(proposal->branch, NULL, false);
    g_autoptr(cJSON) all = rfsm_api_list(
        forge, "", err, "/merge_requests?state=all&source_branch=%s&per_page=100", branch);
    const cJSON *best = NULL;
    RFSM_JSON_EACH (found, all) {
        /* Anyone can propose a branch of the same name from a fork. */
        if (rfsm_json_is(found, "source_branch", proposal->branch) &&
            rfsm_json_int(found, "source_project_id", 0) ==
                rfsm_json_int(found, "target_project_id", -1) &&
            (!best || rfsm_json_is(found, "state", "opened")))
            best = found;
    }
    *request = best ? to_request(best, err) : NULL;
    return all && (!best || *request);
}

static cJSON *open_request(RfsmForge *forge, const RfsmProposal *proposal, RfsmError **err)
{
    g_autofree char *title = g_strconcat(proposal->draft ? "Draft: " : "", proposal->title, NULL);
    g_autoptr(cJSON) body = cJSON_CreateObject();
    rfsm_json_put_text(body, "source_branch", proposal->branch);
    rfsm_json_put_text(body, "target_branch", proposal->target);
    rfsm_json_put_text(body, "title", title);
    rfsm_json_put_text(body, "description", proposal->description);
    g_autoptr(cJSON) made = rfsm_api_send(forge, "POST", "/merge_requests", body, err);
    return made ? to_request(made, err) : NULL;
}

static GStrv push_options(const RfsmProposal *proposal)
{
    /* GitLab turns each \n into a line break, after which quoted text could pass for a quick action
     * such as /merge. A word joiner keeps the text's own \n from being read that way. */
    g_autoptr(GString) description = g_string_new("merge_request.description=");
    g_string_append(description, proposal->description);
    g_string_replace(description, "\\n", "\\\u2060n", 0);
    g_string_replace(description, "\n", "\\n", 0);

    g_autofree char *target = g_strconcat("merge_request.target=", proposal->target, NULL);
    g_autofree char *title = g_strconcat("merge_request.title=", proposal->title, NULL);
    const char *draft = proposal->draft ? "merge_request.draft" : NULL;
    return g_strdupv(
        (GStrv)RFSM_STRINGS("merge_request.create", target, title, description->str, draft));
}

static bool comments(RfsmForge *forge, int64_t number, cJSON *list, RfsmError **err)
{
    g_autoptr(cJSON) threads = rfsm_api_list(
        forge, "", err, "/merge_requests/%" PRId64 "/discussions?per_page=100", number);
    RFSM_JSON_EACH (thread, threads) {
        RFSM_JSON_EACH (note, rfsm_json_get(thread, "notes")) {
            if (!rfsm_json_true(note, "system") && !rfsm_json_true(note, "resolved"))
                rfsm_forge_add_comment(list, rfsm_json_text(note, "author.username"),
                                       rfsm_json_text(note, "position.new_path"),
                                       rfsm_json_int(note, "position.new_line", 0),
                                       rfsm_json_text(note, "body"));
        }
    }
    return threads != NULL;
}

static RfsmCiStatus status_of(const cJSON *found)
{
    static const RfsmCiWord statuses[] = {
        {"success", RFSM_CI_PASSED}, {"failed", RFSM_CI_FAILED}, {"canceled", RFSM_CI_ERRORED},
        {"skipped", RFSM_CI_NONE},   {NULL, RFSM_CI_PENDING},
    };
    /* No change to the code would mend these. */
    const char *const *broken =
        RFSM_STRINGS("api_failure", "ci_quota_exceeded", "data_integrity_failure",
                     "no_matching_runner", "runner_system_failure", "runner_unsupported",
                     "scheduler_failure", "stuck_or_timeout_failure", "unmet_prerequisites");
    RfsmCiStatus status = rfsm_ci_translate(statuses, rfsm_json_text(found, "status"));
    const char *reason = rfsm_json_text_or(found, "failure_reason", "");
    return status == RFSM_CI_FAILED && g_strv_contains(broken, reason) ? RFSM_CI_ERRORED : status;
}

static bool add_pipeline(RfsmForge *forge, const cJSON *pipeline, RfsmJobs *jobs, RfsmError **err)
{
    int64_t id = rfsm_json_int(pipeline, "id", 0);
    g_autoptr(cJSON) listed =
        rfsm_api_list(forge, "", err, "/pipelines/%" PRId64 "/jobs?per_page=100", id);
    if (!listed)
        return false;
    RfsmJobs members = {jobs->pool};
    RFSM_JSON_EACH (job, listed)
        rfsm_ci_add(&members, &(RfsmJob){.name = rfsm_json_text(job, "name"),
                                         .url = rfsm_json_text(job, "web_url"),
                                         .status = status_of(job),
                                         .optional = rfsm_json_true(job, "allow_failure"),
                                         .log = rfsm_json_int(job, "id", 0)});
    g_autofree char *name = g_strdup_printf("pipeline %" PRId64, id);
    RfsmJob whole = {name, rfsm_json_text(pipeline, "web_url"), status_of(pipeline)};
    rfsm_ci_add_pipeline(jobs, &whole, &members);
    return true;
}

/* A merged-results pipeline runs on a commit of GitLab's own, whose parent is the pushed one. */
static bool add_merged_result(RfsmForge *forge, const RfsmCiQuery *query, RfsmJobs *jobs,
                              RfsmError **err)
{
    g_autofree char *path = g_strdup_printf(
        "/pipelines?ref=refs%%2Fmerge-requests%%2F%" PRId64 "%%2Fmerge&per_page=1", query->request);
    g_autoptr(cJSON) latest = rfsm_api_get(forge, path, err);
    const char *sha = rfsm_json_text(rfsm_json_first(latest), "sha");
    if (!sha)
        return latest != NULL;
    g_autofree char *name = g_uri_escape_string(sha, NULL, false);
    g_autofree char *commit_path = g_strconcat("/repository/commits/", name, NULL);
    g_autoptr(cJSON) merge = rfsm_api_get(forge, commit_path, err);
    RFSM_JSON_EACH (parent, rfsm_json_get(merge, "parent_ids"))
        if (g_strcmp0(cJSON_GetStringValue(parent), query->commit) == 0)
            return add_pipeline(forge, latest->child, jobs, err);
    return merge != NULL;
}

static bool jobs(RfsmForge *forge, const RfsmCiQuery *query, RfsmJobs *list, RfsmError **err)
{
    g_autoptr(cJSON) pipelines = rfsm_api_list(
        forge, "", err, "/pipelines?sha=%s&order_by=id&sort=desc&per_page=100", query->commit);
    /* A pipeline that is started again replaces the earlier ones of its ref, but a status that
     * another service posts, which makes a pipeline of its own, does not. */
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    RFSM_JSON_EACH (pipeline, pipelines) {
        const char *ref = rfsm_json_text_or(pipeline, "ref", "");
        bool external = rfsm_json_is(pipeline, "source", "external");
        if (rfsm_json_is(pipeline, "sha", query->commit) &&
            g_hash_table_add(seen, g_strdup_printf("%d %s", external, ref)) &&
            !add_pipeline(forge, pipeline, list, err))
            return false;
    }
    return pipelines && (!query->request || add_merged_result(forge, query, list, err));
}

static const char *merge(cJSON *body, const char *commit, const char *method)
{
    rfsm_json_put_text(body, "sha", commit);
    if (g_str_equal(method, "squash")) /* whether to rebase is the project's own setting */
        rfsm_json_put_bool(body, "squash", true);
    return "PUT";
}

const RfsmForgeKind rfsm_forge_gitlab = {
    .name = "gitlab",
    .api_path = "/api/v4",
    .project_path = "/projects/",
    .nested_groups = true,
    .token_header = "Authorization: Bearer ",
    .git_user = "oauth2",
    .issue_page = "(?:/-)?/(?:issues|work_items)/",
    .request_page = "/-/merge_requests/",
    .project_key = "path_with_namespace",
    .text_key = "description",
    .edit_method = "PUT",
    .routes = routes,
    .talk = {"/issues/{{iid}}/notes", "/merge_requests/{{iid}}/notes"},
    .remark = {"/issues/{{iid}}/notes/{{id}}", "/merge_requests/{{iid}}/notes/{{id}}"},
    .author_key = "author.id",
    .head_key = "sha",
    .target_key = "target_branch",
    .to_request = to_request,
    .merge = merge,
    .find_request = find_request,
    .open_request = open_request,
    .push_options = push_options,
    .comments = comments,
    .jobs = jobs,
};
