#include "states/publishing/upstream.h"

#include <string.h>

#include "states/plan/policy.h"

enum { TRANSFER_MS = 30 * 60 * 1000 };

static char *without_login(const char *url)
{
    g_autoptr(GRegex) login = g_regex_new("^(https?://)[^/]*@", G_REGEX_RAW, 0, NULL);
    return g_regex_replace(login, url, -1, 0, "\\1", 0, NULL);
}

/* A token may stand in the place of the user's name, which git repeats in its complaints. */
static void mask_login(const char *url)
{
    g_autofree char *bare = without_login(url);
    size_t length = strlen(url) - strlen(bare);
    g_autofree char *login = length ? g_strndup(strchr(url, '/') + 1, length + 1) : NULL;
    if (login)
        rfsm_secrets_remember(login);
}

static RfsmTexts environment(RfsmPool *pool, const cJSON *config)
{
    /* The history that is scanned must be the one that is sent. */
    RfsmTexts env = RFSM_STRINGS("GIT_GRAFT_FILE=/dev/null/none", "GIT_LITERAL_PATHSPECS=0");
    const char *inherited = g_getenv("GIT_CONFIG_COUNT");
    int count = inherited ? (int)MIN(g_ascii_strtoull(inherited, NULL, 10), G_MAXINT16) : 0;
    RFSM_JSON_EACH (entry, config) {
        const char *key = entry->string, *value = entry->valuestring;
        RFSM_APPEND(pool, env, rfsm_pool_printf(pool, "GIT_CONFIG_KEY_%d=%s", count, key));
        RFSM_APPEND(pool, env, rfsm_pool_printf(pool, "GIT_CONFIG_VALUE_%d=%s", count++, value));
        /* git prefers this variable, which the user may have, to any setting. */
        if (g_str_has_suffix(key, ".sslCAInfo"))
            RFSM_APPEND(pool, env, rfsm_pool_printf(pool, "GIT_SSL_CAINFO=%s", value));
    }
    RFSM_APPEND(pool, env, rfsm_pool_printf(pool, "GIT_CONFIG_COUNT=%d", count));
    return env;
}

bool rfsm_upstream_forge(RfsmPool *pool, const char *url, RfsmForge **forge, RfsmError **err)
{
    const RfsmPolicy *policy = rfsm_policy_load(pool, err);
    return policy && rfsm_forge_locate(pool, policy->forges, url, forge, err);
}

RfsmUpstream *rfsm_upstream_at(RfsmPool *pool, const char *folder, const char *url, RfsmError **err)
{
    RfsmUpstream *remote = RFSM_NEW(pool, RfsmUpstream, pool);
    if (!rfsm_upstream_forge(pool, url, &remote->forge, err))
        return NULL;
    /* GitLab redirects to the name with .git, and a token follows no redirect. */
    g_autoptr(GString) pinned = g_string_new(url);
    if (remote->forge && g_str_has_prefix(url, "http")) {
        while (pinned->str[pinned->len - 1] == '/')
            g_string_truncate(pinned, pinned->len - 1);
        g_string_append(pinned, g_str_has_suffix(pinned->str, ".git") ? "" : ".git");
    }
    remote->url = rfsm_pool_text(pool, without_login(pinned->str));
    mask_login(url);

    g_autoptr(cJSON) config = cJSON_CreateObject();
    g_autofree char *verify = g_strdup_printf("http.%s.sslVerify", pinned->str);
    rfsm_json_put_text(config, "remote." RFSM_UPSTREAM ".url", pinned->str);
    rfsm_json_put_text(config, "remote." RFSM_UPSTREAM ".pushurl", pinned->str);
    rfsm_json_put_text(config, "push.pushOption", "");
    if (g_str_has_prefix(url, "https://"))
        rfsm_json_put_text(config, verify, "true");
    RfsmGit *gits[] = {&remote->git, &remote->lfs};
    for (size_t i = 0; i < G_N_ELEMENTS(gits); i++) {
        g_autoptr(cJSON) own = rfsm_json_copy(config);
        if (remote->forge &&
            !rfsm_forge_git_config(remote->forge, pinned->str, gits[i] == &remote->lfs, own, err))
            return NULL;
        *gits[i] =
            (RfsmGit){.folder = folder, .env = environment(pool, own), .timeout_ms = TRANSFER_MS};
    }
    return remote;
}

static RfsmTexts remote_names(RfsmPool *pool, GHashTable *config)
{
    RfsmTexts names = NULL;
    g_autofree const char **keys = (const char **)g_hash_table_get_keys_as_array(config, NULL);
    RFSM_EACH (key, keys) {
        const char *name = strchr(key, '.') + 1, *end = strrchr(name, '.');
        if (g_str_has_prefix(key, "remote.") && rfsm_same(end, ".url"))
            RFSM_APPEND(pool, names, rfsm_pool_text(pool, g_strndup(name, end - name)));
    }
    return names;
}

/* As `git push` chooses, but a repository's only remote need not be called origin. */
static const char *choose_name(RfsmPool *pool, const char *root, const char *branch,
                               RfsmError **err)
{
    g_autoptr(GHashTable) config = rfsm_git_config(root, "^(branch|remote)\\.", err);
    if (!config)
        return NULL;
    RfsmTexts names = remote_names(pool, config);
    g_autofree char *own = g_strdup_printf("branch.%s.pushremote", branch);
    g_autofree char *upstream = g_strdup_printf("branch.%s.remote", branch);
    g_autofree char *owner = g_strndup(branch, strcspn(branch, "/"));
    const char *wishes[] = {g_hash_table_lookup(config, own),
                            g_hash_table_lookup(config, "remote.pushdefault"),
                            g_hash_table_lookup(config, upstream),
                            strchr(branch, '/') ? owner : NULL,
                            "origin",
                            RFSM_COUNT(names) == 1 ? names[0] : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(wishes); i++)
        if (rfsm_texts_have(names, wishes[i]))
            return rfsm_pool_text(pool, g_strdup(wishes[i]));
    if (names)
        rfsm_fail(err, RFSM_ERROR_USAGE, "name one with --remote, or set git's remote.pushDefault",
                  "the repository has several remotes, and none is the default");
    else
        rfsm_fail(err, RFSM_ERROR_NOT_FOUND, "add one: git remote add origin URL",
                  "the repository has no remote to publish to");
    return NULL;
}

static RfsmUpstream *through_relay(RfsmPool *pool, const RfsmPlan *plan, const char *name,
                                   RfsmError **err)
{
    if (name && !g_str_equal(name, "origin"))
        return RFSM_NULL(rfsm_fail(
            err, RFSM_ERROR_USAGE, "leave out --remote",
            "this run is published from its SSH target, to the origin of the clone there"));
    const RfsmRelay *relay = rfsm_relay_open(pool, plan, err);
    RfsmUpstream *remote =
        relay ? rfsm_upstream_at(pool, plan->project.root, relay->via.push_url, err) : NULL;
    if (remote) {
        remote->name = "origin";
        remote->relay = relay;
    }
    return remote;
}

RfsmUpstream *rfsm_upstream_of_plan(RfsmPool *pool, const RfsmPlan *plan, const char *name,
                                    RfsmError **err)
{
    if (plan->target && plan->target->publish) /* which only the user's policy can give it */
        return through_relay(pool, plan, name, err);
    const char *root = plan->project.root;
    const char *chosen =
        name ? name : choose_name(pool, root, rfsm_or(rfsm_base_trunk(&plan->base), ""), err);
    if (!chosen)
        return NULL;
    g_autofree char *url =
        rfsm_git_text(&(RfsmGit){.folder = root},
                      RFSM_STRINGS("remote", "get-url", "--push", "--all", "--", chosen), err);
    if (!url)
        return RFSM_NULL(rfsm_error_hint(err, "`git remote` lists the remotes"));
    if (strchr(url, '\n'))
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_CONFLICT,
                                   "name a remote with one URL, with --remote",
                                   "the remote '%s' pushes to several URLs", chosen));
    RfsmUpstream *remote = rfsm_upstream_at(pool, root, url, err);
    g_autofree char *again =
        remote ? rfsm_git_text(&remote->git, RFSM_STRINGS("ls-remote", "--get-url", RFSM_UPSTREAM),
                               err)
               : NULL;
    if (!again)
        return NULL;
    g_autofree char *reached = without_login(again);
    if (!g_str_equal(reached, remote->url))
        return RFSM_NULL(
            rfsm_fail(err, RFSM_ERROR_CONFLICT, "give the remote its final URL",
                      "git's url.*.insteadOf settings would send a push for %s on to %s",
                      remote->url, reached));
    remote->name = chosen;
    return remote;
}

GHashTable *rfsm_upstream_refs(const RfsmUpstream *remote, RfsmError **err)
{
    static const char head[] = "ref: refs/heads/";
    RfsmTexts list = RFSM_STRINGS("ls-remote", "--symref", RFSM_UPSTREAM, "HEAD", "refs/heads/*",
                                  "refs/tags/*", "refs/rfsm/*");
    const char *listed = remote->relay
                             ? rfsm_relay_list(remote->relay, err)
                             : rfsm_pool_text(remote->pool, rfsm_git_text(&remote->git, list, err));
    if (!listed) {
        rfsm_error_prefix(err, "cannot reach %s: ", remote->url);
        return RFSM_NULL(rfsm_error_hint(
            err, "see that you can push there yourself; rfsm never asks for a password"));
    }
    GHashTable *refs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_auto(GStrv) lines = g_strsplit_set(listed, "\n", -1);
    for (char **line = lines; *line; line++) {
        char *name = strchr(*line, '\t');
        if (!name)
            continue;
        *name++ = '\0';
        bool is_head = g_str_equal(name, "HEAD"), symbolic = g_str_has_prefix(*line, "ref: ");
        if (is_head && g_str_has_prefix(*line, head))
            g_hash_table_insert(refs, g_strdup(name), g_strdup(*line + strlen(head)));
        else if (!is_head && !symbolic)
            g_hash_table_insert(refs, g_strdup(name), g_strdup(*line));
    }
    return refs;
}

/* git-lfs uploads from a hook, and no hook runs. */
static bool push_large_files(const RfsmUpstream *remote, const char *commit, RfsmError **err)
{
    g_auto(RfsmResult) found = {0};
    const char *const *search = RFSM_STRINGS("grep", "-qE", "^[^#]*filter=lfs", commit, "--",
                                             ":(top,glob)**/.gitattributes");
    if (!rfsm_git_try(&remote->git, search, &found, err))
        return false;
    if (found.status > 1)
        return rfsm_git_fail(search, &found, err);
    if (found.status == 0 && remote->relay)
        return rfsm_fail(err, RFSM_ERROR_CONFLICT, "remove `publish` from the target",
                         "a project with Git LFS cannot be published from an SSH target");
    return found.status == 1 ||
           rfsm_git_run(&remote->lfs, RFSM_STRINGS("lfs", "push", RFSM_UPSTREAM, commit), err);
}

const char *rfsm_upstream_push(const RfsmUpstream *remote, const char *commit, const char *ref,
                               RfsmTexts options, RfsmError **err)
{
    if (!push_large_files(remote, commit, err))
        return NULL;
    if (remote->relay)
        return rfsm_relay_push(remote->relay, commit, ref, options, err);
    RfsmPool *pool = remote->pool;
    RfsmTexts args = RFSM_STRINGS("push", "--no-follow-tags", "--recurse-submodules=no");
    RFSM_EACH (option, options)
        RFSM_APPEND(pool, args, rfsm_pool_printf(pool, "--push-option=%s", option));
    RFSM_APPEND(pool, args, RFSM_UPSTREAM);
    RFSM_APPEND(pool, args, rfsm_pool_printf(pool, "%s:%s", commit, ref));

    g_auto(RfsmResult) result = {0};
    if (!rfsm_git_try(&remote->git, args, &result, err))
        return NULL;
    if (result.status == 0)
        return rfsm_pool_text(pool, g_strdup(result.err->str));
    rfsm_git_fail(RFSM_STRINGS("push"), &result, err);
    return RFSM_NULL(
        rfsm_error_hint(err, "rfsm never forces a push: mend what the remote objects to"));
}
