#include "adapters/forge/forge.h"

#include <string.h>

#include "adapters/forge/kind.h"
#include "adapters/process/process.h"
#include "adapters/secrets/secrets.h"
#include "engine/base/text.h"

extern const RfsmForgeKind rfsm_forge_gitlab, rfsm_forge_github, rfsm_forge_gitea;
static const RfsmForgeKind *const kinds[] = {&rfsm_forge_gitlab, &rfsm_forge_github,
                                             &rfsm_forge_gitea};

enum { TOKEN_COMMAND_MS = 60 * 1000, TOKEN_COMMAND_BYTES = 64 << 10 };

#define ADD_A_FORGE                                                                                \
    "add it to your policy: forges: {NAME: {kind: gitlab, url: URL, token_env: VARIABLE}}"

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

static const RfsmForgeKind *find_kind(const RfsmForgeSettings *settings, RfsmError **err)
{
    const char *name = settings->kind;
    const char *known[G_N_ELEMENTS(kinds) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        known[i] = kinds[i]->name;
        if (g_str_equal(known[i], name))
            return kinds[i];
    }
    g_autofree char *hint = rfsm_text_suggest(name, known);
    return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_INVALID, hint, "forges.%s: unknown kind '%s'",
                               settings->key, name));
}

static const char *read_address(const RfsmForge *forge, const char *key, const char *url,
                                RfsmError **err)
{
    if (!matches("^https?://[^/@?#\\s]+(/[^?#\\s]*)?$", url) ||
        !g_uri_is_valid(url, G_URI_FLAGS_NONE, NULL))
        return RFSM_NULL(
            rfsm_fail(err, RFSM_ERROR_INVALID, "write it as https://host, with no login or query",
                      "forges.%s.%s is not the address of a site", forge->settings->key, key));
    size_t length = strlen(url);
    while (url[length - 1] == '/')
        length--;
    return rfsm_pool_text(forge->pool, g_strndup(url, length));
}

/* A handle that is bound to no project yet. */
static RfsmForge *forge_new(RfsmPool *pool, const RfsmForgeSettings *settings, RfsmError **err)
{
    RfsmForge *forge = RFSM_NEW(pool, RfsmForge, pool, settings, .kind = find_kind(settings, err));
    forge->url = forge->kind ? read_address(forge, "url", settings->url, err) : NULL;
    if (!forge->url)
        return NULL;

    const char *bundle = settings->ca_bundle;
    if (bundle && !g_path_is_absolute(bundle))
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_INVALID, "give its whole path",
                                   "forges.%s.ca_bundle is not absolute", settings->key));
    if (settings->api_url)
        forge->api_url = read_address(forge, "api_url", settings->api_url, err);
    else if (g_strcmp0(forge->url, forge->kind->cloud_url) == 0)
        forge->api_url = forge->kind->cloud_api;
    else
        forge->api_url = rfsm_pool_printf(pool, "%s%s", forge->url, forge->kind->api_path);
    return forge->api_url ? forge : NULL;
}

bool rfsm_forge_admits(const RfsmForgeSettings *settings, const char *project)
{
    g_autofree char *name = g_ascii_strdown(project, -1);
    RFSM_EACH (entry, settings->projects) {
        g_autofree char *pattern = g_ascii_strdown(entry, -1);
        if (g_pattern_match_simple(pattern, name))
            return true;
    }
    return !settings->projects;
}

static bool bind_project(RfsmForge *forge, const char *project, RfsmError **err)
{
    /* A dot segment would let `group/..` pass the allowlist and then name something else. */
    const char *shape =
        forge->kind->nested_groups ? "^[\\w.+-]+(/[\\w.+-]+){0,20}$" : "^[\\w.+-]+/[\\w.+-]+$";
    if (!matches(shape, project) || matches("(^|/)\\.\\.?(/|$)", project))
        return rfsm_fail(err, RFSM_ERROR_USAGE, "write it as group/name",
                         "'%s' is not the name of a project", project);
    if (!rfsm_forge_admits(forge->settings, project)) {
        rfsm_fail(err, RFSM_ERROR_REFUSED, NULL, "the project %s is not on the allowlist", project);
        return rfsm_error_hint(err, "add it to forges.%s.projects in your policy",
                               forge->settings->key);
    }
    forge->project = rfsm_pool_text(forge->pool, g_strdup(project));
    return true;
}

/* The forge whose allowlist names `project`, else the only one that admits it, else any. */
static const RfsmForgeSettings *choose(RfsmForges forges, const char *project, RfsmError **err)
{
    const RfsmForgeSettings *best = NULL;
    int best_rank = -1, rivals = 0;
    RFSM_EACH (settings, forges) {
        bool listed = project && settings->projects;
        int rank = !listed ? 1 : rfsm_forge_admits(settings, project) ? 2 : 0;
        rivals += rank == best_rank;
        if (rank > best_rank) {
            best = settings;
            best_rank = rank;
            rivals = 0;
        }
    }
    if (!best)
        rfsm_fail(err, RFSM_ERROR_NOT_FOUND, ADD_A_FORGE, "your policy names no forge");
    if (!rivals || best_rank == 0)
        return best;
    rfsm_fail(err, RFSM_ERROR_USAGE, NULL, "your policy has several forges that could be meant");
    return RFSM_NULL(rfsm_error_hint(err, "name one, such as '%s'", best->key));
}

RfsmForge *rfsm_forge_open(RfsmPool *pool, RfsmForges forges, const char *name, const char *project,
                           RfsmError **err)
{
    const RfsmForgeSettings *settings =
        name ? RFSM_LOOKUP(forges, name) : choose(forges, project, err);
    if (!settings && name)
        rfsm_fail(err, RFSM_ERROR_NOT_FOUND, ADD_A_FORGE, "your policy has no forge '%s'", name);
    RfsmForge *forge = settings ? forge_new(pool, settings, err) : NULL;
    return forge && (!project || bind_project(forge, project, err)) ? forge : NULL;
}

/* Also reads git's user@host:path. NULL for a local path. */
static GUri *parse_remote(const char *url)
{
    const char *colon = strchr(url, ':');
    if (strstr(url, "://"))
        return g_uri_parse(url, G_URI_FLAGS_SCHEME_NORMALIZE, NULL);
    if (!colon || memchr(url, '/', colon - url))
        return NULL;
    g_autofree char *whole = g_strdup_printf("ssh://%.*s/%s", (int)(colon - url), url, colon + 1);
    return g_uri_parse(whole, G_URI_FLAGS_NONE, NULL);
}

static bool is_web(GUri *uri)
{
    return g_str_has_prefix(g_uri_get_scheme(uri), "http");
}

/* What follows the forge's own address in `uri`, or NULL if that is elsewhere. Borrowed. */
static const char *path_below(const RfsmForge *forge, GUri *uri)
{
    g_autofree char *address = g_strconcat(forge->url, "/", NULL);
    g_autoptr(GUri) home = parse_remote(address);
    const char *host = g_uri_get_host(uri) ? g_uri_get_host(uri) : "";
    const char *path = g_uri_get_path(uri);
    bool at_home = g_ascii_strcasecmp(host, g_uri_get_host(home)) == 0;
    if (!is_web(uri)) {
        const char *alias = forge->settings->ssh_host;
        bool at_alias = alias && g_ascii_strcasecmp(host, alias) == 0;
        return at_home || at_alias ? path + strspn(path, "/") : NULL;
    }
    const char *folder = g_uri_get_path(home);
    /* A plain remote of a site that has since moved to TLS is still that forge's. */
    bool same_port = g_uri_get_port(uri) == g_uri_get_port(home) ||
                     (g_uri_get_port(uri) == 80 && g_uri_get_port(home) == 443);
    return at_home && same_port && g_str_has_prefix(path, folder) ? path + strlen(folder) : NULL;
}

/* Finds the forge of `url`, whose path must be a project and then either the page of `thread`, if
 * that is not NULL, or git's suffix. Several entries may share one address, each with its own
 * allowlist and token. */
static bool locate(RfsmPool *pool, RfsmForges forges, const char *url, RfsmThread *thread,
                   RfsmForge **found, RfsmError **err)
{
    g_autoptr(GUri) uri = parse_remote(url);
    g_autoptr(RfsmError) refusal = NULL;
    *found = NULL;
    RFSM_EACH (settings, uri ? forges : NULL) {
        RfsmForge *forge = forge_new(pool, settings, err);
        if (!forge)
            return false;
        const char *path = path_below(forge, uri);
        if (!path)
            continue;
        const char *page = !thread           ? ""
                           : thread->request ? forge->kind->request_page
                                             : forge->kind->issue_page;
        g_autofree char *pattern =
            g_strconcat("^(.+?)", page, thread ? "(\\d{1,15})" : "(?:\\.git)?", "/*$", NULL);
        g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(regex, path, 0, &match)) {
            rfsm_fail(&refusal, RFSM_ERROR_USAGE, "copy the address from the forge's page",
                      "/%s is not the address of %s", path,
                      !thread           ? "a project"
                      : thread->request ? "a merge request"
                                        : "an issue");
            continue;
        }
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        if (!bind_project(forge, parts[1], &refusal))
            continue;
        if (thread)
            thread->number = g_ascii_strtoll(parts[2], NULL, 10);
        *found = forge;
        return true;
    }
    return !refusal || rfsm_error_pass(err, &refusal);
}

bool rfsm_forge_locate(RfsmPool *pool, RfsmForges forges, const char *remote_url, RfsmForge **forge,
                       RfsmError **err)
{
    return locate(pool, forges, remote_url, NULL, forge, err);
}

RfsmForge *rfsm_forge_locate_thread(RfsmPool *pool, RfsmForges forges, const char *url,
                                    RfsmThread *thread, RfsmError **err)
{
    RfsmForge *forge = NULL;
    if (locate(pool, forges, url, thread, &forge, err) && !forge) {
        g_autofree char *shown = rfsm_secrets_mask(url, -1);
        rfsm_fail(err, RFSM_ERROR_REFUSED, ADD_A_FORGE, "%s is on no forge of your policy", shown);
    }
    return forge;
}

char *rfsm_forge_clone_url(const RfsmForge *forge)
{
    return g_strdup_printf("%s/%s.git", forge->url, forge->project);
}

int64_t rfsm_forge_patience(const RfsmForge *forge, int64_t usual_ms)
{
    return forge->deadline ? MAX((forge->deadline - g_get_monotonic_time()) / 1000, 1) : usual_ms;
}

static char *run_token_command(const RfsmForge *forge, RfsmError **err)
{
    RfsmTexts argv = forge->settings->token_command;
    g_auto(GStrv) env = g_get_environ();
    g_auto(RfsmResult) result = {0};
    /* Not in the working folder, where a repository could supply the program or its config. */
    RfsmExec exec = {.argv = argv,
                     .env = (const char *const *)env,
                     .folder = "/",
                     .timeout_ms = rfsm_forge_patience(forge, TOKEN_COMMAND_MS),
                     .keep = TOKEN_COMMAND_BYTES};
    if (!rfsm_process_run(&exec, &result, err))
        return NULL;
    char *line = g_strstrip(result.out->str);
    if (result.status == 0 && *line)
        return g_strndup(line, strcspn(line, "\n"));
    g_autofree char *said = rfsm_secrets_excerpt(result.err->str, result.err->len, 400);
    return RFSM_NULL(rfsm_fail(
        err, RFSM_ERROR_FORGE, "run it yourself, and see that it prints the token",
        "%s gave no token (%s, status %d)%s%s", argv[0], result.timed_out ? "timed out" : "ended",
        result.status, *said ? ": " : "", g_strchomp(said)));
}

bool rfsm_forge_has_token(RfsmForge *forge, bool *present, RfsmError **err)
{
    if (!forge->token_sought) {
        const char *variable = forge->settings->token_env;
        const char *value = variable ? g_getenv(variable) : NULL;
        g_autofree char *token = g_strdup(value ? value : "");
        if (!*g_strstrip(token) && RFSM_COUNT(forge->settings->token_command)) {
            g_free(token);
            token = run_token_command(forge, err);
            if (!token)
                return rfsm_error_prefix(err, "forges.%s.token_command: ", forge->settings->key);
        }
        if (!matches("^[!-~]*$", g_strstrip(token)))
            return rfsm_fail(err, RFSM_ERROR_FORGE, "give the token alone",
                             "the token of the forge '%s' has a space or a control character in it",
                             forge->settings->key);
        if (*token) {
            rfsm_secrets_remember(token);
            forge->token = rfsm_pool_text(forge->pool, g_steal_pointer(&token));
        }
        forge->token_sought = true;
    }
    *present = forge->token != NULL;
    return true;
}

bool rfsm_forge_git_config(RfsmForge *forge, const char *remote_url, bool lfs, cJSON *config,
                           RfsmError **err)
{
    g_autoptr(GUri) uri = parse_remote(remote_url);
    if (!uri || g_strcmp0(g_uri_get_scheme(uri), g_uri_peek_scheme(forge->url)) != 0 ||
        !path_below(forge, uri))
        return true;
    bool has_token = false;
    if (!rfsm_forge_has_token(forge, &has_token, err))
        return false;

    /* Settings for the whole URL outrank any that the user has for its host. */
    const char *bundle = forge->settings->ca_bundle;
    g_autofree char *bundle_key = g_strdup_printf("http.%s.sslCAInfo", remote_url);
    if (bundle)
        rfsm_json_put_text(config, bundle_key, bundle);
    if (!has_token || g_uri_get_password(uri))
        return true;

    g_autofree char *login = g_strconcat(forge->kind->git_user, ":", forge->token, NULL);
    g_autofree char *encoded = g_base64_encode((const guchar *)login, strlen(login));
    g_autofree char *header = g_strconcat("Authorization: Basic ", encoded, NULL);
    g_autofree char *redirect_key = g_strdup_printf("http.%s.followRedirects", remote_url);
    rfsm_secrets_remember(encoded);
    rfsm_json_put_text(config, redirect_key, "false");
    /* Each large file's own address may lie below the repository's, and comes with its own login.
     * git-lfs would send both, and servers refuse that. */
    RFSM_EACH (below, lfs ? RFSM_STRINGS("/info/lfs/objects/batch", "/info/lfs/locks")
                          : RFSM_STRINGS("")) {
        g_autofree char *key = g_strdup_printf("http.%s%s.extraHeader", remote_url, below);
        rfsm_json_put_text(config, key, header);
    }
    return true;
}
