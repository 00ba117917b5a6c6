/* Merge requests, their comments, and issues: what is the same on every forge. */

#include <string.h>

#include "adapters/forge/kind.h"
#include "adapters/secrets/secrets.h"

/* What people write outside these marks is theirs, and outlives a revision. */
#define OURS_BEGINS "<!-- rfsm -->"
#define OURS_ENDS "<!-- /rfsm -->"

enum { MAX_COMMENT = 8000 };

const char *const rfsm_request_states[] = {"open", "merged", "closed", NULL};

const char *rfsm_forge_commit_id(const cJSON *reply, const char *key)
{
    const char *id = rfsm_json_text_or(reply, key, "");
    return strlen(id) >= 40 && !id[strspn(id, "0123456789abcdef")] ? id : NULL;
}

cJSON *rfsm_forge_request_new(const cJSON *reply, const char *state, const char *const keys[5],
                              RfsmError **err)
{
    int64_t number = rfsm_json_int(reply, keys[0], 0);
    const char *url = rfsm_json_text(reply, keys[1]);
    if (number <= 0 || !url || !g_str_has_prefix(url, "http"))
        return RFSM_NULL(
            rfsm_fail(err, RFSM_ERROR_FORGE, "check the forge's `kind` and `url`",
                      "the forge described a merge request without its number or address"));
    cJSON *request = cJSON_CreateObject();
    rfsm_json_put_int(request, "number", number);
    rfsm_json_put_text(request, "url", url);
    rfsm_json_put_text(request, "state", state);
    rfsm_json_put_text(request, "description", rfsm_json_text(reply, keys[2]));
    rfsm_json_put_text(request, "head", rfsm_or(rfsm_forge_commit_id(reply, keys[3]), ""));
    rfsm_json_put_text(request, "target", rfsm_json_text_or(reply, keys[4], ""));
    return request;
}

bool rfsm_forge_find_request(RfsmForge *forge, const char *branch, const char *target,
                             cJSON **request, RfsmError **err)
{
    *request = NULL;
    RfsmProposal proposal = {.branch = branch, .target = target};
    return forge->kind->find_request(forge, &proposal, request, err);
}

static char *mark(const char *description)
{
    return g_strconcat(OURS_BEGINS "\n", description, "\n" OURS_ENDS, NULL);
}

/* The closing line is outside the marks, so that it stays away once a person has removed it. */
static char *first_description(const RfsmProposal *proposal)
{
    g_autofree char *ours = mark(proposal->description);
    return proposal->closes ? g_strconcat(ours, "\n\nCloses ", proposal->closes, NULL)
                            : g_steal_pointer(&ours);
}

static bool renew(RfsmForge *forge, const cJSON *request, const char *ours, RfsmError **err)
{
    const char *old = rfsm_json_text_or(request, "description", "");
    const char *begin = strstr(old, OURS_BEGINS), *end = g_strrstr(old, OURS_ENDS);
    if (!begin || !end || end < begin || !rfsm_json_is(request, "state", "open"))
        return true;
    g_autofree char *text =
        g_strdup_printf("%.*s%s%s", (int)(begin - old), old, ours, end + strlen(OURS_ENDS));
    if (g_str_equal(text, old))
        return true;
    g_autoptr(cJSON) args = cJSON_CreateObject();
    g_autoptr(cJSON) body = cJSON_CreateObject();
    rfsm_json_put_copy(args, "iid", rfsm_json_get(request, "number"));
    rfsm_json_put_text(body, forge->kind->text_key, text);
    g_autofree char *path = rfsm_api_route(forge, RFSM_READ_REQUEST, args, err);
    g_autoptr(cJSON) changed =
        path ? rfsm_api_send(forge, forge->kind->edit_method, path, body, err) : NULL;
    return changed != NULL;
}

cJSON *rfsm_forge_propose(RfsmForge *forge, const RfsmProposal *proposal, RfsmError **err)
{
    g_autofree char *description = mark(proposal->description);
    g_autoptr(cJSON) request = NULL;
    if (!forge->kind->find_request(forge, proposal, &request, err))
        return NULL;
    if (request)
        return renew(forge, request, description, err) ? g_steal_pointer(&request) : NULL;

    g_autofree char *first = first_description(proposal);
    RfsmProposal marked = *proposal;
    marked.description = first;
    g_autoptr(RfsmError) cause = NULL;
    request = forge->kind->open_request(forge, &marked, &cause);
    /* The forge may have opened it and lost the reply. */
    if (!request && (!forge->kind->find_request(forge, proposal, &request, NULL) || !request))
        rfsm_error_pass(err, &cause);
    return g_steal_pointer(&request);
}

bool rfsm_forge_has_push_options(const RfsmForge *forge)
{
    return forge->kind->push_options != NULL;
}

GStrv rfsm_forge_push_options(const RfsmForge *forge, const RfsmProposal *proposal)
{
    g_autofree char *description = first_description(proposal);
    RfsmProposal marked = *proposal;
    marked.description = description;
    return forge->kind->push_options(&marked);
}

char *rfsm_forge_pushed_request(const RfsmForge *forge, const char *output)
{
    g_autofree char *stem =
        g_strconcat(forge->url, "/", forge->project, forge->kind->request_page, NULL);
    for (const char *at = strcasestr(output, stem); at; at = strcasestr(at + 1, stem)) {
        size_t digits = strspn(at + strlen(stem), "0123456789");
        if (digits)
            return g_strndup(at, strlen(stem) + digits);
    }
    return NULL;
}

void rfsm_forge_add_comment(cJSON *comments, const char *author, const char *path, int64_t line,
                            const char *text)
{
    g_autofree char *shown = rfsm_secrets_excerpt(text ? text : "", -1, MAX_COMMENT);
    if (!*g_strstrip(shown))
        return;
    cJSON *comment = rfsm_json_add_object(comments);
    rfsm_json_put_text(comment, "author", author);
    rfsm_json_put_text(comment, "path", path && *path ? path : NULL);
    rfsm_json_put_text(comment, "text", shown);
    /* Without the line, which moves as the branch does. */
    g_autofree char *id = rfsm_json_digest(comment);
    rfsm_json_put_text(comment, "id", id);
    rfsm_json_put(comment, "line", line > 0 ? cJSON_CreateNumber(line) : NULL);
}

cJSON *rfsm_forge_comments(RfsmForge *forge, int64_t number, RfsmError **err)
{
    g_autoptr(cJSON) comments = cJSON_CreateArray();
    return forge->kind->comments(forge, number, comments, err) ? g_steal_pointer(&comments) : NULL;
}

cJSON *rfsm_forge_issue(RfsmForge *forge, RfsmThread thread, RfsmError **err)
{
    g_autoptr(cJSON) args = cJSON_CreateObject();
    rfsm_json_put_int(args, "iid", thread.number);
    g_autoptr(cJSON) found =
        rfsm_forge_read(forge, thread.request ? RFSM_READ_REQUEST : RFSM_READ_ISSUE, args, err);
    if (!found)
        return NULL;
    if (!rfsm_json_text(found, "title"))
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_FORGE, "check the address",
                                   "the forge's reply is not an issue"));
    if (rfsm_json_true(found, "truncated"))
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_LIMIT, "write the order by hand",
                                   "the issue is longer than %d bytes", RFSM_FORGE_MAX_TEXT));
    cJSON *issue = cJSON_CreateObject();
    rfsm_json_put_text(issue, "title", rfsm_json_text(found, "title"));
    rfsm_json_put_text(issue, "text", rfsm_json_text_or(found, forge->kind->text_key, ""));
    return issue;
}
