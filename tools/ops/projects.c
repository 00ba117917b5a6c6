#include "tools/ops/projects.h"

#include <stdlib.h>
#include <string.h>

#include "adapters/sandbox/sandbox.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "states/plan/policy.h"
#include "states/publishing/upstream.h"

/* Its branches mirror the forge's, so that any can be a base, and its working folder the default
 * one. The branches that runs deliver are left alone. */
static bool update_clone(const RfsmUpstream *remote, RfsmError **err)
{
    g_autoptr(GHashTable) refs = rfsm_upstream_refs(remote, err);
    if (!refs)
        return false;
    const char *branch = g_hash_table_lookup(refs, "HEAD");
    if (!branch)
        return rfsm_fail(err, RFSM_ERROR_NOT_FOUND, "push a first commit to it",
                         "%s has no default branch", remote->url);
    g_autofree char *head = g_strconcat("refs/heads/", branch, NULL);
    const char *const *steps[] = {
        RFSM_STRINGS("init", "--quiet"),
        RFSM_STRINGS("config", "remote.origin.url", remote->url),
        RFSM_STRINGS("fetch", "--quiet", "--prune", "--update-head-ok", "--recurse-submodules=no",
                     RFSM_UPSTREAM, "+refs/heads/*:refs/heads/*", "^refs/heads/rfsm/*"),
        RFSM_STRINGS("symbolic-ref", "HEAD", head),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        if (!rfsm_git_run(&remote->git, steps[i], err))
            return false;
    return rfsm_git_run(&remote->lfs, RFSM_STRINGS("reset", "--quiet", "--hard"), err);
}

char *rfsm_projects_checkout(const char *name, RfsmError **err)
{
    const char *colon = strchr(name, ':');
    g_autofree char *forge_name = colon ? g_strndup(name, colon - name) : NULL;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmPolicy *policy = rfsm_policy_load(pool, err);
    RfsmForge *forge =
        policy ? rfsm_forge_open(pool, policy->forges, forge_name, colon ? colon + 1 : name, err)
               : NULL;
    if (!forge)
        return NULL;
    if (!forge->settings->projects) {
        rfsm_fail(err, RFSM_ERROR_REFUSED, NULL,
                  "rfsm clones only projects that are on an allowlist");
        return RFSM_NULL(rfsm_error_hint(err, "add `projects: [%s]` to forges.%s in your policy",
                                         forge->project, forge->settings->key));
    }

    g_autofree char *url = rfsm_forge_clone_url(forge);
    g_autofree char *digest = rfsm_text_sha256(url, strlen(url));
    g_autofree char *leaf = g_path_get_basename(forge->project);
    g_autofree char *folder =
        g_strdup_printf("%s/clones/%s-%.12s", rfsm_state_folder(), leaf, digest);
    g_autofree char *lock_path = g_strconcat(folder, ".lock", NULL);
    g_autoptr(RfsmLock) lock =
        rfsm_file_make_folder(folder, err) ? rfsm_lock_take(lock_path, true, err) : NULL;
    RfsmUpstream *remote = lock ? rfsm_upstream_at(pool, folder, url, err) : NULL;
    return remote && update_clone(remote, err) ? g_steal_pointer(&folder) : NULL;
}

bool rfsm_projects_is_open(RfsmForges forges, const char *folder)
{
    g_autofree char *clones = g_build_filename(rfsm_state_folder(), "clones", NULL);
    g_autofree char *above = realpath(clones, NULL);
    g_autofree char *real = above ? realpath(folder, NULL) : NULL;
    if (!real || g_str_equal(real, above) || !rfsm_path_is_within(real, above))
        return false;
    g_autofree char *url = rfsm_git_text(
        &(RfsmGit){real}, RFSM_STRINGS("config", "--local", "remote.origin.url"), NULL);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmForge *forge = NULL;
    return url && rfsm_forge_locate(pool, forges, url, &forge, NULL) && forge &&
           forge->settings->projects;
}
