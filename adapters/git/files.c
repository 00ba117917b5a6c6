#include "adapters/git/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>

#include "adapters/git/objects.h"
#include "adapters/git/walk.h"
#include "engine/base/file.h"

#define NO_OBJECT "0000000000000000000000000000000000000000"
#define EMPTY_BLOB "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"

/* Long enough to download large files; it is there for a filter that hangs. */
enum { TIMEOUT_MS = 30 * 60 * 1000 };

/* Whatever the user prefers for their own index, ours is whole, plain and trusts nothing. */
static const char *const index_config[] = {
    "core.sparseCheckout=false", "core.splitIndex=false", "core.untrackedCache=false",
    "core.ignoreStat=false", "core.trustCtime=true", "core.checkStat=default",
    "core.safecrlf=false", "index.sparse=false", "index.skipHash=false", "index.version=2",
    "submodule.recurse=false", "checkout.workers=0", "checkout.thresholdForParallelism=1000",
    /* The journal will name these objects, so they must reach the disk first. */
    "core.fsync=loose-object", "core.fsyncMethod=batch", NULL};

/* The user's settings describe their file system, and a checkout is on ours. */
static const char *const checkout_config[] = {"core.fileMode=true", "core.symlinks=true",
                                              "core.ignoreCase=false", NULL};

const char *rfsm_files_scratch(const RfsmFiles *files, const char *name)
{
    return rfsm_file_scratch(files->pool, rfsm_store_file(files->store, name));
}

const RfsmFiles *rfsm_files_of_user(RfsmPool *pool, RfsmStore *store, RfsmError **err)
{
    RfsmFiles *files = RFSM_NEW(pool, RfsmFiles, pool, store, store->project->root, .users = true);
    g_autofree char *unique = g_uuid_string_random();
    files->index = rfsm_files_scratch(files, rfsm_pool_printf(pool, "index-%s", unique));
    return rfsm_objects_check_project(store, err) ? files : NULL;
}

static const char *offline_mark(const RfsmFiles *files)
{
    return rfsm_pool_printf(files->pool, "%s.offline", files->index);
}

bool rfsm_files_go_offline(const RfsmFiles *files, RfsmError **err)
{
    return rfsm_file_write(offline_mark(files), "", 0, 0600, err);
}

bool rfsm_files_are_offline(const RfsmFiles *files)
{
    return g_file_test(offline_mark(files), G_FILE_TEST_EXISTS);
}

static RfsmTexts make_config(const RfsmFiles *files)
{
    RfsmPool *pool = files->pool;
    RfsmTexts config = index_config;
    RFSM_APPEND(pool, config, rfsm_pool_printf(pool, "lfs.storage=%s/lfs", files->store->path));
    if (files->users)
        return config;
    RFSM_EXTEND(pool, config, checkout_config);
    if (rfsm_files_are_offline(files))
        RFSM_APPEND(pool, config, "lfs.url=file:///dev/null");
    /* A filter runs outside the sandbox. Started in a checkout, `./clean.sh` or `python -m x` would
     * be the writer's code. git-lfs runs nothing from there, and must see the file it is given. */
    const char *go_home = "cd \"$RFSM_ROOT\" || exit; GIT_WORK_TREE=$RFSM_ROOT";
    RFSM_JSON_EACH (setting, files->store->config) {
        const char *key = setting->string, *command = setting->valuestring;
        if (g_str_has_prefix(key, "filter.") && !g_str_has_prefix(key, "filter.lfs.") && *command)
            RFSM_APPEND(pool, config, rfsm_pool_printf(pool, "%s=%s; %s", key, go_home, command));
    }
    return config;
}

/* git reads again every file that is as young as the index: thousands, after a large checkout. A
 * survey finds every edit without that, so the index is dated ahead. */
static void postdate_index(const RfsmFiles *files)
{
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = time(NULL) + 60}};
    if (!files->users)
        utimensat(AT_FDCWD, files->index, times, 0);
}

bool rfsm_files_settle(const RfsmFiles *files, RfsmError **err)
{
    struct stat then, now;
    if (stat(files->index, &then) != 0)
        return errno == ENOENT || rfsm_fail_errno(err, "cannot read %s", files->index);
    for (;; g_usleep(500)) {
        if (utimensat(AT_FDCWD, files->index, NULL, 0) != 0 || stat(files->index, &now) != 0)
            return rfsm_fail_errno(err, "cannot touch %s", files->index);
        if (now.st_ctim.tv_sec != then.st_ctim.tv_sec ||
            now.st_ctim.tv_nsec != then.st_ctim.tv_nsec)
            return true;
    }
}

const RfsmResult *rfsm_files_git(const RfsmFiles *files, RfsmTexts args, const GString *input,
                                 RfsmError **err)
{
    RfsmPool *pool = files->pool;
    const RfsmStore *store = files->store;
    const RfsmProject *project = store->project;
    RfsmTexts env = RFSM_STRINGS(
        rfsm_pool_printf(pool, "GIT_DIR=%s", project->git ? project->git_dir : store->path),
        rfsm_pool_printf(pool, "GIT_OBJECT_DIRECTORY=%s/objects", store->path),
        rfsm_pool_printf(pool, "GIT_WORK_TREE=%s", files->folder),
        rfsm_pool_printf(pool, "GIT_INDEX_FILE=%s", files->index),
        rfsm_pool_printf(pool, "RFSM_ROOT=%s", project->root));
    /* This is how git-lfs finds the large files that the user has already. */
    if (project->git && !strchr(project->objects, ':'))
        RFSM_APPEND(
            pool, env,
            rfsm_pool_printf(pool, "GIT_ALTERNATE_OBJECT_DIRECTORIES=%s", project->objects));
    const RfsmGit git = {files->folder, env, make_config(files), input, TIMEOUT_MS};
    RfsmResult *result = RFSM_KEEP(pool, RFSM_NEW(pool, RfsmResult, 0), rfsm_result_clear);
    /* The index is ours alone, so a lock on it was left by a git that was killed. */
    const char *lock = rfsm_pool_printf(pool, "%s.lock", files->index);
    postdate_index(files);
    if ((project->git && !rfsm_objects_check_project(store, err)) || !rfsm_file_remove(lock, err) ||
        !rfsm_git_try(&git, args, result, err))
        return NULL;
    if (result->status == 0)
        return result;
    rfsm_git_fail(args, result, err);
    if (strstr(result->err->str, "Error downloading object"))
        rfsm_error_hint(err, "get it with `git lfs fetch`; nothing is downloaded under a "
                             ".lfsconfig that differs from yours, or from a local folder");
    else if (strstr(result->err->str, "filter") || strstr(result->err->str, ": not found"))
        rfsm_error_hint(err, "install or mend the program of that filter: see `git config "
                             "--get-regexp ^filter`");
    return NULL;
}

RfsmTexts rfsm_files_list(const RfsmFiles *files, RfsmTexts args, const GString *input,
                          RfsmError **err)
{
    const RfsmResult *result = rfsm_files_git(files, args, input, err);
    return result ? rfsm_pool_texts(files->pool, rfsm_git_split(result->out->str, result->out->len))
                  : NULL;
}

bool rfsm_files_enter(const RfsmFiles *files, RfsmDiff changes, RfsmError **err)
{
    g_autoptr(GString) input = g_string_new(NULL);
    RFSM_EACH (change, changes) {
        g_string_append_printf(input, "%o %s\t", change->new_mode,
                               change->new_mode ? change->new_id : NO_OBJECT);
        rfsm_git_join(input, change->path);
    }
    return !input->len ||
           rfsm_files_git(files, RFSM_STRINGS("update-index", "-z", "--index-info"), input, err);
}

/* git only warns of these, but each means that files are absent from the tree. */
static void collect_problems(const RfsmResult *result, GPtrArray *problems)
{
    g_auto(GStrv) lines = g_strsplit(result->err->str, "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *unread = strstr(*line, "could not open directory");
        if (unread)
            rfsm_intake_report(problems, "git %s", unread);
        else if (g_str_has_prefix(*line, "Ignoring path "))
            rfsm_intake_report(problems, "git cannot store a file named %s",
                               *line + strlen("Ignoring path "));
    }
}

/* git must read what it stores, and keeps no more of a mode than who may run the file. */
static void make_readable(const char *folder, const char *path)
{
    g_autofree char *full = g_build_filename(folder, path, NULL);
    struct stat status;
    if (lstat(full, &status) == 0 && S_ISREG(status.st_mode) && !(status.st_mode & S_IRUSR) &&
        !rfsm_walk_obstacle(folder, path))
        fchmodat(AT_FDCWD, full, status.st_mode | S_IRUSR, AT_SYMLINK_NOFOLLOW);
}

bool rfsm_files_add(const RfsmFiles *files, RfsmTexts paths, GPtrArray *problems, RfsmError **err)
{
    g_autoptr(GString) input = g_string_new(NULL);
    RFSM_EACH (path, paths) {
        if (!files->users && !files->busy)
            make_readable(files->folder, path);
        rfsm_git_join(input, path);
    }
    if (!input->len)
        return true;
    RfsmTexts args =
        RFSM_STRINGS("update-index", "--add", "--remove", "--replace", "-z", "--stdin");
    const RfsmResult *result = rfsm_files_git(files, args, input, err);
    if (result)
        collect_problems(result, problems);
    return result != NULL;
}

char *rfsm_files_tree(const RfsmFiles *files, RfsmError **err)
{
    const RfsmResult *result =
        rfsm_files_git(files, RFSM_STRINGS("write-tree", "--missing-ok"), NULL, err);
    return result ? g_strndup(result->out->str, RFSM_ID_SIZE - 1) : NULL;
}

static RfsmTexts both(RfsmPool *pool, RfsmTexts first, RfsmTexts second)
{
    RfsmTexts all = RFSM_EMPTY;
    RFSM_EXTEND(pool, all, first);
    RFSM_EXTEND(pool, all, second);
    return all;
}

static GHashTable *set_of(RfsmTexts texts)
{
    GHashTable *set = g_hash_table_new(g_str_hash, g_str_equal);
    RFSM_EACH (text, texts)
        g_hash_table_add(set, (void *)text);
    return set;
}

static bool is_skipped(GHashTable *skip, const char *path)
{
    g_autofree char *above = g_strdup(path);
    for (char *end = above + strlen(above); end; end = strrchr(above, '/')) {
        *end = '\0';
        if (g_hash_table_contains(skip, above))
            return true;
    }
    return false;
}

/* git names a nested repository in place of its files, unless the index has a path inside it. So
 * each gets a decoy, which is no file and therefore leaves the index when the list is added. */
static RfsmTexts list_untracked(const RfsmFiles *files, GHashTable *skip, GPtrArray *problems,
                                RfsmError **err)
{
    RfsmPool *pool = files->pool;
    for (RfsmTexts planted = NULL;;) {
        RfsmTexts args = RFSM_STRINGS("ls-files", "-z", "--others", "--exclude-standard");
        const RfsmResult *result = rfsm_files_git(files, args, NULL, err);
        if (!result)
            return NULL;
        RfsmDiff decoys = NULL;
        RfsmTexts plain = NULL;
        for (const char *path = result->out->str; *path; path += strlen(path) + 1) {
            if (is_skipped(skip, path))
                continue;
            if (!g_str_has_suffix(path, "/")) {
                RFSM_APPEND(pool, plain, path);
                continue;
            }
            const char *decoy = rfsm_pool_printf(pool, "%s.rfsm-decoy", path);
            if (rfsm_texts_have(planted, decoy))
                return RFSM_NULL(
                    rfsm_fail(err, RFSM_ERROR_GIT, "rename it", "git cannot store %s", path));
            rfsm_diff_add(pool, &decoys, decoy, RFSM_MODE_FILE, EMPTY_BLOB);
            RFSM_APPEND(pool, planted, decoy);
        }
        if (!decoys) {
            collect_problems(result, problems);
            return both(pool, planted, plain);
        }
        if (!rfsm_files_enter(files, decoys, err))
            return NULL;
    }
}

/* The untracked files that are neither ignored nor skipped. */
static RfsmTexts list_new(const RfsmFiles *files, const RfsmSurvey *survey,
                          const RfsmIntake *intake, RfsmError **err)
{
    g_autoptr(GHashTable) skip = set_of(intake->skip);
    RFSM_EACH (path, survey->untracked)
        if (!is_skipped(skip, path))
            return list_untracked(files, skip, intake->problems, err);
    return RFSM_EMPTY;
}

/* Of the `added` and the touched files, those that are past the limits. */
static GHashTable *find_excess(const RfsmFiles *files, const RfsmSurvey *survey,
                               const RfsmIntake *intake, RfsmTexts added, RfsmError **err)
{
    const RfsmIntake quiet = {.max_files = intake->max_files, .max_bytes = intake->max_bytes};
    g_autoptr(GHashTable) excess =
        rfsm_intake_excess(&quiet, files->folder, both(files->pool, added, survey->touched));
    if (!g_hash_table_size(excess))
        return g_steal_pointer(&excess);
    /* A touched file may be unchanged. git can tell without storing it. */
    RfsmTexts modified =
        rfsm_files_list(files, RFSM_STRINGS("ls-files", "-z", "--modified"), NULL, err);
    return modified ? rfsm_intake_excess(intake, files->folder, both(files->pool, added, modified))
                    : NULL;
}

char *rfsm_files_snapshot(const RfsmFiles *files, const RfsmSurvey *survey,
                          const RfsmIntake *intake, RfsmError **err)
{
    RfsmPool *pool = files->pool;
    RfsmTexts loose =
        rfsm_intake_list(pool, files->folder, survey->untracked, files->users || files->busy, err);
    if (!loose || !rfsm_files_enter(files, survey->stale, err))
        return NULL;
    RfsmTexts added = list_new(files, survey, intake, err);
    g_autoptr(GHashTable) excess = added ? find_excess(files, survey, intake, added, err) : NULL;
    if (!excess)
        return NULL;
    g_autoptr(GHashTable) taken = set_of(added);
    RFSM_EACH (path, loose)
        if (intake->left_out && !g_hash_table_contains(taken, path))
            g_ptr_array_add(intake->left_out, g_strdup(path));

    RfsmTexts paths = NULL;
    RFSM_EACH (path, both(pool, added, survey->touched))
        if (!g_hash_table_contains(excess, path))
            RFSM_APPEND(pool, paths, path);
    /* Where the user has moved a submodule, that is one of their edits. */
    RFSM_EACH (submodule, files->users ? survey->submodules : NULL)
        RFSM_APPEND(pool, paths, submodule->key);
    if (!rfsm_files_add(files, paths, intake->problems, err) ||
        (paths && !rfsm_files_settle(files, err)))
        return NULL;
    return !paths && survey->tree ? g_strdup(survey->tree) : rfsm_files_tree(files, err);
}
