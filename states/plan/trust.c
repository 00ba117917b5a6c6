#include "states/plan/trust.h"

#include <string.h>

#include "engine/base/file.h"
#include "engine/base/text.h"

/* The worktrees of one repository share their grants. */
static char *folder_of(const RfsmProject *project)
{
    const char *identity = project->git ? project->common_dir : project->root;
    g_autofree char *digest = rfsm_text_sha256(identity, strlen(identity));
    return g_build_filename(rfsm_state_folder(), "trust", digest, NULL);
}

/* One file for each grant, so that granting needs no lock. */
static char *file_of(const RfsmProject *project, const cJSON *request)
{
    g_autofree char *folder = folder_of(project);
    const char *text = rfsm_json_text(request, "what");
    g_autofree char *digest = rfsm_text_sha256(text, strlen(text));
    return g_strdup_printf("%s/%s-%s", folder, rfsm_json_text(request, "kind"), digest);
}

static void add(cJSON *requests, const RfsmProject *project, const char *kind, const char *wish,
                const char *what)
{
    cJSON *request = rfsm_json_add_object(requests);
    g_autofree char *text = g_strdup_printf("%s `%s`", wish, what);
    rfsm_json_put_text(request, "kind", kind);
    rfsm_json_put_text(request, "what", what);
    rfsm_json_put_text(request, "text", text);
    g_autofree char *file = file_of(project, request);
    rfsm_json_put_bool(request, "granted", g_file_test(file, G_FILE_TEST_IS_REGULAR));
}

cJSON *rfsm_trust_requests(const RfsmProject *project, const cJSON *rules)
{
    cJSON *requests = cJSON_CreateArray();
    RFSM_JSON_EACH (command, rfsm_json_get(rules, "tests"))
        if (rfsm_json_true(command, "network"))
            add(requests, project, "network", "the network for", rfsm_json_text(command, "run"));
    /* One request for the whole list: to drop a `!` pattern, or move it, is to ask for more. */
    g_auto(GStrv) globs = rfsm_json_to_strv(rfsm_json_get(rules, "copy"));
    g_autofree char *list = g_strjoinv(", ", globs);
    if (*globs)
        add(requests, project, "copy", "a copy, for its tests, of your ignored files", list);
    RFSM_JSON_EACH (name, rfsm_json_get(rules, "roles.reviewer.mcp_allow"))
        add(requests, project, "mcp", "the reviewer to have the MCP server", name->valuestring);
    return requests;
}

bool rfsm_trust_require(const cJSON *requests, bool network, RfsmError **err)
{
    RFSM_JSON_EACH (request, requests) {
        bool of_network = rfsm_json_is(request, "kind", "network");
        if (rfsm_json_true(request, "granted") || (network && of_network))
            continue;
        return rfsm_fail(
            err, RFSM_ERROR_REFUSED,
            of_network
                ? "only the user may allow it: with `rfsm trust`, or for this run with --network"
                : "only the user may allow it, with `rfsm trust`",
            "the repository asks for %s", rfsm_json_text(request, "text"));
    }
    return true;
}

bool rfsm_trust_grant(const RfsmProject *project, cJSON *requests, RfsmError **err)
{
    for (cJSON *request = requests->child; request; request = request->next) {
        g_autofree char *file = file_of(project, request);
        g_autofree char *text =
            g_strdup_printf("%s: %s\n", project->root, rfsm_json_text(request, "text"));
        if (!rfsm_file_write(file, text, -1, 0600, err))
            return false;
        rfsm_json_put_bool(request, "granted", true);
    }
    return true;
}

bool rfsm_trust_revoke(const RfsmProject *project, RfsmError **err)
{
    g_autofree char *folder = folder_of(project);
    return rfsm_file_remove(folder, err);
}
