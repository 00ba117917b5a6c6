#include "adapters/git/walk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

enum { MAX_THREADS = 8, FOLDERS_FOR_A_THREAD = 16 };

/* Nearly all the time goes to one stat for each file, so folders are read side by side. */
typedef struct Walk {
    const char *root;
    bool unlock;
    RfsmVisit visit;
    void *user;
    GMutex mutex; /* over the rest, and over `visit` */
    GCond changed;
    GQueue waiting; /* folders, each "" or ending in a slash */
    unsigned reading;
    GPtrArray *helpers;
    RfsmError *failure;
} Walk;

typedef struct Entry {
    const char *path;
    struct stat status;
} Entry;

static bool read_folder(const Walk *walk, const char *prefix, GArray *entries, GStringChunk *paths,
                        RfsmError **err)
{
    g_autofree char *full = g_build_filename(walk->root, prefix, NULL);
    struct stat own;
    if (walk->unlock && stat(full, &own) == 0 && (own.st_mode & S_IRWXU) != S_IRWXU)
        chmod(full, (own.st_mode & ACCESSPERMS) | S_IRWXU);
    g_autoptr(DIR) folder = opendir(full);
    if (!folder)
        return rfsm_fail_errno(err, "cannot read %s", full);
    g_autoptr(GString) path = g_string_new(prefix);
    size_t length = path->len;
    for (;;) {
        errno = 0;
        const struct dirent *name = readdir(folder);
        if (!name)
            return errno == 0 || rfsm_fail_errno(err, "cannot read %s", full);
        if (strcmp(name->d_name, ".") == 0 || strcmp(name->d_name, "..") == 0)
            continue;
        Entry entry;
        if (fstatat(dirfd(folder), name->d_name, &entry.status, AT_SYMLINK_NOFOLLOW) == 0) {
            g_string_append(g_string_truncate(path, length), name->d_name);
            entry.path = g_string_chunk_insert_len(paths, path->str, (gssize)path->len);
            g_array_append_val(entries, entry);
        } else if (errno != ENOENT) {
            return rfsm_fail_errno(err, "cannot read %s in %s", name->d_name, full);
        }
    }
}

static void *work(void *data);

/* The mutex is held. */
static void visit_entries(Walk *walk, const GArray *entries)
{
    for (unsigned i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        if (walk->visit(entry->path, &entry->status, walk->user) && S_ISDIR(entry->status.st_mode))
            g_queue_push_tail(&walk->waiting, g_strconcat(entry->path, "/", NULL));
    }
    unsigned threads = walk->helpers->len + 1;
    if (walk->waiting.length > threads * FOLDERS_FOR_A_THREAD &&
        threads < MIN(g_get_num_processors(), MAX_THREADS))
        g_ptr_array_add(walk->helpers, g_thread_new("walk", work, walk));
}

static void *work(void *data)
{
    Walk *walk = data;
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(Entry));
    g_autoptr(GStringChunk) paths = g_string_chunk_new(1 << 14);
    g_mutex_lock(&walk->mutex);
    while (!walk->failure && (walk->waiting.length || walk->reading)) {
        g_autofree char *prefix = g_queue_pop_head(&walk->waiting);
        if (!prefix) {
            g_cond_wait(&walk->changed, &walk->mutex);
            continue;
        }
        walk->reading++;
        g_mutex_unlock(&walk->mutex);
        g_autoptr(RfsmError) cause = NULL;
        g_string_chunk_clear(paths);
        bool ok = read_folder(walk, prefix, g_array_set_size(entries, 0), paths, &cause);
        g_mutex_lock(&walk->mutex);
        walk->reading--;
        if (ok && !walk->failure)
            visit_entries(walk, entries);
        else if (!walk->failure)
            walk->failure = g_steal_pointer(&cause);
        g_cond_broadcast(&walk->changed);
    }
    g_mutex_unlock(&walk->mutex);
    return NULL;
}

bool rfsm_walk(const char *folder, bool unlock, RfsmVisit visit, void *user, RfsmError **err)
{
    g_autoptr(GPtrArray) helpers = g_ptr_array_new();
    Walk walk = {folder, unlock, visit, user, .helpers = helpers};
    g_mutex_init(&walk.mutex);
    g_cond_init(&walk.changed);
    g_queue_push_tail(&walk.waiting, g_strdup(""));
    work(&walk);
    for (unsigned i = 0; i < helpers->len; i++)
        g_thread_join(helpers->pdata[i]);
    g_queue_clear_full(&walk.waiting, g_free);
    g_cond_clear(&walk.changed);
    g_mutex_clear(&walk.mutex);
    return !walk.failure || rfsm_error_pass(err, &walk.failure);
}

size_t rfsm_walk_obstacle(const char *folder, const char *path)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        g_autofree char *above = g_strdup_printf("%s/%.*s", folder, (int)(slash - path), path);
        struct stat status;
        if (lstat(above, &status) != 0 || !S_ISDIR(status.st_mode))
            return slash - path;
    }
    return 0;
}

struct stat rfsm_walk_look(const char *folder, const char *path)
{
    g_autofree char *full = g_build_filename(folder, path, NULL);
    struct stat status;
    return rfsm_walk_obstacle(folder, path) || lstat(full, &status) != 0 ? (struct stat){0}
                                                                         : status;
}
