#include "adapters/git/branch.h"

#include <string.h>

#include "adapters/git/base.h"
#include "adapters/git/git.h"
#include "adapters/git/lfs.h"
#include "adapters/git/objects.h"

static const char *setting(GHashTable *config, const char *key, const char *fallback)
{
    const char *value = g_hash_table_lookup(config, key);
    return value && *value ? value : fallback;
}

/* The key of a signing program, which is "gpg.program" for OpenPGP, names the format. */
static const char *signing_program(GHashTable *config)
{
    const char *format = setting(config, "gpg.format", "openpgp");
    g_autofree char *key = g_strdup_printf("gpg.%s.program", format);
    const char *usual = strcmp(format, "ssh") == 0    ? "ssh-keygen"
                        : strcmp(format, "x509") == 0 ? "gpgsm"
                                                      : setting(config, "gpg.program", "gpg");
    return setting(config, key, usual);
}

/* The commit goes to the store first, so that one which cannot be signed leaves no trace. */
static char *commit(RfsmStore *store, const RfsmBranch *branch, RfsmError **err)
{
    g_autoptr(GHashTable) config =
        rfsm_git_config(store->project->root, "^(user|gpg)\\.|^commit\\.gpgsign$", err);
    int sign = 0;
    if (!config ||
        !rfsm_objects_check(git_config_parse_bool(&sign, setting(config, "commit.gpgsign", "no")),
                            "read commit.gpgSign", err))
        return NULL;
    long long seconds = branch->date_ms / 1000;
    g_autofree char *objects = g_strdup_printf("GIT_OBJECT_DIRECTORY=%s/objects", store->path);
    g_autofree char *authored = g_strdup_printf("GIT_AUTHOR_DATE=@%lld +0000", seconds);
    g_autofree char *committed = g_strdup_printf("GIT_COMMITTER_DATE=@%lld +0000", seconds);
    g_autofree char *name = g_strconcat("user.name=", setting(config, "user.name", "rfsm"), NULL);
    const char *anonymous = g_getenv("EMAIL") ? g_getenv("EMAIL") : "rfsm@localhost";
    g_autofree char *email =
        g_strconcat("user.email=", setting(config, "user.email", anonymous), NULL);
    g_autoptr(GString) message = g_string_new(branch->message);
    const RfsmGit git = {
        .folder = store->project->root,
        .env = RFSM_STRINGS(objects, authored, committed),
        .config = RFSM_STRINGS(name, email, "i18n.commitEncoding=UTF-8"),
        .input = message,
        .timeout_ms = sign ? branch->sign_timeout_ms : 0,
    };
    g_autoptr(RfsmError) cause = NULL;
    char *id = rfsm_git_text(&git,
                             RFSM_STRINGS("commit-tree", sign ? "--gpg-sign" : "--no-gpg-sign",
                                          "-p", branch->parent, branch->tree),
                             &cause);
    if (!id && sign && cause->code != RFSM_ERROR_INTERRUPTED)
        rfsm_fail(err, RFSM_ERROR_UNAVAILABLE,
                  "unlock your key, or turn commit.gpgSign off in this repository",
                  "%s did not sign the commit: %s", signing_program(config), cause->message);
    else if (!id)
        rfsm_error_pass(err, &cause);
    return id;
}

/* Lists the objects that a commit adds to its parent, and hands over its large files. */
static bool gather(RfsmStore *store, const char *id, const char *parent, GString *list,
                   RfsmError **err)
{
    g_autoptr(GArray) objects = rfsm_objects_between(store, parent, id, err);
    if (!objects)
        return false;
    g_string_append_printf(list, "%s\n", id);
    for (unsigned i = 0; i < objects->len; i++)
        g_string_append_printf(list, "%s\n", git_oid_tostr_s(&g_array_index(objects, git_oid, i)));
    return rfsm_lfs_hand_over(store, parent, id, NULL, err);
}

/* Only what this commit needs leaves the store: no other round's files. */
static bool hand_over(RfsmStore *store, const char *id, const char *parent, RfsmError **err)
{
    g_autofree char *committed = NULL;
    g_autoptr(GString) list = g_string_new(NULL);
    if (!gather(store, id, parent, list, err) ||
        !rfsm_base_committed(store, parent, &committed, err) ||
        (g_strcmp0(committed, parent) != 0 && !gather(store, parent, committed, list, err)))
        return false;
    const RfsmProject *project = store->project;
    g_autofree char *pack =
        rfsm_git_copy(project->git_dir, list, store->objects, project->objects, err);
    return pack != NULL;
}

char *rfsm_branch_deliver(RfsmStore *store, const RfsmBranch *branch, RfsmError **err)
{
    if (!rfsm_objects_check_project(store, err))
        return NULL;
    const RfsmGit git = {.folder = store->project->root,
                         .config = RFSM_STRINGS("core.fsync=reference")};
    g_autofree char *ref = g_strconcat("refs/heads/", branch->name, NULL);
    const char *format = "--format=%(objectname)%00%(tree)%00%(parent)%00%(worktreepath)%00";
    enum { ID, TREE, PARENT, WORKTREE };
    g_auto(GStrv) tip = rfsm_git_list(&git, RFSM_STRINGS("for-each-ref", format, ref), err);
    if (!tip)
        return NULL;
    if (tip[ID]) {
        /* A signature differs each time, so a delivery is known by what it holds. */
        if (strcmp(tip[TREE], branch->tree) == 0 &&
            (strcmp(tip[PARENT], branch->parent) == 0 || strcmp(tip[ID], branch->parent) == 0))
            return g_strdup(tip[ID]);
        bool moved = g_strcmp0(tip[ID], branch->replaces) != 0;
        if (moved || *tip[WORKTREE])
            return RFSM_NULL(rfsm_fail(
                err, RFSM_ERROR_CONFLICT,
                moved ? "rename it with `git branch -m`" : "switch to another branch",
                "the branch %s %s", branch->name, moved ? "holds other work" : "is checked out"));
    }

    g_autofree char *id = commit(store, branch, err);
    if (!id || !hand_over(store, id, branch->parent, err))
        return NULL;
    g_autoptr(RfsmError) cause = NULL;
    RfsmTexts args =
        RFSM_STRINGS("update-ref", "-m", "rfsm: deliver", ref, id, tip[ID] ? tip[ID] : "");
    if (rfsm_git_run(&git, args, &cause))
        return g_steal_pointer(&id);
    /* A lock left by a crash, or a branch called `rfsm` where the folder rfsm/ must go. */
    if (strstr(cause->message, "cannot lock ref"))
        rfsm_fail(err, RFSM_ERROR_CONFLICT, "rename or remove what is in its way", "%s",
                  cause->message);
    else
        rfsm_error_pass(err, &cause);
    return NULL;
}
