#include "adapters/git/checkout.h"

#include <string.h>

#include "adapters/git/dotgit.h"
#include "adapters/git/lfs.h"
#include "adapters/git/objects.h"
#include "adapters/git/times.h"
#include "engine/base/file.h"
#include "engine/base/glob.h"
#include "engine/base/text.h"

enum { MAX_RECORD_BYTES = 16 << 20 };

/* The checkout itself, or a submodule in it, which has a store and an index of its own. */
typedef struct Level {
    const RfsmCheckout *checkout;
    const char *prefix; /* "", or the submodule's path and a slash */
    const char *origin; /* a submodule's: the file that names the user's copy of it */
    RfsmFiles files;
} Level;

char *rfsm_checkout_path(const RfsmCheckout *checkout)
{
    return g_build_filename(checkout->home, "files", NULL);
}

bool rfsm_checkout_copy_indexes(RfsmPool *pool, RfsmCheckout *checkout, RfsmError **err)
{
    const char *unique = rfsm_pool_text(pool, g_uuid_string_random());
    checkout->indexes = rfsm_file_scratch(
        pool, rfsm_store_file(checkout->store, rfsm_pool_printf(pool, "index-%s", unique)));
    RFSM_EACH (name, rfsm_file_list(pool, checkout->home)) {
        if (!g_str_has_prefix(name, "index") || g_str_has_suffix(name, ".lock"))
            continue;
        size_t length = 0;
        g_autofree char *bytes = rfsm_file_read(
            rfsm_pool_printf(pool, "%s/%s", checkout->home, name), G_MAXINT, &length, err);
        if (!bytes || !rfsm_file_write(rfsm_pool_printf(pool, "%s/%s", checkout->indexes, name),
                                       bytes, (gssize)length, 0600, err))
            return false;
    }
    return true;
}

static Level top_level(RfsmPool *pool, const RfsmCheckout *checkout)
{
    const char *folder = rfsm_pool_text(pool, rfsm_checkout_path(checkout));
    const char *index =
        rfsm_pool_printf(pool, "%s/index", rfsm_or(checkout->indexes, checkout->home));
    return (Level){checkout, "",
                   .files = {pool, checkout->store, folder, index, .busy = checkout->busy}};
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
        const RfsmProject *project = rfsm_project_find(level->files.pool, folder, err);
        if (!project)
            return false;
        level->files.store =
            RFSM_KEEP(level->files.pool, rfsm_store_open(project, err), rfsm_store_free);
        return level->files.store && rfsm_file_write(level->origin, project->root, -1, 0600, err);
    }
    return true;
}

/* Its store stays NULL unless the submodule has been populated. */
static bool open_submodule(RfsmPool *pool, const Level *parent, const char *path, Level *level,
                           RfsmError **err)
{
    const char *home = parent->checkout->home;
    const char *prefix = rfsm_pool_printf(pool, "%s%s/", parent->prefix, path);
    g_autofree char *key = rfsm_text_sha256(prefix, strlen(prefix));
    *level = (Level){parent->checkout,
                     prefix,
                     rfsm_pool_printf(pool, "%s/origin-%.16s", home, key),
                     {pool, .folder = rfsm_pool_printf(pool, "%s/%s", parent->files.folder, path),
                      .index = rfsm_pool_printf(pool, "%s/index-%.16s",
                                                rfsm_or(parent->checkout->indexes, home), key),
                      .busy = parent->files.busy}};
    if (!g_file_test(level->origin, G_FILE_TEST_EXISTS))
        return true;
    g_autofree char *root = rfsm_file_read(level->origin, MAX_RECORD_BYTES, NULL, err);
    if (root && !g_file_test(root, G_FILE_TEST_EXISTS)) /* it has moved with the project */
        return find_submodule(parent, path, level, err);
    if (root)
        level->files.store = RFSM_KEEP(pool, rfsm_store_reopen(root, true, err), rfsm_store_free);
    return level->files.store != NULL;
}

/* Only a tree with a .gitmodules is searched, as that takes time. */
static RfsmSubmodules list_submodules(const RfsmFiles *files, const char *tree, RfsmError **err)
{
    RfsmPool *pool = files->pool;
    RfsmSubmodules found = RFSM_EMPTY;
    g_autoptr(git_tree) root = rfsm_objects_tree(files->store, tree, err);
    if (!root || !git_tree_entry_byname(root, ".gitmodules"))
        return root ? found : NULL;
    RfsmDiff all = rfsm_diff_changes(pool, files->store, NULL, tree, err);
    RFSM_EACH (file, all)
        if (file->new_mode == RFSM_MODE_SUBMODULE)
            RFSM_APPEND(pool, found, RFSM_NEW(pool, RfsmSubmodule, file->path, file->new_id));
    return all ? found : NULL;
}

static bool remove_paths(const Level *level, RfsmTexts paths, RfsmError **err)
{
    RFSM_EACH (path, paths) {
        g_autofree char *full = g_build_filename(level->files.folder, path, NULL);
        if (!rfsm_file_remove(full, err))
            return false;
    }
    return true;
}

typedef struct Sweep {
    const Level *level;
    const RfsmReset *reset;
} Sweep;

static bool is_kept(const char *path, const struct stat *status, void *user)
{
    const Sweep *sweep = user;
    g_autofree char *full = g_strconcat(sweep->level->prefix, path, NULL);
    return sweep->reset->keep && sweep->reset->keep(full, status, sweep->reset->user);
}

/* Removes whatever is not as the index has it. Sets *intact if no tracked file was among that. */
static bool sweep(const Level *level, const RfsmReset *reset, RfsmSubmodules wanted, bool *intact,
                  RfsmError **err)
{
    if (!rfsm_file_make_folder(level->files.folder, err))
        return false;
    const RfsmSurvey *survey =
        rfsm_files_survey(&level->files, is_kept, &(Sweep){level, reset}, err);
    if (!survey)
        return false;
    chmod(level->files.folder, RFSM_FOLDER_MODE);
    RFSM_EACH (path, survey->odd)
        chmod(rfsm_pool_printf(level->files.pool, "%s/%s", level->files.folder, path),
              RFSM_FOLDER_MODE);
    RfsmTexts tracked = survey->touched;
    RFSM_EACH (submodule, survey->submodules)
        if (!RFSM_LOOKUP(wanted, submodule->key))
            RFSM_APPEND(level->files.pool, tracked, submodule->key);
    *intact = !tracked && !survey->stale;
    return remove_paths(level, tracked, err) && remove_paths(level, survey->untracked, err);
}

static bool reset_files(const Level *level, const RfsmReset *reset, RfsmSubmodules submodules,
                        RfsmError **err)
{
    /* git would leave behind the files of a submodule that the new tree drops. */
    bool intact = reset->untouched && reset->held;
    RfsmSubmodules before = intact ? list_submodules(&level->files, reset->held, err) : NULL;
    if ((intact && !before) ||
        ((!intact || *before) && !sweep(level, reset, submodules, &intact, err)))
        return false;
    if (intact && reset->held && strcmp(reset->held, reset->tree) == 0)
        return true;
    /* A merge looks only at the files that differ. It refuses to replace one that was kept. */
    RfsmTexts merge = RFSM_STRINGS("read-tree", "-m", "-u", reset->tree);
    RfsmTexts force = RFSM_STRINGS("read-tree", "--reset", "-u", reset->tree);
    return (intact && reset->held && rfsm_files_git(&level->files, merge, NULL, NULL)) ||
           rfsm_files_git(&level->files, force, NULL, err);
}

static bool reset_level(const Level *level, const RfsmReset *reset, GString *mounts,
                        RfsmError **err);

static bool reset_submodule(const Level *parent, const char *path, const char *commit,
                            const RfsmReset *outer, GString *mounts, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    Level level;
    if (!open_submodule(pool, parent, path, &level, err) ||
        (!level.files.store && !find_submodule(parent, path, &level, err)))
        return false;
    if (!level.files.store) {
        if (outer->absent)
            g_ptr_array_add(outer->absent, g_strconcat(parent->prefix, path, NULL));
        return rfsm_file_remove(level.files.folder, err) &&
               rfsm_file_make_folder(level.files.folder, err);
    }
    g_autoptr(git_commit) wanted = rfsm_objects_commit(level.files.store, commit, NULL);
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
    reset.base = NULL;
    return reset_level(&level, &reset, mounts, err);
}

static bool reset_level(const Level *level, const RfsmReset *reset, GString *mounts,
                        RfsmError **err)
{
    const RfsmFiles *files = &level->files;
    RfsmSubmodules submodules = list_submodules(files, reset->tree, err);
    if (!submodules ||
        (rfsm_lfs_is_redirected(files->store, reset->tree, files->folder) &&
         !rfsm_files_go_offline(files, err)) ||
        !reset_files(level, reset, submodules, err) || !rfsm_times_set(files, reset, err) ||
        !rfsm_dotgit_write(files, level->checkout, reset, mounts, err) ||
        !rfsm_files_settle(files, err))
        return false;
    RFSM_EACH (submodule, submodules)
        if (!reset_submodule(level, submodule->key, submodule->commit, reset, mounts, err))
            return false;
    return true;
}

/* All outside the tree that says how git converts files. */
static const char *conversions(RfsmPool *pool, const RfsmStore *store)
{
    const char *all = rfsm_pool_text(pool, rfsm_json_digest(store->config));
    RfsmTexts files =
        RFSM_STRINGS(rfsm_pool_printf(pool, "%s/git/attributes", g_get_user_config_dir()),
                     store->project->git
                         ? rfsm_pool_printf(pool, "%s/info/attributes", store->project->common_dir)
                         : NULL);
    RFSM_EACH (path, files) {
        g_autofree char *text = rfsm_file_read(path, MAX_RECORD_BYTES, NULL, NULL);
        all = rfsm_pool_printf(pool, "%s\n%s", all, rfsm_or(text, ""));
    }
    return all;
}

bool rfsm_checkout_reset(const RfsmCheckout *checkout, const RfsmReset *reset, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const Level level = top_level(pool, checkout);
    g_autoptr(GString) mounts = g_string_new(NULL);
    g_autofree char *record = g_build_filename(checkout->home, "mounts", NULL);
    g_autofree char *settings = g_build_filename(checkout->home, "conversions", NULL);
    return (g_file_test(settings, G_FILE_TEST_EXISTS) ||
            rfsm_file_write(settings, conversions(pool, checkout->store), -1, 0600, err)) &&
           reset_level(&level, reset, mounts, err) && rfsm_file_remove(record, err) &&
           rfsm_file_write(record, mounts->str, (gssize)mounts->len, 0600, err);
}

bool rfsm_checkout_is_reusable(const RfsmCheckout *checkout, const char *from, const char *to)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const Level level = top_level(pool, checkout);
    g_autofree char *settings = g_build_filename(checkout->home, "conversions", NULL);
    g_autofree char *known = rfsm_file_read(settings, G_MAXINT, NULL, NULL);
    RfsmDiff changes = rfsm_diff_changes(pool, checkout->store, from, to, NULL);
    RFSM_EACH (change, changes)
        if (change->old_mode == RFSM_MODE_SUBMODULE ||
            rfsm_glob_match_list(RFSM_STRINGS(".gitattributes", ".gitmodules"), change->path))
            return false;
    return changes && !rfsm_files_are_offline(&level.files) &&
           rfsm_same(known, conversions(pool, checkout->store));
}

GStrv rfsm_checkout_mounts(const RfsmCheckout *checkout, RfsmError **err)
{
    g_autofree char *record = g_build_filename(checkout->home, "mounts", NULL);
    return rfsm_git_read_list(record, MAX_RECORD_BYTES, err);
}

static bool add_extras(const Level *level, bool ignored, GStrvBuilder *extras, GPtrArray *touched,
                       RfsmError **err)
{
    const RfsmSurvey *survey = rfsm_files_survey(&level->files, NULL, NULL, err);
    if (!survey)
        return false;
    RFSM_EACH (path, touched ? survey->touched : NULL)
        g_ptr_array_add(touched, g_strconcat(level->prefix, path, NULL));
    RfsmTexts paths = survey->untracked;
    RfsmTexts args = RFSM_STRINGS("ls-files", "-z", "--others", "--exclude-standard", "--directory",
                                  "--no-empty-directory");
    if (paths && !ignored && !(paths = rfsm_files_list(&level->files, args, NULL, err)))
        return false;
    RFSM_EACH (path, paths) {
        int length = (int)strlen(path) - g_str_has_suffix(path, "/");
        g_autofree char *full = g_strdup_printf("%s%.*s", level->prefix, length, path);
        g_strv_builder_add(extras, full);
    }
    RFSM_EACH (submodule, survey->submodules) {
        g_autoptr(RfsmPool) pool = rfsm_pool_new();
        Level inner;
        if (!open_submodule(pool, level, submodule->key, &inner, err) ||
            (inner.files.store && !add_extras(&inner, ignored, extras, touched, err)))
            return false;
    }
    return true;
}

GStrv rfsm_checkout_extras(const RfsmCheckout *checkout, bool ignored, GPtrArray *touched,
                           RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const Level level = top_level(pool, checkout);
    g_autoptr(GStrvBuilder) extras = g_strv_builder_new();
    return add_extras(&level, ignored, extras, touched, err) ? g_strv_builder_end(extras) : NULL;
}

static char *snapshot_level(const Level *level, const RfsmIntake *intake, RfsmError **err);

static bool check_submodule(const Level *parent, const RfsmSubmodule *submodule,
                            const RfsmIntake *intake, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    Level level;
    if (!open_submodule(pool, parent, submodule->key, &level, err))
        return false;
    g_autofree char *edited = NULL;
    if (level.files.store) {
        g_autofree char *tree = snapshot_level(&level, intake, err);
        RfsmDiff changes =
            tree ? rfsm_diff_changes(pool, level.files.store, submodule->commit, tree, err) : NULL;
        if (!changes)
            return false;
        edited = *changes ? g_strdup(changes[0]->path) : NULL;
    } else {
        g_autoptr(GDir) folder = g_dir_open(level.files.folder, 0, NULL);
        edited = folder ? g_strdup(g_dir_read_name(folder)) : NULL;
    }
    if (edited)
        rfsm_intake_report(intake->problems,
                           "%s%s was changed, but it is inside the submodule %s%s, whose edits "
                           "cannot be delivered",
                           level.prefix, edited, parent->prefix, submodule->key);
    return true;
}

static char *snapshot_level(const Level *level, const RfsmIntake *intake, RfsmError **err)
{
    const RfsmSurvey *survey = rfsm_files_survey(&level->files, NULL, NULL, err);
    if (!survey)
        return NULL;
    RFSM_EACH (submodule, survey->submodules)
        if (!check_submodule(level, submodule, intake, err))
            return NULL;
    g_autoptr(GPtrArray) left_out = g_ptr_array_new_with_free_func(g_free);
    RfsmIntake own = *intake;
    own.left_out = intake->left_out ? left_out : NULL;
    own.skip = NULL;
    RFSM_EACH (path, intake->skip)
        if (g_str_has_prefix(path, level->prefix))
            RFSM_APPEND(level->files.pool, own.skip, path + strlen(level->prefix));
    char *tree = rfsm_files_snapshot(&level->files, survey, &own, err);
    for (unsigned i = 0; i < left_out->len; i++)
        g_ptr_array_add(intake->left_out, g_strconcat(level->prefix, left_out->pdata[i], NULL));
    return tree;
}

char *rfsm_checkout_snapshot(const RfsmCheckout *checkout, const RfsmIntake *intake,
                             RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const Level level = top_level(pool, checkout);
    /* git would start from an empty index, and every ignored, tracked file would seem deleted. */
    if (!g_file_test(level.files.index, G_FILE_TEST_EXISTS))
        return RFSM_NULL(
            rfsm_fail(err, RFSM_ERROR_NOT_FOUND, NULL, "%s is gone", level.files.index));
    return snapshot_level(&level, intake, err);
}
