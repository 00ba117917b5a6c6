#include "adapters/git/lfs.h"

#include <string.h>
#include <sys/stat.h>

#include "adapters/git/git.h"
#include "adapters/git/objects.h"
#include "engine/base/file.h"

enum { DIGEST_LENGTH = 64, MAX_CONFIG_BYTES = 64 << 10 };

/* Where git-lfs keeps the file that `bytes` points to, or NULL if it is no pointer. */
static char *locate(const char *storage, const char *bytes, size_t length)
{
    static const char mark[] = "\noid sha256:";
    if (length > RFSM_LFS_MAX_POINTER_BYTES || !g_str_has_prefix(bytes, "version https://git-lfs."))
        return NULL;
    const char *line = strstr(bytes, mark);
    const char *digest = line ? line + strlen(mark) : "";
    if (strspn(digest, "0123456789abcdef") != DIGEST_LENGTH)
        return NULL;
    return g_strdup_printf("%s/objects/%.2s/%.2s/%.64s", storage, digest, digest + 2, digest);
}

bool rfsm_lfs_is_pointer(const char *bytes, size_t length)
{
    g_autofree char *path = locate("", bytes, length);
    return path != NULL;
}

char *rfsm_lfs_find(RfsmStore *store, const char *bytes, size_t length)
{
    g_autofree char *own = g_build_filename(store->path, "lfs", NULL);
    for (RfsmTexts storage = RFSM_STRINGS(own, store->users_lfs); *storage; storage++) {
        g_autofree char *path = locate(*storage, bytes, length);
        if (path && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
}

/* NULL unless it is a plain file of text. */
static char *read_config(const char *folder, bool *exists)
{
    g_autofree char *path = g_build_filename(folder, ".lfsconfig", NULL);
    struct stat status;
    *exists = lstat(path, &status) == 0;
    return *exists && S_ISREG(status.st_mode) ? rfsm_file_read_text(path, MAX_CONFIG_BYTES, NULL)
                                              : NULL;
}

bool rfsm_lfs_is_redirected(RfsmStore *store, const char *tree, const char *folder)
{
    bool exists = false;
    g_autofree char *own = read_config(store->project->root, &exists);
    g_autofree char *lying = read_config(folder, &exists);
    if (exists && (!own || g_strcmp0(lying, own) != 0))
        return true;
    g_autoptr(git_tree) root = rfsm_objects_tree(store, tree, NULL);
    const git_tree_entry *entry = root ? git_tree_entry_byname(root, ".lfsconfig") : NULL;
    if (!entry)
        return !root;
    size_t length = 0;
    g_autofree char *bytes =
        rfsm_store_read(store, tree, ".lfsconfig", MAX_CONFIG_BYTES, &length, NULL);
    g_autofree char *coming = bytes ? rfsm_file_decode(bytes, length, "", NULL) : NULL;
    return !own || g_strcmp0(coming, own) != 0;
}

static char *users_storage(const RfsmStore *store, RfsmError **err)
{
    g_autoptr(GHashTable) config = rfsm_git_config(store->project->root, "^lfs\\.storage$", err);
    if (!config)
        return NULL;
    const char *setting = g_hash_table_lookup(config, "lfs.storage");
    return g_canonicalize_filename(setting && *setting ? setting : "lfs",
                                   store->project->common_dir);
}

bool rfsm_lfs_include_users(RfsmStore *store, RfsmError **err)
{
    if (!store->users_lfs)
        store->users_lfs = rfsm_pool_text(store->pool, users_storage(store, err));
    return store->users_lfs != NULL;
}

static bool hand_over(RfsmStore *store, const char *id, const char *storage, RfsmError **err)
{
    g_autoptr(RfsmError) cause = NULL;
    size_t length = 0;
    g_autofree char *bytes =
        rfsm_store_blob(store, id, RFSM_LFS_MAX_POINTER_BYTES, &length, &cause);
    if (!bytes)
        return cause->code == RFSM_ERROR_LIMIT || rfsm_error_pass(err, &cause);
    g_autofree char *source = rfsm_lfs_find(store, bytes, length);
    g_autofree char *target = locate(storage, bytes, length);
    if (!source || g_file_test(target, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(GError) failure = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(source, false, &failure);
    if (!file)
        return rfsm_fail(err, RFSM_ERROR_IO, NULL, "%s", failure->message);
    return rfsm_file_write(target, g_mapped_file_get_contents(file),
                           (gssize)g_mapped_file_get_length(file), 0644, err);
}

bool rfsm_lfs_hand_over(RfsmStore *store, const char *from, const char *to, const char *storage,
                        RfsmError **err)
{
    g_autofree char *own = g_build_filename(store->path, "lfs/objects", NULL);
    if (!g_file_test(own, G_FILE_TEST_IS_DIR))
        return true;
    g_autofree char *folder = storage ? g_strdup(storage) : users_storage(store, err);
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmDiff changes = folder ? rfsm_diff_changes(pool, store, from, to, err) : NULL;
    RFSM_EACH (change, changes)
        if (rfsm_mode_is_file(change->new_mode) && !hand_over(store, change->new_id, folder, err))
            return false;
    return changes != NULL;
}
