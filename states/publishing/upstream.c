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

static GStrv environment(const cJSON *config)
{
    GPtrArray *env = g_ptr_array_new();
    const char *inherited = g_getenv("GIT_CONFIG_COUNT");
    int count = inherited ? (int)MIN(g_ascii_strtoull(inherited, NULL, 10), G_MAXINT16) : 0;
    RFSM_JSON_EACH (entry, config) {
        g_ptr_array_add(env, g_strdup_printf("GIT_CONFIG_KEY_%d=%s", count, entry->string));
        g_ptr_array_add(env,
                        g_strdup_printf("GIT_CONFIG_VALUE_%d=%s", count++, entry->valuestring));
        /* git prefers this variable, which the user may have, to any setting. */
        if (g_str_has_suffix(entry->string, ".sslCAInfo"))
            g_ptr_array_add(env, g_strconcat("GIT_SSL_CAINFO=", entry->valuestring, NULL));
    }
    g_ptr_array_add(env, g_strdup_printf("GIT_CONFIG_COUNT=%d", count));
    /* The history that is scanned must be the one that is sent. */
    g_ptr_array_add(env, g_strdup("GIT_GRAFT_FILE=/dev/null/none"));
    g_ptr_array_add(env, g_strdup("GIT_LITERAL_PATHSPECS=0"));
    g_ptr_array_add(env, NULL);
    return (GStrv)g_ptr_array_free(env, false);
}

bool rfsm_upstream_forge(const char *url, RfsmForge **forge, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmPolicy *policy = rfsm_policy_load(pool, err);
    return policy && rfsm_forge_locate(policy->forges, url, forge, err);
}

RfsmUpstream *rfsm_upstream_at(const char *folder, const char *url, RfsmError **err)
{
    g_autoptr(RfsmUpstream) remote = g_new0(RfsmUpstream, 1);
    if (!rfsm_upstream_forge(url, &remote->forge, err))
        return NULL;
    /* GitLab redirects to the name with .git, and a token follows no redirect. */
    g_autoptr(GString) pinned = g_string_new(url);
    if (remote->forge && g_str_has_prefix(url, "http")) {
        while (pinned->str[pinned->len - 1] == '/')
            g_string_truncate(pinned, pinned->len - 1);
        g_string_append(pinned, g_str_has_suffix(pinned->str, ".git") ? "" : ".git");
    }
    remote->url = without_login(pinned->str);
    mask_login(url);

    g_autoptr(cJSON) config = cJSON_CreateObject();
    g_autofree char *verify = g_strdup_printf("http.%s.sslVerify", pinned->str);
    rfsm_json_put_text(config, "remote." RFSM_UPSTREAM ".url", pinned->str);
    rfsm_json_put_text(config, "remote." RFSM_UPSTREAM ".pushurl", pinned->str);
    rfsm_json_put_text(config, "push.pushOption", "");
    if (g_str_has_prefix(url, "https://"))
        rfsm_json_put_text(config, verify, "true");
    if (remote->forge && !rfsm_forge_git_config(remote->forge, pinned->str, config, err))
        return NULL;
    remote->git = (RfsmGit){.folder = folder,
                            .env = (const char *const *)environment(config),
                            .timeout_ms = TRANSFER_MS};
    return g_steal_pointer(&remote);
}

static GStrv remote_names(GHashTable *config)
{
    GPtrArray *names = g_ptr_array_new();
    g_autofree const char **keys = (const char **)g_hash_table_get_keys_as_array(config, NULL);
    for (const char **key = keys; *key; key++) {
        const char *name = strchr(*key, '.') + 1, *end = strrchr(name, '.');
        if (g_str_has_prefix(*key, "remote.") && end && g_str_equal(end, ".url"))
            g_ptr_array_add(names, g_strndup(name, end - name));
    }
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, false);
}

/* As `git push` chooses, but a repository's only remote need not be called origin. */
static char *choose_name(const char *root, const char *branch, RfsmError **err)
{
    g_autoptr(GHashTable) config = rfsm_git_config(root, "^(branch|remote)\\.", err);
    if (!config)
        return NULL;
    g_auto(GStrv) names = remote_names(config);
    g_autofree char *own = g_strdup_printf("branch.%s.pushremote", branch);
    g_autofree char *upstream = g_strdup_printf("branch.%s.remote", branch);
    g_autofree char *owner = g_strndup(branch, strcspn(branch, "/"));
    const char *wishes[] = {g_hash_table_lookup(config, own),
                            g_hash_table_lookup(config, "remote.pushdefault"),
                            g_hash_table_lookup(config, upstream),
                            strchr(branch, '/') ? owner : NULL,
                            "origin",
                            g_strv_length(names) == 1 ? names[0] : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(wishes); i++)
        if (wishes[i] && g_strv_contains((const char *const *)names, wishes[i]))
            return g_strdup(wishes[i]);
    if (names[0])
        rfsm_fail(err, RFSM_ERROR_USAGE, "name one with --remote, or set git's remote.pushDefault",
                  "the repository has several remotes, and none is the default");
    else
        rfsm_fail(err, RFSM_ERROR_NOT_FOUND, "add one: git remote add origin URL",
                  "the repository has no remote to publish to");
    return NULL;
}

static RfsmUpstream *through_relay(const RfsmPlan *plan, const char *name, RfsmError **err)
{
    if (name && !g_str_equal(name, "origin"))
        return RFSM_NULL(rfsm_fail(
            err, RFSM_ERROR_USAGE, "leave out --remote",
            "this run is published from its SSH target, to the origin of the clone there"));
    g_autoptr(RfsmRelay) relay = rfsm_relay_open(plan, err);
    RfsmUpstream *remote =
        relay ? rfsm_upstream_at(plan->project.root, rfsm_relay_describe(relay)->push_url, err)
              : NULL;
    if (remote) {
        remote->name = g_strdup("origin");
        remote->relay = g_steal_pointer(&relay);
    }
    return remote;
}

RfsmUpstream *rfsm_upstream_of_plan(const RfsmPlan *plan, const char *name, RfsmError **err)
{
    if (plan->target && plan->target->publish) /* which only the user's policy can give it */
        return through_relay(plan, name, err);
    const char *root = plan->project.root;
    g_autofree char *chosen =
        name ? g_strdup(name) : choose_name(root, rfsm_or(plan->base.ref, ""), err);
    g_autofree char *url =
        chosen
            ? rfsm_git_text(&(RfsmGit){.folder = root},
                            RFSM_STRINGS("remote", "get-url", "--push", "--all", "--", chosen), err)
            : NULL;
    if (!url && chosen)
        rfsm_error_hint(err, "`git remote` lists the remotes");
    if (!url)
        return NULL;
    if (strchr(url, '\n'))
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_CONFLICT,
                                   "name a remote with one URL, with --remote",
                                   "the remote '%s' pushes to several URLs", chosen));
    g_autoptr(RfsmUpstream) remote = rfsm_upstream_at(root, url, err);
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
    remote->name = g_steal_pointer(&chosen);
    return g_steal_pointer(&remote);
}

GHashTable *rfsm_upstream_refs(const RfsmUpstream *remote, RfsmError **err)
{
    static const char head[] = "ref: refs/heads/";
    g_autofree char *listed =
        remote->relay ? rfsm_relay_list(remote->relay, err)
                      : rfsm_git_text(&remote->git,
                                      RFSM_STRINGS("ls-remote", "--symref", RFSM_UPSTREAM, "HEAD",
                                                   "refs/heads/*", "refs/tags/*", "refs/rfsm/*"),
                                      err);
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
           rfsm_git_run(&remote->git, RFSM_STRINGS("lfs", "push", RFSM_UPSTREAM, commit), err);
}

char *rfsm_upstream_push(const RfsmUpstream *remote, const char *commit, const char *ref,
                         const char *const *options, RfsmError **err)
{
    if (remote->relay)
        return push_large_files(remote, commit, err)
                   ? rfsm_relay_push(remote->relay, commit, ref, options, err)
                   : NULL;
    g_autofree char *refspec = g_strconcat(commit, ":", ref, NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "push", "--no-follow-tags", "--recurse-submodules=no", NULL);
    for (const char *const *option = options; option && *option; option++)
        g_strv_builder_add_many(builder, "--push-option", *option, NULL);
    g_strv_builder_add_many(builder, RFSM_UPSTREAM, refspec, NULL);
    g_auto(GStrv) args = g_strv_builder_end(builder);

    g_auto(RfsmResult) result = {0};
    if (!push_large_files(remote, commit, err) ||
        !rfsm_git_try(&remote->git, (const char *const *)args, &result, err))
        return NULL;
    if (result.status == 0)
        return g_strdup(result.err->str);
    rfsm_git_fail(RFSM_STRINGS("push"), &result, err);
    return RFSM_NULL(
        rfsm_error_hint(err, "rfsm never forces a push: mend what the remote objects to"));
}

void rfsm_upstream_free(RfsmUpstream *remote)
{
    if (!remote)
        return;
    g_free(remote->name);
    g_free(remote->url);
    rfsm_relay_free(remote->relay);
    rfsm_forge_free(remote->forge);
    g_strfreev((GStrv)remote->git.env);
    g_free(remote);
}
