#include "adapters/git/checkout.h"

#include <string.h>

#include "adapters/git/dotgit.h"
#include "adapters/git/lfs.h"
#include "adapters/git/objects.h"
#include "engine/base/file.h"
#include "engine/base/text.h"

enum { MAX_RECORD_BYTES = 16 << 20 };

/* The checkout itself, or a submodule in it, which has a store and an index of its own. */
typedef struct Level {
    const RfsmCheckout *checkout;
    char *prefix; /* "", or the submodule's path and a slash */
    char *folder;
    char *origin; /* a submodule's: the file that names the user's copy of it */
    RfsmStore *own_store;
    RfsmFiles files;
} Level;

static void level_clear(Level *level)
{
    g_free(level->prefix);
    g_free(level->folder);
    g_free(level->origin);
    g_free(level->files.index);
    rfsm_store_free(level->own_store);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Level, level_clear)

char *rfsm_checkout_path(const RfsmCheckout *checkout)
{
    return g_build_filename(checkout->home, "files", NULL);
}

static Level top_level(const RfsmCheckout *checkout)
{
    char *folder = rfsm_checkout_path(checkout);
    char *index = g_build_filename(checkout->home, "index", NULL);
    return (Level){checkout, g_strdup(""), folder, .files = {checkout->store, folder, index}};
}

/* A linked worktree seldom has its submodules, so the main one is tried next. Nothing is cloned:
 * that would reach whatever address the repository names, with the user's credentials. */
static bool find_submodule(const Level *parent, const char *path, Level *level, RfsmError **err)
{
    const RfsmProject *above = parent->files.store->project;
    if (!above->git)
        return true;
    g_autofree char *main_root = g_path_get_dirname(above->common_dir);
    const char *const roots[] = {above->root, main_root};
    for (size_t i = 0; i < G_N_ELEMENTS(roots); i++) {
        g_autofree char *folder = g_build_filename(roots[i], path, NULL);
        g_autofree char *mark = g_build_filename(folder, ".git", NULL);
        if (!g_file_test(mark, G_FILE_TEST_EXISTS))
            continue;
        g_autoptr(RfsmProject) project = rfsm_project_find(folder, err);
        level->files.store = level->own_store = project ? rfsm_store_open(project, err) : NULL;
        return level->own_store && rfsm_file_write(level->origin, project->root, -1, 0600, err);
    }
    return true;
}

/* Its store stays NULL unless the submodule has been populated. */
static bool open_submodule(const Level *parent, const char *path, Level *level, RfsmError **err)
{
    *level = (Level){parent->checkout, g_strconcat(parent->prefix, path, "/", NULL),
                     g_build_filename(parent->folder, path, NULL)};
    g_autofree char *key = rfsm_text_sha256(level->prefix, strlen(level->prefix));
    level->origin = g_strdup_printf("%s/origin-%.16s", level->checkout->home, key);
    level->files.folder = level->folder;
    level->files.index = g_strdup_printf("%s/index-%.16s", level->checkout->home, key);
    if (!g_file_test(level->origin, G_FILE_TEST_EXISTS))
        return true;
    g_autofree char *root = rfsm_file_read(level->origin, MAX_RECORD_BYTES, NULL, err);
    if (root && !g_file_test(root, G_FILE_TEST_EXISTS)) /* it has moved with the project */
        return find_submodule(parent, path, level, err);
    level->files.store = level->own_store = root ? rfsm_store_reopen(root, true, err) : NULL;
    return level->own_store != NULL;
}

/* Path to commit. Only a tree with a .gitmodules is searched, as that takes time. */
static GHashTable *list_submodules(RfsmStore *store, const char *tree, RfsmError **err)
{
    g_autoptr(git_tree) root = rfsm_objects_tree(store, tree, err);
    g_autoptr(GPtrArray) files = !root ? NULL
                                 : git_tree_entry_byname(root, ".gitmodules")
                                     ? rfsm_diff_changes(store, NULL, tree, err)
                                     : rfsm_diff_new();
    if (!files)
        return NULL;
    GHashTable *found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (unsigned i = 0; i < files->len; i++) {
        const RfsmChange *file = files->pdata[i];
        if (file->new_mode == RFSM_MODE_SUBMODULE)
            g_hash_table_insert(found, g_strdup(file->path), g_strdup(file->new_id));
    }
    return found;
}

static bool remove_path(const Level *level, const char *path, RfsmError **err)
{
    g_autofree char *full = g_build_filename(level->folder, path, NULL);
    return rfsm_file_remove(full, err);
}

static bool remove_paths(const Level *level, const GPtrArray *paths, RfsmError **err)
{
    for (unsigned i = 0; i < paths->len; i++)
        if (!remove_path(level, paths->pdata[i], err))
            return false;
    return true;
}

typedef struct Keeper {
    const Level *level;
    const RfsmReset *reset;
} Keeper;

static bool keep(const char *path, const struct stat *status, void *user)
{
    const Keeper *keeper = user;
    g_autofree char *full = g_strconcat(keeper->level->prefix, path, NULL);
    return keeper->reset->keep && keeper->reset->keep(full, status, keeper->reset->user);
}

/* Removes whatever is not as the index has it. Sets *intact if no tracked file was among that. */
static bool sweep(const Level *level, const RfsmReset *reset, GHashTable *submodules, bool *intact,
                  RfsmError **err)
{
    g_auto(RfsmSurvey) survey = {0};
    if (!rfsm_file_make_folder(level->folder, err) ||
        !rfsm_files_survey(&level->files, keep, &(Keeper){level, reset}, &survey, err) ||
        !remove_paths(level, survey.touched, err) || !remove_paths(level, survey.untracked, err))
        return false;
    *intact = !survey.touched->len && !survey.missing->len;
    for (unsigned i = 0; i < survey.submodules->len; i++) {
        const RfsmChange *submodule = survey.submodules->pdata[i];
        if (g_hash_table_contains(submodules, submodule->path))
            continue;
        *intact = false;
        if (!remove_path(level, submodule->path, err))
            return false;
    }
    return true;
}

static bool reset_files(const Level *level, const RfsmReset *reset, GHashTable *submodules,
                        RfsmError **err)
{
    /* git would leave behind the files of a submodule that the new tree drops. */
    bool intact = reset->untouched && reset->held;
    g_autoptr(GHashTable) before =
        intact ? list_submodules(level->files.store, reset->held, err) : NULL;
    if ((intact && !before) ||
        ((!intact || g_hash_table_size(before)) && !sweep(level, reset, submodules, &intact, err)))
        return false;
    if (intact && reset->held && strcmp(reset->held, reset->tree) == 0)
        return true;
    /* A merge looks only at the files that differ. It refuses to replace one that was kept. */
    const char *const *merge = RFSM_STRINGS("read-tree", "-m", "-u", reset->tree);
    const char *const *force = RFSM_STRINGS("read-tree", "--reset", "-u", reset->tree);
    return (intact && reset->held && rfsm_files_git(&level->files, merge, NULL, NULL, NULL)) ||
           rfsm_files_git(&level->files, force, NULL, NULL, err);
}

static bool reset_level(const Level *level, const RfsmReset *reset, GString *mounts,
                        RfsmError **err);

static bool reset_submodule(const Level *parent, const char *path, const char *commit,
                            const RfsmReset *outer, GString *mounts, RfsmError **err)
{
    g_auto(Level) level = {0};
    if (!open_submodule(parent, path, &level, err) ||
        (!level.own_store && !find_submodule(parent, path, &level, err)))
        return false;
    if (!level.own_store) {
        if (outer->absent)
            g_ptr_array_add(outer->absent, g_strconcat(parent->prefix, path, NULL));
        return rfsm_file_remove(level.folder, err) && rfsm_file_make_folder(level.folder, err);
    }
    g_autoptr(git_commit) wanted = rfsm_objects_commit(level.own_store, commit, NULL);
    if (!wanted)
        return rfsm_fail(err, RFSM_ERROR_GIT, "run `git submodule update --init --recursive`",
                         "the submodule %s%s has not got commit %.12s", parent->prefix, path,
                         commit);
    RfsmReset reset = *outer;
    reset.tree = reset.head = commit;
    bool unmoved = g_strcmp0(outer->held, outer->tree) == 0 &&
                   g_file_test(level.files.index, G_FILE_TEST_EXISTS);
    reset.held = unmoved ? commit : NULL;
    reset.hide = NULL;
    return reset_level(&level, &reset, mounts, err);
}

static bool reset_level(const Level *level, const RfsmReset *reset, GString *mounts,
                        RfsmError **err)
{
    g_autofree char *cache = g_path_get_dirname(level->checkout->home);
    const RfsmDotGit dotgit = {reset->head, cache, level->checkout->sandboxed, reset->hide};
    g_autoptr(GHashTable) submodules = list_submodules(level->files.store, reset->tree, err);
    const RfsmFiles *files = &level->files;
    if (!submodules ||
        (rfsm_lfs_is_redirected(files->store, reset->tree, files->folder) &&
         !rfsm_files_go_offline(files, err)) ||
        !reset_files(level, reset, submodules, err) ||
        !rfsm_dotgit_write(files, &dotgit, mounts, err) || !rfsm_files_settle(files, err))
        return false;
    GHashTableIter each;
    void *path = NULL, *commit = NULL;
    for (g_hash_table_iter_init(&each, submodules); g_hash_table_iter_next(&each, &path, &commit);)
        if (!reset_submodule(level, path, commit, reset, mounts, err))
            return false;
    return true;
}

bool rfsm_checkout_reset(const RfsmCheckout *checkout, const RfsmReset *reset, RfsmError **err)
{
    g_auto(Level) level = top_level(checkout);
    g_autoptr(GString) mounts = g_string_new(NULL);
    g_autofree char *record = g_build_filename(checkout->home, "mounts", NULL);
    return reset_level(&level, reset, mounts, err) && rfsm_file_remove(record, err) &&
           rfsm_file_write(record, mounts->str, (gssize)mounts->len, 0600, err);
}

GStrv rfsm_checkout_mounts(const RfsmCheckout *checkout, RfsmError **err)
{
    g_autofree char *record = g_build_filename(checkout->home, "mounts", NULL);
    return rfsm_git_read_list(record, MAX_RECORD_BYTES, err);
}

static bool add_extras(const Level *level, bool ignored, GStrvBuilder *extras, RfsmError **err)
{
    g_auto(RfsmSurvey) survey = {0};
    g_auto(RfsmResult) listed = {0};
    if (!rfsm_files_survey(&level->files, NULL, NULL, &survey, err))
        return false;
    if (!ignored && survey.untracked->len) {
        const char *const *args = RFSM_STRINGS("ls-files", "-z", "--others", "--exclude-standard",
                                               "--directory", "--no-empty-directory");
        if (!rfsm_files_git(&level->files, args, NULL, &listed, err))
            return false;
        g_ptr_array_set_size(survey.untracked, 0);
        g_auto(GStrv) paths = rfsm_git_split(listed.out->str, listed.out->len);
        for (char **path = paths; *path; path++)
            g_ptr_array_add(survey.untracked,
                            g_strndup(*path, strlen(*path) - g_str_has_suffix(*path, "/")));
    }
    for (unsigned i = 0; i < survey.untracked->len; i++) {
        g_autofree char *path = g_strconcat(level->prefix, survey.untracked->pdata[i], NULL);
        g_strv_builder_add(extras, path);
    }
    for (unsigned i = 0; i < survey.submodules->len; i++) {
        const RfsmChange *submodule = survey.submodules->pdata[i];
        g_auto(Level) inner = {0};
        if (!open_submodule(level, submodule->path, &inner, err) ||
            (inner.own_store && !add_extras(&inner, ignored, extras, err)))
            return false;
    }
    return true;
}

GStrv rfsm_checkout_extras(const RfsmCheckout *checkout, bool ignored, RfsmError **err)
{
    g_auto(Level) level = top_level(checkout);
    g_autoptr(GStrvBuilder) extras = g_strv_builder_new();
    return add_extras(&level, ignored, extras, err) ? g_strv_builder_end(extras) : NULL;
}

static char *snapshot_level(const Level *level, const RfsmIntake *intake, RfsmError **err);

static bool check_submodule(const Level *parent, const RfsmChange *submodule,
                            const RfsmIntake *intake, RfsmError **err)
{
    g_auto(Level) level = {0};
    if (!open_submodule(parent, submodule->path, &level, err))
        return false;
    g_autofree char *edited = NULL;
    if (level.own_store) {
        g_autofree char *tree = snapshot_level(&level, intake, err);
        g_autoptr(GPtrArray) changes =
            tree ? rfsm_diff_changes(level.own_store, submodule->new_id, tree, err) : NULL;
        if (!changes)
            return false;
        edited = changes->len ? g_strdup(((RfsmChange *)changes->pdata[0])->path) : NULL;
    } else {
        g_autoptr(GDir) folder = g_dir_open(level.folder, 0, NULL);
        edited = folder ? g_strdup(g_dir_read_name(folder)) : NULL;
    }
    if (edited) {
        g_autofree char *problem =
            g_strdup_printf("%s%s was changed, but it is inside the submodule %s%s, whose edits "
                            "cannot be delivered",
                            level.prefix, edited, parent->prefix, submodule->path);
        if (intake->problems)
            g_ptr_array_add(intake->problems, g_steal_pointer(&problem));
    }
    return true;
}

static char *snapshot_level(const Level *level, const RfsmIntake *intake, RfsmError **err)
{
    g_autoptr(GStrvBuilder) within = g_strv_builder_new();
    for (const char *const *path = intake->skip; path && *path; path++)
        if (g_str_has_prefix(*path, level->prefix))
            g_strv_builder_add(within, *path + strlen(level->prefix));
    g_auto(GStrv) skip = g_strv_builder_end(within);

    g_auto(RfsmSurvey) survey = {0};
    if (!rfsm_files_survey(&level->files, NULL, NULL, &survey, err))
        return NULL;
    for (unsigned i = 0; i < survey.submodules->len; i++)
        if (!check_submodule(level, survey.submodules->pdata[i], intake, err))
            return NULL;
    g_autoptr(GPtrArray) left_out = g_ptr_array_new_with_free_func(g_free);
    RfsmIntake own = *intake;
    own.skip = (const char *const *)skip;
    own.left_out = intake->left_out ? left_out : NULL;
    char *tree = rfsm_files_snapshot(&level->files, &survey, &own, err);
    for (unsigned i = 0; i < left_out->len; i++)
        g_ptr_array_add(intake->left_out, g_strconcat(level->prefix, left_out->pdata[i], NULL));
    return tree;
}

char *rfsm_checkout_snapshot(const RfsmCheckout *checkout, const RfsmIntake *intake,
                             RfsmError **err)
{
    g_auto(Level) level = top_level(checkout);
    /* git would start from an empty index, and every ignored, tracked file would seem deleted. */
    if (!g_file_test(level.files.index, G_FILE_TEST_EXISTS))
        return RFSM_NULL(
            rfsm_fail(err, RFSM_ERROR_NOT_FOUND, NULL, "%s is gone", level.files.index));
    return snapshot_level(&level, intake, err);
}
