#include "adapters/git/bundle.h"

#include "adapters/git/git.h"
#include "adapters/git/lfs.h"
#include "adapters/git/objects.h"
#include "engine/base/file.h"
#include "engine/base/text.h"

#define BUNDLE "changes.bundle"

/* A bundle is made from refs. They go into a repository of their own, since runs share the store.
 */
static bool create(RfsmStore *store, const GString *updates, const char *base, const char *folder,
                   RfsmError **err)
{
    g_autofree char *scratch = g_build_filename(folder, "refs.git", NULL);
    g_autofree char *git_dir = g_strconcat("GIT_DIR=", scratch, NULL);
    g_autofree char *objects = g_strdup_printf("GIT_OBJECT_DIRECTORY=%s/objects", store->path);
    g_autofree char *known = g_strconcat("^", base, NULL);
    const RfsmGit git = {.folder = folder, .env = RFSM_STRINGS(git_dir, objects), .input = updates};
    bool ok =
        rfsm_file_remove(scratch, err) &&
        rfsm_git_run(&(RfsmGit){.folder = folder},
                     RFSM_STRINGS("init", "-q", "--bare", "--template=", scratch), err) &&
        rfsm_git_run(&git, RFSM_STRINGS("update-ref", "--stdin"), err) &&
        rfsm_git_run(&git, RFSM_STRINGS("bundle", "create", "-q", BUNDLE, "--all", known), err);
    return rfsm_file_remove(scratch, err) && ok;
}

bool rfsm_bundle_write(RfsmStore *store, const RfsmCargo *cargo, const char *folder,
                       RfsmError **err)
{
    g_autofree char *whole = g_canonicalize_filename(folder, NULL);
    g_autofree char *lfs = g_build_filename(whole, "lfs", NULL);
    g_autoptr(GString) updates = g_string_new(NULL);
    for (int i = 0; cargo->trees[i]; i++) {
        g_autofree char *commit =
            rfsm_store_commit(store, cargo->trees[i], cargo->base, "A candidate\n", err);
        if (!commit || !rfsm_lfs_hand_over(store, cargo->base, commit, lfs, err))
            return false;
        g_string_append_printf(updates, "create refs/rfsm/candidates/%d %s\n", i + 1, commit);
    }
    if (cargo->branch)
        g_string_append_printf(updates, "create refs/heads/%s %s\n", cargo->branch, cargo->commit);
    return !updates->len || create(store, updates, cargo->base, whole, err);
}

/* A file is stored under the digest that it really has, whatever it came as. */
static bool take_lfs(RfsmStore *store, const char *path, int depth, RfsmError **err)
{
    if (g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        return true;
    g_autoptr(GDir) listing = depth ? g_dir_open(path, 0, NULL) : NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        if (!take_lfs(store, inner, depth - 1, err))
            return false;
    }
    if (depth || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return true;
    size_t length = 0;
    g_autofree char *bytes = rfsm_file_read(path, G_MAXINT, &length, err);
    if (!bytes)
        return false;
    g_autofree char *digest = rfsm_text_sha256(bytes, length);
    g_autofree char *target =
        g_strdup_printf("%s/lfs/objects/%.2s/%.2s/%s", store->path, digest, digest + 2, digest);
    if (!g_str_has_suffix(path, digest))
        return rfsm_fail(err, RFSM_ERROR_INVALID, "fetch the artifact again", "%s is damaged",
                         path);
    return rfsm_file_write(target, bytes, (gssize)length, 0600, err);
}

static bool check_commit(RfsmStore *store, const RfsmCargo *cargo, const char *tree,
                         RfsmError **err)
{
    g_autoptr(git_commit) commit = rfsm_objects_commit(store, cargo->commit, err);
    if (!commit)
        return false;
    return (tree && git_commit_parentcount(commit) == 1 &&
            !git_oid_streq(git_commit_parent_id(commit, 0), cargo->base) &&
            !git_oid_streq(git_commit_tree_id(commit), tree)) ||
           rfsm_fail(err, RFSM_ERROR_INVALID, NULL,
                     "the commit of %s is not the judged tree on the base", cargo->branch);
}

static bool unbundle(RfsmStore *store, const char *folder, RfsmError **err)
{
    g_autofree char *lfs = g_build_filename(folder, "lfs", NULL);
    g_autofree char *bundle = g_canonicalize_filename(BUNDLE, folder);
    g_autofree char *git_dir = g_strconcat("GIT_DIR=", store->path, NULL);
    /* git walks down from the base, and must stop where the user's history does. */
    g_autofree char *shallow =
        g_strdup_printf("GIT_SHALLOW_FILE=%s/shallow", store->project->common_dir);
    const RfsmGit git = {.folder = store->path, .env = RFSM_STRINGS(git_dir, shallow)};
    return rfsm_git_run(&git, RFSM_STRINGS("bundle", "unbundle", bundle), err) &&
           take_lfs(store, lfs, 4, err);
}

bool rfsm_bundle_read(RfsmStore *store, const RfsmCargo *cargo, const char *folder, RfsmError **err)
{
    g_autofree char *whole = g_canonicalize_filename(folder, NULL);
    if (cargo->trees[0] && !unbundle(store, whole, err))
        return false;
    const char *last = NULL;
    for (RfsmTexts tree = cargo->trees; *tree; last = *tree++)
        if (!rfsm_store_own(store, cargo->base, *tree, err))
            return rfsm_error_prefix(err, BUNDLE " lacks a candidate: ");
    return !cargo->branch || check_commit(store, cargo, last, err);
}

bool rfsm_bundle_land(RfsmStore *store, const RfsmCargo *cargo, RfsmError **err)
{
    const RfsmGit git = {
        .folder = store->project->root,
        .config = RFSM_STRINGS("protocol.file.allow=always", "protocol.version=2",
                               "fetch.fsckObjects=true"),
    };
    g_autofree char *ref = g_strconcat("refs/heads/", cargo->branch, NULL);
    g_autofree char *tip =
        rfsm_git_text(&git, RFSM_STRINGS("for-each-ref", "--format=%(objectname)", ref), err);
    if (!tip || *tip)
        return tip && (g_str_equal(tip, cargo->commit) ||
                       rfsm_fail(err, RFSM_ERROR_CONFLICT, "rename it with `git branch -m`",
                                 "the branch %s holds other work", cargo->branch));
    return rfsm_lfs_hand_over(store, cargo->base, cargo->commit, NULL, err) &&
           rfsm_git_run(&git,
                        RFSM_STRINGS("fetch", "-q", "--no-tags", "--no-write-fetch-head",
                                     "--no-auto-gc", "--no-recurse-submodules", store->path,
                                     cargo->commit),
                        err) &&
           rfsm_git_run(
               &git, RFSM_STRINGS("update-ref", "-m", "rfsm: import", ref, cargo->commit, ""), err);
}
