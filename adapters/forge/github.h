#pragma once
/* The parts of GitHub's API that other forges have copied. */

#include "adapters/forge/kind.h"

#define RFSM_GITHUB_PROJECT "id full_name default_branch private archived html_url description"
#define RFSM_GITHUB_ENTRY "sha name type path mode size"
#define RFSM_GITHUB_PULL                                                                           \
    "number title state draft merged mergeable user.login head.ref head.sha base.ref created_at "  \
    "updated_at html_url body"
#define RFSM_GITHUB_RUN "id name path head_sha head_branch event status conclusion html_url"
#define RFSM_GITHUB_JOB "id name status conclusion run_attempt started_at completed_at html_url"

/* Members of an RfsmForgeKind. */
#define RFSM_GITHUB_THREADS                                                                        \
    .talk = {"/issues/{{iid}}/comments", "/issues/{{iid}}/comments"},                              \
    .remark = {"/issues/comments/{{id}}", "/issues/comments/{{id}}"}, .author_key = "user.id",     \
    .branch_path = "/branches/"

cJSON *rfsm_github_to_request(RfsmForge *forge, const cJSON *pull, RfsmError **err);

/* Sets *request to the one of `pulls` that is from the project's own `branch`, or to NULL. Fails if
 * `pulls` is NULL. */
bool rfsm_github_choose(RfsmForge *forge, const cJSON *pulls, const char *branch, cJSON **request,
                        RfsmError **err);

cJSON *rfsm_github_open(RfsmForge *forge, const RfsmProposal *proposal, RfsmError **err);

/* Adds the comments or reviews of a list. `line` is the key of a comment's line. */
void rfsm_github_add_comments(cJSON *comments, const cJSON *list, const char *line);
