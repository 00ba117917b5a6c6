#include "states/plan/trust.h"

#include <string.h>

#include "engine/base/file.h"
#include "engine/base/text.h"

static const char *const kinds[] = {"network",    "copy",    "mcp", "host",
                                    "test_hosts", "include", NULL};

const RfsmField RFSM_TABLE(RfsmTrustRequest)[] = {
    RFSM_KEY(RfsmTrustRequest, kind, ENUM(kinds), "What sort of thing is asked for."),
    RFSM_KEY(RfsmTrustRequest, what, TEXT,
             "The command, the patterns, the host, the server or the address."),
    RFSM_KEY(RfsmTrustRequest, text, TEXT, "The request, as it is said to a person."),
    RFSM_KEY(RfsmTrustRequest, granted, BOOL, "Whether the user has allowed it."),
    {0},
};

/* The worktrees of one repository share their grants. */
static char *folder_of(const RfsmProject *project)
{
    const char *identity = project->git ? project->common_dir : project->root;
    g_autofree char *digest = rfsm_text_sha256(identity, strlen(identity));
    return g_build_filename(rfsm_state_folder(), "trust", digest, NULL);
}

/* One file for each grant, so that granting needs no lock. */
static char *file_of(const RfsmProject *project, const RfsmTrustRequest *request)
{
    g_autofree char *folder = folder_of(project);
    g_autofree char *digest = rfsm_text_sha256(request->what, strlen(request->what));
    return g_strdup_printf("%s/%s-%s", folder, kinds[request->kind], digest);
}

static const RfsmTrustRequest *ask(RfsmPool *pool, const RfsmProject *project, RfsmTrustKind kind,
                                   const char *what)
{
    static const char *const wishes[] = {
        [RFSM_TRUST_NETWORK] = "the network for",
        [RFSM_TRUST_COPY] = "a copy, for its tests, of your ignored files",
        [RFSM_TRUST_MCP] = "the reviewer to have the MCP server",
        [RFSM_TRUST_HOST] = "agents and set-up to reach",
        [RFSM_TRUST_TEST_HOSTS] = "a test to reach",
        [RFSM_TRUST_INCLUDE] = "the shared rules of",
    };
    RfsmTrustRequest *request = RFSM_NEW(pool, RfsmTrustRequest, kind, what,
                                         rfsm_pool_printf(pool, "%s `%s`", wishes[kind], what));
    g_autofree char *file = file_of(project, request);
    request->granted = g_file_test(file, G_FILE_TEST_IS_REGULAR);
    return request;
}

RfsmTrustRequests rfsm_trust_requests(RfsmPool *pool, const RfsmProject *project,
                                      const RfsmRules *rules)
{
    RfsmTrustRequests requests = RFSM_EMPTY;
    if (rules->include)
        RFSM_APPEND(pool, requests, ask(pool, project, RFSM_TRUST_INCLUDE, rules->include->git));
    RFSM_EACH (command, rules->tests) {
        const char *hosts = rfsm_pool_text(pool, rfsm_texts_join(command->hosts, ", "));
        if (RFSM_OR(command->network, false))
            RFSM_APPEND(pool, requests, ask(pool, project, RFSM_TRUST_NETWORK, command->run));
        if (command->hosts)
            RFSM_APPEND(pool, requests,
                        ask(pool, project, RFSM_TRUST_TEST_HOSTS,
                            rfsm_pool_printf(pool, "%s (%s)", hosts, command->run)));
    }
    RfsmTexts hosts = rfsm_config_merge(pool, NULL, rules->hosts);
    RFSM_EACH (command, rules->setup)
        hosts = rfsm_config_merge(pool, hosts, command->hosts);
    RFSM_EACH (host, hosts)
        RFSM_APPEND(pool, requests, ask(pool, project, RFSM_TRUST_HOST, host));
    /* One request for the whole list: to drop a `!` pattern, or move it, is to ask for more. */
    const char *globs = rfsm_pool_text(pool, rfsm_texts_join(rules->copy, ", "));
    if (RFSM_COUNT(rules->copy))
        RFSM_APPEND(pool, requests, ask(pool, project, RFSM_TRUST_COPY, globs));
    RFSM_EACH (name, rules->bridge_reviewer.mcp_allow)
        RFSM_APPEND(pool, requests, ask(pool, project, RFSM_TRUST_MCP, name));
    return requests;
}

bool rfsm_trust_require(RfsmTrustRequests requests, bool network, RfsmError **err)
{
    RFSM_EACH (request, requests) {
        bool of_network =
            request->kind == RFSM_TRUST_NETWORK || request->kind == RFSM_TRUST_TEST_HOSTS;
        if (request->granted || (network && of_network))
            continue;
        return rfsm_fail(
            err, RFSM_ERROR_REFUSED,
            of_network
                ? "only the user may allow it: with `rfsm trust`, or for this run with --network"
                : "only the user may allow it, with `rfsm trust`",
            "the repository asks for %s", request->text);
    }
    return true;
}

bool rfsm_trust_grant(const RfsmProject *project, RfsmTrustRequests requests, RfsmError **err)
{
    RFSM_EACH (request, requests) {
        g_autofree char *file = file_of(project, request);
        g_autofree char *text = g_strdup_printf("%s: %s\n", project->root, request->text);
        if (!rfsm_file_write(file, text, -1, 0600, err))
            return false;
    }
    return true;
}

bool rfsm_trust_revoke(const RfsmProject *project, RfsmError **err)
{
    g_autofree char *folder = folder_of(project);
    return rfsm_file_remove(folder, err);
}
