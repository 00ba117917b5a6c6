/* Reading a layer, and laying it in a folder. */

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "adapters/git/walk.h"
#include "engine/base/file.h"
#include "engine/base/interrupt.h"
#include "states/warm/layer_private.h"

static Entry *entry_at(const RfsmLayer *layer, unsigned index)
{
    return &g_array_index(layer->entries, Entry, index);
}

static void load_stamps(RfsmLayer *layer)
{
    g_autofree char *path = g_strconcat(layer->folder, ".stamps", NULL);
    size_t length = 0;
    g_autofree Stamp *stamps = (Stamp *)rfsm_file_read(path, G_MAXINT, &length, NULL);
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t i = 0; stamps && i < length / sizeof(Stamp); i++)
        g_hash_table_add(by_id, &stamps[i].id);
    for (unsigned i = 0; i < layer->entries->len; i++) {
        const Stamp *stamp = g_hash_table_lookup(by_id, &entry_at(layer, i)->record.id);
        if (stamp)
            entry_at(layer, i)->stamp = *stamp;
    }
}

bool rfsm_layer_save_stamps(const char *folder, const GArray *entries, RfsmError **err)
{
    g_autofree char *path = g_strconcat(folder, ".stamps", NULL);
    g_autoptr(GArray) stamps = g_array_new(false, false, sizeof(Stamp));
    for (unsigned i = 0; i < entries->len; i++)
        g_array_append_val(stamps, g_array_index(entries, Entry, i).stamp);
    return rfsm_file_remove(path, err) &&
           (!stamps->len ||
            rfsm_file_write(path, stamps->data, (gssize)(stamps->len * sizeof(Stamp)), 0600, err));
}

RfsmLayer *rfsm_layer_open(RfsmPool *pool, const char *path, const char *folder, RfsmError **err)
{
    RfsmLayer *layer = RFSM_NEW(
        pool, RfsmLayer, pool, path, folder,
        RFSM_KEEP(pool, g_array_new(false, true, sizeof(Entry)), g_array_unref),
        rfsm_pool_index(pool),
        RFSM_KEEP(pool, g_hash_table_new(g_int64_hash, g_int64_equal), g_hash_table_unref));
    if (!path || !g_file_test(path, G_FILE_TEST_EXISTS))
        return layer;
    size_t length = 0;
    const char *list = rfsm_pool_text(
        pool, rfsm_file_read(rfsm_pool_printf(pool, "%s/list", path), G_MAXINT, &length, err));
    if (!list)
        return NULL;
    for (size_t at = 0; at + sizeof(Record) < length;) {
        Entry entry = {.path = list + at + sizeof(Record)};
        memcpy(&entry.record, list + at, sizeof(Record));
        g_array_append_val(layer->entries, entry);
        at += sizeof(Record) + strlen(entry.path) + 1;
    }
    for (unsigned i = 0; i < layer->entries->len; i++)
        g_hash_table_insert(layer->by_path, (char *)entry_at(layer, i)->path, entry_at(layer, i));
    load_stamps(layer);
    return layer;
}

RfsmTexts rfsm_layer_paths(const RfsmLayer *layer)
{
    const char **paths = RFSM_ZEROS(layer->pool, const char *, layer->entries->len + 1);
    for (unsigned i = 0; i < layer->entries->len; i++)
        paths[i] = entry_at(layer, i)->path;
    return paths;
}

bool rfsm_layer_has(const RfsmLayer *layer, const char *path)
{
    return g_hash_table_contains(layer->by_path, path);
}

bool rfsm_layer_is_intact(const Entry *entry, const struct stat *status)
{
    if (!entry || entry->record.mode != rfsm_layer_mode(status))
        return false;
    const Stamp *stamp = &entry->stamp;
    return S_ISDIR(status->st_mode) ||
           (stamp->id && stamp->inode == status->st_ino && entry->record.size == status->st_size &&
            stamp->ctime.tv_sec == status->st_ctim.tv_sec &&
            stamp->ctime.tv_nsec == status->st_ctim.tv_nsec);
}

bool rfsm_layer_claim(const char *path, const struct stat *status, void *layer)
{
    Entry *entry = g_hash_table_lookup(((RfsmLayer *)layer)->by_path, path);
    return entry && (entry->claimed = rfsm_layer_is_intact(entry, status));
}

const char *rfsm_layer_data_path(RfsmPool *pool, const char *layer, uint64_t data)
{
    return rfsm_pool_printf(pool, "%s/%016" G_GINT64_MODIFIER "x.data", layer, data);
}

int rfsm_layer_data(const RfsmLayer *layer, uint64_t data, RfsmError **err)
{
    const int *known = g_hash_table_lookup(layer->data, &data);
    if (known)
        return *known;
    const char *path = rfsm_layer_data_path(layer->pool, layer->path, data);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        rfsm_fail_errno(err, "cannot read %s", path);
    else
        g_hash_table_insert(
            layer->data, RFSM_COPY(layer->pool, uint64_t, &data),
            RFSM_KEEP(layer->pool, RFSM_COPY(layer->pool, int, &fd), rfsm_file_close));
    return fd;
}

/* The old mtime goes back too, so that build tools see which sources are newer. */
static bool unpack(int data, const Record *record, const char *path)
{
    mode_t mode = record->mode & ALLPERMS;
    const struct timespec times[] = {record->mtime, record->mtime};
    if (S_ISDIR(record->mode))
        return mkdir(path, mode) == 0 && chmod(path, mode) == 0;
    if (S_ISLNK(record->mode)) {
        char target[PATH_MAX] = "";
        return pread(data, target, MIN(record->size, PATH_MAX - 1), record->offset) > 0 &&
               symlink(target, path) == 0 &&
               utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW) == 0;
    }
    RFSM_AUTO_FD fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return fd >= 0 && rfsm_file_transfer(fd, data, record->offset, record->size) &&
           fchmod(fd, mode & ACCESSPERMS) == 0 && futimens(fd, times) == 0;
}

/* A tree may have a link where the layer has a folder, and that could lead anywhere. */
static bool has_way(const RfsmLayer *layer, const char *path)
{
    g_autofree char *above = g_path_get_dirname(path);
    const Entry *parent = g_hash_table_lookup(layer->by_path, above);
    return (parent && parent->stamp.id && !parent->claimed) ||
           !rfsm_walk_obstacle(layer->folder, path);
}

bool rfsm_layer_restore(RfsmLayer *layer, RfsmError **err)
{
    bool news = false;
    for (unsigned i = 0; i < layer->entries->len; i++) {
        Entry *entry = entry_at(layer, i);
        if (entry->claimed)
            continue;
        news = true;
        entry->stamp.id = 0;
        if (!has_way(layer, entry->path))
            continue;
        int data = entry->record.size ? rfsm_layer_data(layer, entry->record.data, err) : 0;
        if (data < 0 || !rfsm_interrupt_check(err))
            return false;
        g_autofree char *path = g_build_filename(layer->folder, entry->path, NULL);
        struct stat status;
        if (unpack(data, &entry->record, path) && lstat(path, &status) == 0)
            entry->stamp = (Stamp){entry->record.id, status.st_ino, status.st_ctim};
        else if (errno != EEXIST)
            return rfsm_fail_errno(err, "cannot put back %s", path);
    }
    return !news || rfsm_layer_save_stamps(layer->folder, layer->entries, err);
}

typedef struct Sweep {
    RfsmLayer *layer;
    RfsmTexts strays;
} Sweep;

static bool find_strays(const char *path, const struct stat *status, void *user)
{
    Sweep *sweep = user;
    RfsmPool *pool = sweep->layer->pool;
    if (rfsm_layer_claim(path, status, sweep->layer))
        return true;
    RFSM_APPEND(pool, sweep->strays, rfsm_pool_printf(pool, "%s/%s", sweep->layer->folder, path));
    return false;
}

bool rfsm_layer_impose(RfsmLayer *layer, RfsmError **err)
{
    Sweep sweep = {layer};
    if (!rfsm_file_make_folder(layer->folder, err) ||
        !rfsm_walk(layer->folder, true, find_strays, &sweep, err))
        return false;
    RFSM_EACH (path, sweep.strays)
        if (!rfsm_file_remove(path, err))
            return false;
    return rfsm_layer_restore(layer, err);
}
