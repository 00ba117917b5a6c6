#include "adapters/git/store.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "adapters/git/git.h"
#include "adapters/git/objects.h"
#include "adapters/git/walk.h"
#include "engine/base/file.h"
#include "engine/base/text.h"

enum { MAX_ORIGIN_BYTES = 1 << 20 };

static const struct {
    const char *path, *text;
} skeleton[] = {
    {"config", "[core]\n\trepositoryformatversion = 0\n\tbare = true\n\tautocrlf = false\n"},
    /* A folder with no git is stored byte for byte, and no attribute hides a file from a patch. */
    {"info/attributes", "* -text -filter -ident !working-tree-encoding !diff\n"},
    {"refs/.keep", ""},
    {"objects/info/.keep", ""},
    {"HEAD", "ref: refs/heads/none\n"},
};

static void *start_libgit2(void *unused)
{
    git_libgit2_init();
    for (int level = GIT_CONFIG_LEVEL_SYSTEM; level <= GIT_CONFIG_LEVEL_GLOBAL; level++)
        git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, level, "");
    /* A tree may name a blob that a partial clone has not fetched. */
    git_libgit2_opts(GIT_OPT_ENABLE_STRICT_OBJECT_CREATION, 0);
    return unused;
}

static char *locate(const char *root, bool git)
{
    g_autofree char *digest = rfsm_text_sha256(root, strlen(root));
    return g_strdup_printf("%s/stores/%.16s%s", rfsm_state_folder(), digest, git ? "" : "-plain");
}

/* `origin` is what git said about the project, kept so that readers need not ask again. */
static RfsmStore *load(const char *path, const cJSON *origin, RfsmError **err)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, start_libgit2, NULL);
    RfsmPool *pool = rfsm_pool_new();
    g_autoptr(RfsmStore) store = RFSM_NEW(pool, RfsmStore, pool);
    origin = rfsm_pool_json(pool, rfsm_json_copy(origin));
    store->path = rfsm_pool_text(pool, g_strdup(path));
    store->objects = rfsm_pool_printf(pool, "%s/objects", path);
    store->config = rfsm_json_get(origin, "config");
    store->hooks = rfsm_json_text(origin, "hooks");
    const char *git_dir = rfsm_json_text(origin, "git_dir");
    store->project =
        RFSM_NEW(pool, RfsmProject, rfsm_json_text(origin, "root"), "", .git = git_dir != NULL,
                 .git_dir = git_dir, .common_dir = rfsm_json_text(origin, "common_dir"),
                 .objects = rfsm_json_text(origin, "objects"));
    const char *what = "open the object store";
    if (!rfsm_objects_check(git_repository_open_bare(&store->repository, path), what, err) ||
        !rfsm_objects_check(git_repository_odb(&store->odb, store->repository), what, err))
        return NULL;
    return g_steal_pointer(&store);
}

static cJSON *describe(const RfsmProject *project, RfsmError **err)
{
    g_autoptr(cJSON) origin = cJSON_CreateObject();
    rfsm_json_put_text(origin, "root", project->root);
    rfsm_json_put_text(origin, "git_dir", project->git_dir);
    rfsm_json_put_text(origin, "common_dir", project->common_dir);
    rfsm_json_put_text(origin, "objects", project->objects);
    cJSON *kept = rfsm_json_put(origin, "config", cJSON_CreateObject());
    if (!project->git)
        return g_steal_pointer(&origin);

    g_autoptr(GHashTable) config = rfsm_git_config(
        project->root, "^(filter\\..*\\.(clean|smudge|process)|core\\.(autocrlf|eol|hookspath))$",
        err);
    if (!config)
        return NULL;
    const char *hooks = g_hash_table_lookup(config, "core.hookspath");
    if (hooks)
        rfsm_json_put_text(origin, "hooks", hooks);
    g_hash_table_remove(config, "core.hookspath");
    GHashTableIter each;
    void *key = NULL, *value = NULL;
    for (g_hash_table_iter_init(&each, config); g_hash_table_iter_next(&each, &key, &value);)
        rfsm_json_put_text(kept, key, value);
    return g_steal_pointer(&origin);
}

/* The alternate goes through a link, since that file cannot spell every path. */
static bool borrow(const char *path, const char *objects, RfsmError **err)
{
    g_autofree char *link = g_build_filename(path, "borrowed", NULL);
    g_autofree char *alternates = g_build_filename(path, "objects/info/alternates", NULL);
    g_autofree char *target = g_file_read_link(link, NULL);
    if (g_strcmp0(target, objects) != 0) {
        if (!rfsm_file_remove(link, err))
            return false;
        if (symlink(objects, link) != 0)
            return rfsm_fail_errno(err, "cannot make %s", link);
    }
    return rfsm_file_write(alternates, "../borrowed\n", -1, 0600, err);
}

static bool make(const char *path, const RfsmProject *project, const char *origin, RfsmError **err)
{
    g_autofree char *origin_path = g_build_filename(path, "origin.json", NULL);
    g_autofree char *known = rfsm_file_read(origin_path, MAX_ORIGIN_BYTES, NULL, NULL);
    if (g_strcmp0(known, origin) == 0)
        return true;

    g_autofree char *lock_path = g_build_filename(path, "lock", NULL);
    /* libgit2 never looks for packs in a folder that was not there when it opened the store. */
    g_autofree char *packs = g_build_filename(path, "objects/pack", NULL);
    if (!rfsm_file_make_folder(packs, err))
        return false;
    g_autoptr(RfsmLock) lock = rfsm_lock_take(lock_path, true, err);
    if (!lock)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(skeleton); i++) {
        g_autofree char *file = g_build_filename(path, skeleton[i].path, NULL);
        if (!rfsm_file_write(file, skeleton[i].text, -1, 0600, err))
            return false;
    }
    return (!project->git || borrow(path, project->objects, err)) &&
           rfsm_file_write(origin_path, origin, -1, 0600, err);
}

RfsmStore *rfsm_store_open(const RfsmProject *project, RfsmError **err)
{
    g_autoptr(cJSON) origin = describe(project, err);
    if (!origin)
        return NULL;
    g_autofree char *path = locate(project->root, project->git);
    g_autofree char *text = rfsm_json_canonical(origin);
    return make(path, project, text, err) ? load(path, origin, err) : NULL;
}

RfsmStore *rfsm_store_reopen(const char *root, bool git, RfsmError **err)
{
    g_autofree char *path = locate(root, git);
    g_autofree char *origin_path = g_build_filename(path, "origin.json", NULL);
    g_autoptr(cJSON) origin = rfsm_json_read(origin_path, MAX_ORIGIN_BYTES, err);
    if (!origin) {
        rfsm_error_prefix(err, "the files of runs in %s are not here: ", root);
        return RFSM_NULL(
            rfsm_error_hint(err, "use the machine and the state folder where the run took place"));
    }
    /* A linked worktree stays where it is when its repository moves. */
    if (!git || g_file_test(rfsm_json_text_or(origin, "git_dir", ""), G_FILE_TEST_EXISTS))
        return load(path, origin, err);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const RfsmProject *project = rfsm_project_find(pool, root, NULL);
    bool there = project && project->git && g_str_equal(project->root, root);
    return there ? rfsm_store_open(project, err) : load(path, origin, err);
}

typedef struct Heir {
    const char *from, *to;
    RfsmError *failure;
} Heir;

/* Objects never change, so a link will do, and one that is there already is the same. */
static bool link_object(const char *path, const struct stat *status, void *user)
{
    Heir *heir = user;
    if (!(g_str_has_prefix(path, "objects") || g_str_has_prefix(path, "lfs")) ||
        g_str_equal(path, "objects/info") || strstr(path, "tmp"))
        return false;
    g_autofree char *source = g_build_filename(heir->from, path, NULL);
    g_autofree char *target = g_build_filename(heir->to, path, NULL);
    return (S_ISDIR(status->st_mode) ? mkdir(target, 0700) : link(source, target)) == 0 ||
           errno == EEXIST || rfsm_fail_errno(&heir->failure, "cannot make %s", target);
}

bool rfsm_store_share(const char *from, const char *to, RfsmError **err)
{
    g_autofree char *other = locate(from, true);
    g_autofree char *own = locate(to, true);
    if (g_str_equal(from, to) || !g_file_test(other, G_FILE_TEST_IS_DIR) ||
        !g_file_test(own, G_FILE_TEST_IS_DIR))
        return true;
    Heir heir = {other, own};
    rfsm_walk(other, false, link_object, &heir, &heir.failure);
    return !heir.failure || rfsm_error_pass(err, &heir.failure);
}

RfsmTexts rfsm_store_roots(RfsmPool *pool)
{
    const char *folder = rfsm_pool_printf(pool, "%s/stores", rfsm_state_folder());
    RfsmTexts roots = NULL;
    RFSM_EACH (name, rfsm_file_list(pool, folder)) {
        g_autofree char *path = g_build_filename(folder, name, "origin.json", NULL);
        const cJSON *origin = rfsm_pool_json(pool, rfsm_json_read(path, MAX_ORIGIN_BYTES, NULL));
        if (rfsm_json_text(origin, "git_dir"))
            RFSM_APPEND(pool, roots, rfsm_json_text_or(origin, "root", ""));
    }
    return roots;
}

char *rfsm_store_file(const RfsmStore *store, const char *name)
{
    return g_build_filename(store->path, name, NULL);
}

const RfsmProject *rfsm_store_project(const RfsmStore *store)
{
    return store->project;
}

void rfsm_store_free(RfsmStore *store)
{
    if (!store)
        return;
    git_odb_free(store->odb);
    git_repository_free(store->repository);
    rfsm_pool_free(store->pool);
}
