/* GitLab, by its REST API v4. */

#include <inttypes.h>

#include "adapters/forge/kind.h"

#define PAGE "page={{page}}&per_page={{per_page}}"
#define PROJECT "id path_with_namespace default_branch visibility archived web_url description"
#define ENTRY "id name type path mode"

enum { MAX_DEPTH = 10 };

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
    [RFSM_READ_TRIGGERS] =
        {"/pipelines/{{pipeline_id}}/bridges?" PAGE,
         "id name stage status allow_failure failure_reason web_url downstream_pipeline.id "
         "downstream_pipeline.project_id downstream_pipeline.status",
         ""},
    [RFSM_READ_LOG] = {"/jobs/{{job_id}}/trace"},
    [RFSM_READ_ISSUE] = {"/issues/{{iid}}", "title description"},
};

static cJSON *to_request(RfsmForge *forge G_GNUC_UNUSED, const cJSON *found, RfsmError **err)
{
    const char *state = rfsm_json_text_or(found, "state", "");
    bool over = g_str_equal(state, "merged") || g_str_equal(state, "closed");
    return rfsm_forge_request_new(
        found, over ? state : "open",
        RFSM_STRINGS("iid", "web_url", "description", "sha", "target_branch"), err);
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
    *request = best ? to_request(forge, best, err) : NULL;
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
    return made ? to_request(forge, made, err) : NULL;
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
    /* What a change to the commit may mend. The other reasons are many, and GitLab keeps adding to
     * them: they are about runners, quotas and permissions. */
    const char *const *own = RFSM_STRINGS(
        "unknown_failure", "script_failure", "job_execution_timeout",
        "job_execution_server_timeout", "server_timeout_running", "missing_dependency_failure",
        "trace_size_exceeded", "pipeline_loop_detected", "invalid_bridge_trigger",
        "downstream_pipeline_creation_failed", "reached_max_descendant_pipelines_depth",
        "reached_max_pipeline_hierarchy_size");
    RfsmCiStatus status = rfsm_ci_translate(statuses, rfsm_json_text(found, "status"));
    const char *reason = rfsm_json_text_or(found, "failure_reason", own[0]);
    return status == RFSM_CI_FAILED && !g_strv_contains(own, reason) ? RFSM_CI_ERRORED : status;
}

static RfsmJob to_job(const cJSON *found)
{
    return (RfsmJob){.name = rfsm_json_text(found, "name"),
                     .url = rfsm_json_text(found, "web_url"),
                     .status = status_of(found),
                     .optional = rfsm_json_true(found, "allow_failure")};
}

static bool add_pipeline(RfsmForge *forge, const cJSON *pipeline, int depth, RfsmJobs *jobs,
                         RfsmError **err);

/* A trigger is one of its pipeline's `members`, and by default passes once it has started another.
 * If that runs on the same commit, its jobs go to `below`. */
static bool add_trigger(RfsmForge *forge, const cJSON *pipeline, const cJSON *trigger, int depth,
                        RfsmJobs *members, RfsmJobs *below, RfsmError **err)
{
    const cJSON *started = rfsm_json_get(trigger, "downstream_pipeline");
    RfsmJob job = to_job(trigger);
    RfsmJobs own = {below->pool};
    if (started && rfsm_json_is(started, "sha", rfsm_json_text_or(pipeline, "sha", "")) &&
        rfsm_json_int(started, "project_id", 0) == rfsm_json_int(pipeline, "project_id", 0) &&
        !add_pipeline(forge, started, depth + 1, &own, err))
        return false;
    RFSM_EACH (child, own.list) {
        child->name = rfsm_pool_printf(own.pool, "%s: %s", rfsm_or(job.name, ""), child->name);
        child->optional |= job.optional;
        rfsm_ci_add(below, child);
    }
    if (job.status == RFSM_CI_FAILED && rfsm_ci_verdict(&own) == RFSM_CI_ERRORED)
        job.status = RFSM_CI_ERRORED;
    job.url = rfsm_json_text_or(started, "web_url", job.url);
    if (job.status == RFSM_CI_FAILED)
        job.summary = started ? "The pipeline that it started has failed."
                              : rfsm_json_text(trigger, "failure_reason");
    rfsm_ci_add(members, &job);
    return true;
}

static bool add_pipeline(RfsmForge *forge, const cJSON *pipeline, int depth, RfsmJobs *jobs,
                         RfsmError **err)
{
    int64_t id = rfsm_json_int(pipeline, "id", 0);
    if (depth > MAX_DEPTH)
        return rfsm_fail(err, RFSM_ERROR_LIMIT, "read them in the forge's own pages",
                         "pipeline %" PRId64 " lies more than %d triggers deep", id, MAX_DEPTH);
    g_autoptr(cJSON) listed =
        rfsm_api_list(forge, "", err, "/pipelines/%" PRId64 "/jobs?per_page=100", id);
    g_autoptr(cJSON) triggers =
        listed ? rfsm_api_list(forge, "", err, "/pipelines/%" PRId64 "/bridges?per_page=100", id)
               : NULL;
    if (!triggers)
        return false;
    RfsmJobs members = {jobs->pool}, below = {jobs->pool};
    RFSM_JSON_EACH (found, listed) {
        RfsmJob job = to_job(found);
        job.log = rfsm_json_int(found, "id", 0);
        rfsm_ci_add(&members, &job);
    }
    RFSM_JSON_EACH (trigger, triggers)
        if (!add_trigger(forge, pipeline, trigger, depth, &members, &below, err))
            return false;
    g_autofree char *name = g_strdup_printf("pipeline %" PRId64, id);
    RfsmJob whole = {name, rfsm_json_text(pipeline, "web_url"), status_of(pipeline)};
    rfsm_ci_add_pipeline(jobs, &whole, &members);
    RFSM_EXTEND(jobs->pool, jobs->list, below.list);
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
            return add_pipeline(forge, latest->child, 0, jobs, err);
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
            !add_pipeline(forge, pipeline, 0, list, err))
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
    .failure_line = "section_end:\\d+:(?:step|build)_script",
    .talk = {"/issues/{{iid}}/notes", "/merge_requests/{{iid}}/notes"},
    .remark = {"/issues/{{iid}}/notes/{{id}}", "/merge_requests/{{iid}}/notes/{{id}}"},
    .author_key = "author.id",
    .branch_path = "/repository/branches/",
    .tip_key = "commit.id",
    .to_request = to_request,
    .merge = merge,
    .find_request = find_request,
    .open_request = open_request,
    .push_options = push_options,
    .comments = comments,
    .jobs = jobs,
};
