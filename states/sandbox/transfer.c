#include "states/sandbox/transfer.h"

#include <string.h>
#include <unistd.h>

#include "adapters/git/git.h"
#include "adapters/git/walk.h"
#include "engine/base/file.h"

enum { RECORD_LIMIT = 1 << 20 };

static char *path_of(const char *folder, const char *name)
{
    return g_build_filename(folder, "target", name, NULL);
}

/* Runs git on the local end. What goes to or comes from the target can pause the run. */
static char *git(const RfsmTarget *target, const char *const *args, const GString *input,
                 RfsmError **err)
{
    g_autofree char *store = path_of(target->folder, target->side);
    g_autofree char *git_dir = g_strconcat("GIT_DIR=", store, NULL);
    g_autofree char *command = rfsm_target_ssh_command(target);
    g_autofree char *ssh = g_strconcat("GIT_SSH_COMMAND=", command, NULL);
    RfsmGit how = {
        .folder = target->checkout,
        .env = RFSM_STRINGS(git_dir, "GIT_WORK_TREE=.", ssh, "GIT_SSH_VARIANT=ssh",
                            "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1"),
        .config = RFSM_STRINGS("user.name=rfsm", "user.email=rfsm@localhost", "core.compression=1",
                               "pack.window=0", "fetch.fsckObjects=true"),
        .input = input,
    };
    g_autoptr(RfsmError) cause = NULL;
    char *text = rfsm_git_text(&how, args, &cause);
    bool crossing = g_strv_contains(RFSM_STRINGS("push", "fetch"), args[0]);
    if (!text && crossing && cause->code == RFSM_ERROR_GIT)
        rfsm_target_fail(target, cause->message, err);
    else if (!text)
        rfsm_error_pass(err, &cause);
    return text;
}

static bool run(const RfsmTarget *target, const char *const *args, const GString *input,
                RfsmError **err)
{
    g_autofree char *text = git(target, args, input, err);
    return text != NULL;
}

static bool request(const RfsmTarget *target, const char *const *words, RfsmError **err)
{
    g_autofree char *answer = rfsm_ssh_request(target, words, err);
    return answer != NULL;
}

static bool open_store(const RfsmTarget *target, RfsmError **err)
{
    g_autofree char *record = path_of(target->folder, "target.json");
    g_autofree char *store = path_of(target->folder, target->side);
    g_autofree char *attributes = g_build_filename(store, "info", "attributes", NULL);
    /* Every file is read anew, since time stamps can miss an edit. */
    RFSM_EACH (name, RFSM_STRINGS("index", "index.lock")) {
        g_autofree char *path = g_build_filename(store, name, NULL);
        unlink(path);
    }
    return g_file_test(attributes, G_FILE_TEST_EXISTS) ||
           (RFSM_SAVE(record, RfsmTargetSettings, &target->entry, err) &&
            run(target, RFSM_STRINGS("init", "-q", "--template="), NULL, err) &&
            rfsm_file_write(attributes, RFSM_SSH_ATTRIBUTES "\n", -1, 0600, err));
}

static bool list_file(const char *path, const struct stat *status, void *list)
{
    const char *slash = strrchr(path, '/');
    if (g_ascii_strcasecmp(slash ? slash + 1 : path, ".git") == 0)
        return false;
    if (S_ISREG(status->st_mode) || S_ISLNK(status->st_mode))
        rfsm_git_join(list, path);
    return true;
}

/* On top of the last, so that only what is new has to cross. */
static char *commit_files(const RfsmTarget *target, RfsmError **err)
{
    g_autoptr(GString) files = g_string_new(NULL);
    if (!rfsm_walk(target->checkout, false, list_file, files, err) ||
        !run(target, RFSM_STRINGS("update-index", "--add", "-z", "--stdin"), files, err))
        return NULL;
    g_autofree char *tree = git(target, RFSM_STRINGS("write-tree"), NULL, err);
    g_autofree char *last =
        git(target, RFSM_STRINGS("rev-parse", "-q", "--verify", "refs/heads/sent"), NULL, NULL);
    if (!tree)
        return NULL;
    g_autofree char *commit =
        git(target, RFSM_STRINGS("commit-tree", "-m", "rfsm", tree, last ? "-p" : NULL, last), NULL,
            err);
    if (!commit || !run(target, RFSM_STRINGS("update-ref", "refs/heads/sent", commit), NULL, err))
        return NULL;
    return g_steal_pointer(&commit);
}

bool rfsm_transfer_send(RfsmTarget *target, const char *checkout, bool due_back, RfsmError **err)
{
    g_autofree char *name = g_strconcat(target->role, ".lock", NULL);
    g_autofree char *lock = path_of(target->folder, name);
    g_autofree char *url = rfsm_target_url(target);
    target->checkout = checkout;
    if (!RFSM_KEEP(target->pool, rfsm_lock_take(lock, true, err), rfsm_lock_free) ||
        !open_store(target, err) || !request(target, RFSM_STRINGS("open"), err))
        return false;
    g_autofree char *commit = commit_files(target, err);
    if (!commit ||
        !run(target, RFSM_STRINGS("push", "-q", url, "+sent:refs/heads/sent"), NULL, err))
        return false;
    g_autofree char *state = rfsm_ssh_request(
        target, RFSM_STRINGS("adopt", commit, target->fresh ? "fresh" : NULL), err);
    target->set_up = g_strcmp0(state, "ready") == 0;
    g_autofree char *away = path_of(target->folder, "away");
    return state && (!due_back || rfsm_file_write(away, "", 0, 0600, err));
}

bool rfsm_transfer_is_away(const char *folder)
{
    g_autofree char *away = path_of(folder, "away");
    return g_file_test(away, G_FILE_TEST_EXISTS);
}

void rfsm_transfer_left_out(const char *folder, GPtrArray *paths)
{
    g_autofree char *record = path_of(folder, "left-out");
    g_auto(GStrv) names = rfsm_git_read_list(record, G_MAXINT, NULL);
    for (char **name = names; name && *name; name++)
        g_ptr_array_add(paths, g_strdup(*name));
}

bool rfsm_transfer_fetch(const RfsmTarget *target, RfsmError **err)
{
    g_autofree char *url = rfsm_target_url(target);
    g_autofree char *away = path_of(target->folder, "away");
    const char *const *fetch = RFSM_STRINGS("fetch", "-q", "--no-tags", "--no-recurse-submodules",
                                            url, "+refs/heads/back:refs/heads/sent");
    g_auto(RfsmResult) snapshot = {0};
    if (!rfsm_ssh_call(target, "snapshot", RFSM_EMPTY, &snapshot, err))
        return false;
    if (snapshot.status != 0)
        return rfsm_target_fail(target, "", err);
    g_autofree char *left_out = path_of(target->folder, "left-out");
    return rfsm_file_write(left_out, snapshot.out->str, (gssize)snapshot.out->len, 0600, err) &&
           run(target, fetch, NULL, err) &&
           run(target, RFSM_STRINGS("read-tree", "--reset", "-u", "refs/heads/sent"), NULL, err) &&
           rfsm_file_remove(away, err);
}

bool rfsm_transfer_settle(const RfsmTarget *target, char **changed, RfsmError **err)
{
    g_autofree char *answer = rfsm_ssh_request(target, RFSM_STRINGS("settle"), err);
    if (answer && g_str_has_prefix(answer, "changed "))
        *changed = g_strchomp(g_strdup(answer + strlen("changed ")));
    return answer != NULL;
}

bool rfsm_transfer_release(const char *folder, RfsmError **err)
{
    g_autofree char *record = path_of(folder, "target.json");
    g_autofree char *all = path_of(folder, NULL);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmTargetSettings *entry =
        RFSM_LOAD(pool, RfsmTargetSettings, record, RECORD_LIMIT, NULL);
    RfsmTarget *target = entry ? rfsm_target_new(pool, entry, "", folder, "tests", NULL) : NULL;
    const char *spare = rfsm_transfer_is_away(folder) ? "spare-writer" : NULL;
    if (target && !request(target, RFSM_STRINGS("release", spare), NULL))
        return true;
    return rfsm_file_remove(all, err);
}
