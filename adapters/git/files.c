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

G_GNUC_PRINTF(2, 3) static void add(GStrvBuilder *list, const char *format, ...)
{
    g_autofree char *item = RFSM_VFORMAT(format);
    g_strv_builder_add(list, item);
}

static GStrv make_env(const RfsmFiles *files)
{
    const RfsmProject *project = files->store->project;
    g_autoptr(GStrvBuilder) env = g_strv_builder_new();
    add(env, "GIT_DIR=%s", project->git ? project->git_dir : files->store->path);
    add(env, "GIT_OBJECT_DIRECTORY=%s/objects", files->store->path);
    add(env, "GIT_WORK_TREE=%s", files->folder);
    add(env, "GIT_INDEX_FILE=%s", files->index);
    add(env, "RFSM_ROOT=%s", project->root);
    /* This is how git-lfs finds the large files that the user has already. */
    if (project->git && !strchr(project->objects, ':'))
        add(env, "GIT_ALTERNATE_OBJECT_DIRECTORIES=%s", project->objects);
    return g_strv_builder_end(env);
}

static char *offline_mark(const RfsmFiles *files)
{
    return g_strconcat(files->index, ".offline", NULL);
}

bool rfsm_files_go_offline(const RfsmFiles *files, RfsmError **err)
{
    g_autofree char *mark = offline_mark(files);
    return rfsm_file_write(mark, "", 0, 0600, err);
}

static GStrv make_config(const RfsmFiles *files)
{
    g_autoptr(GStrvBuilder) config = g_strv_builder_new();
    g_strv_builder_addv(config, (const char **)index_config);
    add(config, "lfs.storage=%s/lfs", files->store->path);
    if (files->users)
        return g_strv_builder_end(config);
    g_strv_builder_addv(config, (const char **)checkout_config);
    g_autofree char *mark = offline_mark(files);
    if (g_file_test(mark, G_FILE_TEST_EXISTS))
        add(config, "lfs.url=file:///dev/null");
    /* A filter runs outside the sandbox. Started in a checkout, `./clean.sh` or `python -m x` would
     * be the writer's code. git-lfs runs nothing from there, and must see the file it is given. */
    RFSM_JSON_EACH (setting, files->store->config) {
        if (g_str_has_prefix(setting->string, "filter.") &&
            !g_str_has_prefix(setting->string, "filter.lfs.") && *setting->valuestring)
            add(config, "%s=cd \"$RFSM_ROOT\" || exit; GIT_WORK_TREE=$RFSM_ROOT; %s",
                setting->string, setting->valuestring);
    }
    return g_strv_builder_end(config);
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

bool rfsm_files_git(const RfsmFiles *files, const char *const *args, const GString *input,
                    RfsmResult *result, RfsmError **err)
{
    /* The index is ours alone, so a lock on it was left by a git that was killed. */
    g_autofree char *lock = g_strconcat(files->index, ".lock", NULL);
    g_auto(GStrv) env = make_env(files);
    g_auto(GStrv) config = make_config(files);
    const RfsmGit git = {files->folder, (const char *const *)env, (const char *const *)config,
                         input, TIMEOUT_MS};
    g_auto(RfsmResult) unwanted = {0};
    result = result ? result : &unwanted;
    postdate_index(files);
    if ((files->store->project->git && !rfsm_objects_check_project(files->store, err)) ||
        !rfsm_file_remove(lock, err) || !rfsm_git_try(&git, args, result, err))
        return false;
    if (result->status == 0)
        return true;
    rfsm_git_fail(args, result, err);
    if (strstr(result->err->str, "Error downloading object"))
        rfsm_error_hint(err, "get it with `git lfs fetch`; nothing is downloaded under a "
                             ".lfsconfig that differs from yours");
    else if (strstr(result->err->str, "filter") || strstr(result->err->str, ": not found"))
        rfsm_error_hint(err, "install or mend the program of that filter: see `git config "
                             "--get-regexp ^filter`");
    return false;
}

bool rfsm_files_enter(const RfsmFiles *files, const GPtrArray *changes, RfsmError **err)
{
    g_autoptr(GString) input = g_string_new(NULL);
    for (unsigned i = 0; i < changes->len; i++) {
        const RfsmChange *change = changes->pdata[i];
        g_string_append_printf(input, "%o %s\t", change->new_mode,
                               change->new_mode ? change->new_id : NO_OBJECT);
        rfsm_git_join(input, change->path);
    }
    return !changes->len ||
           rfsm_files_git(files, RFSM_STRINGS("update-index", "-z", "--index-info"), input, NULL,
                          err);
}

/* git only warns of these, but each means that files are absent from the tree. */
static void collect_problems(const RfsmResult *result, GPtrArray *problems)
{
    g_auto(GStrv) lines = g_strsplit(result->err->str, "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *unread = strstr(*line, "could not open directory");
        g_autofree char *text = unread ? g_strconcat("git ", unread, NULL)
                                : g_str_has_prefix(*line, "Ignoring path ")
                                    ? g_strconcat("git cannot store a file named ",
                                                  *line + strlen("Ignoring path "), NULL)
                                    : NULL;
        if (text && problems)
            g_ptr_array_add(problems, g_steal_pointer(&text));
    }
}

/* git must read what it stores, and keeps no more of a mode than who may run the file. */
static void make_readable(const RfsmFiles *files, const GString *paths)
{
    for (const char *path = paths->str; *path; path += strlen(path) + 1) {
        g_autofree char *full = g_build_filename(files->folder, path, NULL);
        struct stat status;
        if (lstat(full, &status) == 0 && S_ISREG(status.st_mode) && !(status.st_mode & S_IRUSR) &&
            !rfsm_walk_obstacle(files->folder, path))
            fchmodat(AT_FDCWD, full, status.st_mode | S_IRUSR, AT_SYMLINK_NOFOLLOW);
    }
}

bool rfsm_files_add(const RfsmFiles *files, const GString *paths, GPtrArray *problems,
                    RfsmError **err)
{
    if (!paths->len)
        return true;
    if (!files->users)
        make_readable(files, paths);
    g_auto(RfsmResult) result = {0};
    const char *const *args =
        RFSM_STRINGS("update-index", "--add", "--remove", "--replace", "-z", "--stdin");
    if (!rfsm_files_git(files, args, paths, &result, err))
        return false;
    collect_problems(&result, problems);
    return true;
}

char *rfsm_files_tree(const RfsmFiles *files, RfsmError **err)
{
    g_auto(RfsmResult) result = {0};
    if (!rfsm_files_git(files, RFSM_STRINGS("write-tree", "--missing-ok"), NULL, &result, err))
        return NULL;
    return g_strndup(result.out->str, RFSM_ID_SIZE - 1);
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
 * each gets a decoy, which is no file and therefore leaves the index when `paths` are added. */
static bool list_untracked(const RfsmFiles *files, GHashTable *skip, GString *paths,
                           GPtrArray *problems, RfsmError **err)
{
    for (;;) {
        g_auto(RfsmResult) result = {0};
        if (!rfsm_files_git(files, RFSM_STRINGS("ls-files", "-z", "--others", "--exclude-standard"),
                            NULL, &result, err))
            return false;
        g_auto(GStrv) found = rfsm_git_split(result.out->str, result.out->len);
        g_autoptr(GPtrArray) decoys = rfsm_diff_new();
        g_autoptr(GString) plain = g_string_new(NULL);
        for (char **path = found; *path; path++) {
            if (is_skipped(skip, *path))
                continue;
            if (!g_str_has_suffix(*path, "/")) {
                rfsm_git_join(plain, *path);
                continue;
            }
            g_autofree char *decoy = g_strconcat(*path, ".rfsm-decoy", NULL);
            if (memmem(paths->str, paths->len, decoy, strlen(decoy) + 1))
                return rfsm_fail(err, RFSM_ERROR_GIT, "rename it", "git cannot store %s", *path);
            rfsm_diff_add(decoys, decoy, RFSM_MODE_FILE, EMPTY_BLOB);
            rfsm_git_join(paths, decoy);
        }
        if (!decoys->len) {
            collect_problems(&result, problems);
            g_string_append_len(paths, plain->str, (gssize)plain->len);
            return true;
        }
        if (!rfsm_files_enter(files, decoys, err))
            return false;
    }
}

/* The untracked files that are neither ignored nor skipped, a NUL after each. */
static GString *list_new(const RfsmFiles *files, const RfsmSurvey *survey, const RfsmIntake *intake,
                         RfsmError **err)
{
    g_autoptr(GHashTable) skip = g_hash_table_new(g_str_hash, g_str_equal);
    for (const char *const *path = intake->skip; path && *path; path++)
        g_hash_table_add(skip, (void *)*path);
    bool search = false;
    for (unsigned i = 0; !search && i < survey->untracked->len; i++)
        search = !is_skipped(skip, survey->untracked->pdata[i]);
    g_autoptr(GString) paths = g_string_new(NULL);
    return !search || list_untracked(files, skip, paths, intake->problems, err)
               ? g_steal_pointer(&paths)
               : NULL;
}

/* Of the `added` and the touched files, those that are past the limits. `names` keeps them. */
static GHashTable *find_excess(const RfsmFiles *files, const RfsmSurvey *survey,
                               const RfsmIntake *intake, const GPtrArray *added, RfsmResult *names,
                               RfsmError **err)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_ptr_array_extend(paths, (GPtrArray *)added, NULL, NULL);
    g_ptr_array_extend(paths, survey->touched, NULL, NULL);
    g_autoptr(GPtrArray) unsure = g_ptr_array_new_with_free_func(g_free);
    RfsmIntake trial = *intake;
    trial.problems = unsure;
    g_autoptr(GHashTable) excess = rfsm_intake_excess(&trial, files->folder, paths);
    if (!unsure->len)
        return g_steal_pointer(&excess);
    /* A touched file may be unchanged. git can tell without storing it. */
    if (!rfsm_files_git(files, RFSM_STRINGS("ls-files", "-z", "--modified"), NULL, names, err))
        return NULL;
    g_ptr_array_set_size(paths, (int)added->len);
    for (char *path = names->out->str; *path; path += strlen(path) + 1)
        g_ptr_array_add(paths, path);
    return rfsm_intake_excess(intake, files->folder, paths);
}

/* What git is to read, of the `found` and the touched files. */
static GString *choose_paths(const RfsmFiles *files, const RfsmSurvey *survey,
                             const RfsmIntake *intake, const GPtrArray *loose, const GString *found,
                             RfsmError **err)
{
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (char *path = found->str; *path; path += strlen(path) + 1) {
        g_ptr_array_add(wanted, path);
        g_hash_table_add(taken, path);
    }
    for (unsigned i = 0; intake->left_out && i < loose->len; i++)
        if (!g_hash_table_contains(taken, loose->pdata[i]))
            g_ptr_array_add(intake->left_out, g_strdup(loose->pdata[i]));

    g_auto(RfsmResult) names = {0};
    g_autoptr(GHashTable) excess = find_excess(files, survey, intake, wanted, &names, err);
    if (!excess)
        return NULL;
    g_ptr_array_extend(wanted, survey->touched, NULL, NULL);
    GString *paths = g_string_new(NULL);
    for (unsigned i = 0; i < wanted->len; i++)
        if (!g_hash_table_contains(excess, wanted->pdata[i]))
            rfsm_git_join(paths, wanted->pdata[i]);
    return paths;
}

char *rfsm_files_snapshot(const RfsmFiles *files, const RfsmSurvey *survey,
                          const RfsmIntake *intake, RfsmError **err)
{
    g_autoptr(GPtrArray) loose =
        rfsm_intake_list(files->folder, survey->untracked, files->users, err);
    g_autoptr(GPtrArray) stale = g_ptr_array_new();
    g_ptr_array_extend(stale, survey->missing, NULL, NULL);
    g_ptr_array_extend(stale, survey->disguised, NULL, NULL);
    g_autoptr(GString) found =
        loose && rfsm_files_enter(files, stale, err) ? list_new(files, survey, intake, err) : NULL;
    if (!found)
        return NULL;
    g_autoptr(GString) paths = choose_paths(files, survey, intake, loose, found, err);
    if (!paths)
        return NULL;
    /* Where the user has moved a submodule, that is one of their edits. */
    for (unsigned i = 0; files->users && i < survey->submodules->len; i++)
        rfsm_git_join(paths, ((const RfsmChange *)survey->submodules->pdata[i])->path);
    if (!rfsm_files_add(files, paths, intake->problems, err) ||
        (paths->len && !rfsm_files_settle(files, err)))
        return NULL;
    return rfsm_files_tree(files, err);
}

bool rfsm_files_init_users(RfsmFiles *files, RfsmStore *store, RfsmError **err)
{
    g_autofree char *name = g_uuid_string_random();
    *files = (RfsmFiles){store, store->project->root,
                         g_strdup_printf("%s/index-%s", store->path, name), .users = true};
    return rfsm_objects_check_project(store, err);
}

void rfsm_files_clear(RfsmFiles *files)
{
    if (files->index)
        rfsm_file_remove(files->index, NULL);
    g_clear_pointer(&files->index, g_free);
}
