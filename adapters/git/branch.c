#include "adapters/git/branch.h"

#include <string.h>

#include "adapters/git/base.h"
#include "adapters/git/git.h"
#include "adapters/git/lfs.h"
#include "adapters/git/objects.h"
#include "engine/base/file.h"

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
static char *write_commit(RfsmPool *pool, RfsmStore *store, const RfsmCommit *commit,
                          RfsmError **err)
{
    g_autoptr(GHashTable) config =
        rfsm_git_config(store->project->root, "^(user|gpg)\\.|^commit\\.gpgsign$", err);
    int sign = 0;
    if (!config ||
        !rfsm_objects_check(git_config_parse_bool(&sign, setting(config, "commit.gpgsign", "no")),
                            "read commit.gpgSign", err))
        return NULL;
    long long seconds = commit->date_ms / 1000;
    g_autofree char *objects = g_strdup_printf("GIT_OBJECT_DIRECTORY=%s/objects", store->path);
    g_autofree char *authored = g_strdup_printf("GIT_AUTHOR_DATE=@%lld +0000", seconds);
    g_autofree char *committed = g_strdup_printf("GIT_COMMITTER_DATE=@%lld +0000", seconds);
    g_autofree char *name = g_strconcat("user.name=", setting(config, "user.name", "rfsm"), NULL);
    const char *anonymous = g_getenv("EMAIL") ? g_getenv("EMAIL") : "rfsm@localhost";
    g_autofree char *email =
        g_strconcat("user.email=", setting(config, "user.email", anonymous), NULL);
    g_autoptr(GString) message = g_string_new(commit->message);
    const RfsmGit git = {
        .folder = store->project->root,
        .env = RFSM_STRINGS(objects, authored, committed),
        .config = RFSM_STRINGS(name, email, "i18n.commitEncoding=UTF-8"),
        .input = message,
        .timeout_ms = sign ? commit->sign_timeout_ms : 0,
    };
    if (commit->signoff) {
        g_autofree char *author = rfsm_git_text(&git, RFSM_STRINGS("var", "GIT_AUTHOR_IDENT"), err);
        if (!author)
            return NULL;
        g_string_append_printf(message, "Signed-off-by: %.*s>\n", (int)strcspn(author, ">"),
                               author);
    }
    RfsmTexts args =
        RFSM_STRINGS("commit-tree", sign ? "--gpg-sign" : "--no-gpg-sign", commit->tree);
    RFSM_EACH (parent, commit->parents)
        RFSM_EXTEND(pool, args, RFSM_STRINGS("-p", parent));
    g_autoptr(RfsmError) cause = NULL;
    char *id = rfsm_git_text(&git, args, &cause);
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

const char *rfsm_branch_commit(RfsmPool *pool, RfsmStore *store, const RfsmCommit *commit,
                               RfsmError **err)
{
    const char *id = rfsm_pool_text(pool, write_commit(pool, store, commit, err));
    return id && hand_over(store, id, RFSM_LAST(commit->parents), err) ? id : NULL;
}

bool rfsm_branch_is_name(const char *name)
{
    int valid = 0;
    return git_branch_name_is_valid(&valid, name) == 0 && valid;
}

const char *rfsm_branch_numbered(RfsmPool *pool, const char *name, int number)
{
    return number > 1 ? rfsm_pool_printf(pool, "%s-%d", name, number) : name;
}

enum { REF, ID, TREE, PARENTS, MESSAGE, WORKTREE };

/* The first ref that stands in the way of a branch of this name, or none. */
static RfsmTexts look_up(RfsmPool *pool, const RfsmGit *git, const char *name, RfsmError **err)
{
    const char *format =
        "--format=%(refname)%00%(objectname)%00%(tree)%00%(parent)%00%(contents)%00"
        "%(worktreepath)%00";
    RfsmTexts args = RFSM_STRINGS("for-each-ref", "--count=1", format);
    RFSM_EACH (place, RFSM_STRINGS("heads", "remotes/*", "tags"))
        RFSM_APPEND(pool, args, rfsm_pool_printf(pool, "refs/%s/%s", place, name));
    return rfsm_pool_texts(pool, rfsm_git_list(git, args, err));
}

/* A signature differs each time, so a delivery is known by what it holds. */
static bool is_delivered(RfsmTexts tip, const RfsmBranch *branch)
{
    const RfsmCommit *commit = &branch->commit;
    g_autofree char *parents = rfsm_texts_join(commit->parents, " ");
    return branch->id ? g_str_equal(tip[ID], branch->id)
                      : g_str_equal(tip[TREE], commit->tree) &&
                            g_str_has_prefix(tip[MESSAGE], commit->message) &&
                            (g_str_equal(tip[PARENTS], parents) || g_str_equal(tip[ID], parents));
}

static bool point(const RfsmGit *git, const char *ref, const char *id, const char *old,
                  RfsmError **err)
{
    g_autoptr(RfsmError) cause = NULL;
    if (rfsm_git_run(git,
                     RFSM_STRINGS("update-ref", "--create-reflog", "-m", RFSM_BRANCH_DELIVERED, ref,
                                  id, old),
                     &cause))
        return true;
    /* A lock left by a crash, or a branch called `rfsm` where the folder rfsm/ must go. */
    if (strstr(cause->message, "cannot lock ref"))
        return rfsm_fail(err, RFSM_ERROR_CONFLICT, "rename or remove what is in its way", "%s",
                         cause->message);
    return rfsm_error_pass(err, &cause);
}

bool rfsm_branch_deliver(RfsmPool *pool, RfsmStore *store, RfsmBranch *branch, RfsmError **err)
{
    /* Runs that end together may want the same name. */
    g_autofree char *lock_path = rfsm_store_file(store, "naming.lock");
    g_autoptr(RfsmLock) lock =
        rfsm_objects_check_project(store, err) ? rfsm_lock_take(lock_path, true, err) : NULL;
    const RfsmGit git = {.folder = store->project->root,
                         .config = RFSM_STRINGS("core.fsync=reference")};
    const char *wanted = branch->name;
    for (int number = 1; lock; number++) {
        branch->name = rfsm_branch_numbered(pool, wanted, number);
        const char *ref = rfsm_pool_printf(pool, "refs/heads/%s", branch->name);
        RfsmTexts tip = look_up(pool, &git, branch->name, err);
        if (!tip)
            return false;
        bool exists = rfsm_same(tip[REF], ref);
        if (exists && is_delivered(tip, branch)) {
            branch->id = tip[ID];
            return true;
        }
        if (tip[REF] && !branch->replaces)
            continue;
        bool moved = exists && !rfsm_same(tip[ID], branch->replaces);
        if (moved || (exists && *tip[WORKTREE]))
            return rfsm_fail(err, RFSM_ERROR_CONFLICT,
                             moved ? "rename it with `git branch -m`" : "switch to another branch",
                             "the branch %s %s", branch->name,
                             moved ? "holds other work" : "is checked out");
        if (!branch->id)
            branch->id = rfsm_branch_commit(pool, store, &branch->commit, err);
        return branch->id && point(&git, ref, branch->id, exists ? tip[ID] : "", err);
    }
    return false;
}
