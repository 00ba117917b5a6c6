/* Making a layer from a folder, and comparing the two. */

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "adapters/git/git.h"
#include "adapters/git/walk.h"
#include "engine/base/file.h"
#include "engine/base/interrupt.h"
#include "states/warm/layer_private.h"

typedef struct Found {
    const char *path;
    struct stat status;
} Found;

typedef struct Search {
    RfsmPool *pool;
    const char *top;
    const Found *const *found;
} Search;

static bool find(const char *below, const struct stat *status, void *user)
{
    Search *search = user;
    RfsmPool *pool = search->pool;
    const char *path = rfsm_pool_text(pool, g_build_filename(search->top, below, NULL));
    if (S_ISDIR(status->st_mode) || S_ISREG(status->st_mode) || S_ISLNK(status->st_mode))
        RFSM_APPEND(pool, search->found, RFSM_NEW(pool, Found, path, *status));
    return S_ISDIR(status->st_mode);
}

static const Found *const *search_folder(RfsmPool *pool, const char *folder, RfsmTexts tops,
                                         RfsmError **err)
{
    Search search = {pool, "", RFSM_EMPTY};
    if (!tops && !rfsm_walk(folder, true, find, &search, err))
        return NULL;
    RFSM_EACH (top, tops) {
        g_autofree char *full = g_build_filename(folder, top, NULL);
        struct stat status = rfsm_walk_look(folder, top);
        search.top = top;
        if (find("", &status, &search) && !rfsm_walk(full, true, find, &search, err))
            return NULL;
    }
    return search.found;
}

static bool accepts(const RfsmSelection *selection, const Found *file)
{
    return !selection->accept || selection->accept(file->path, &file->status, selection->user);
}

/* A file's bytes, or where a link leads. */
static GBytes *read_content(const char *folder, const Found *file)
{
    g_autofree char *path = g_build_filename(folder, file->path, NULL);
    char *target = S_ISLNK(file->status.st_mode) ? g_file_read_link(path, NULL) : NULL;
    if (S_ISLNK(file->status.st_mode))
        return target ? g_bytes_new_take(target, strlen(target)) : NULL;
    if (!(file->status.st_mode & S_IRUSR))
        fchmodat(AT_FDCWD, path, file->status.st_mode | S_IRUSR, AT_SYMLINK_NOFOLLOW);
    RFSM_AUTO_FD fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    g_autoptr(GMappedFile) mapped = fd < 0 ? NULL : g_mapped_file_new_from_fd(fd, false, NULL);
    return mapped ? g_mapped_file_get_bytes(mapped) : NULL;
}

static bool has_content(const RfsmLayer *layer, const Record *record, const Found *file)
{
    g_autoptr(GBytes) content = record->size ? read_content(layer->folder, file) : NULL;
    if (!content || g_bytes_get_size(content) != (size_t)record->size)
        return !record->size;
    const char *bytes = g_bytes_get_data(content, NULL);
    int data = rfsm_layer_data(layer, record->data, NULL);
    char block[1 << 16];
    for (int64_t at = 0, length; at < record->size; at += length) {
        length = MIN(record->size - at, (int64_t)sizeof block);
        if (pread(data, block, length, record->offset + at) != length ||
            memcmp(block, bytes + at, length) != 0)
            return false;
    }
    return true;
}

bool rfsm_layer_matches(const RfsmLayer *layer, const RfsmSelection *selection, bool folders)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const Found *const *found = search_folder(pool, layer->folder, selection->tops, NULL);
    size_t missing = 0;
    for (unsigned i = 0; i < layer->entries->len; i++)
        missing += folders || !S_ISDIR(g_array_index(layer->entries, Entry, i).record.mode);
    RFSM_EACH (file, found) {
        const Entry *entry = g_hash_table_lookup(layer->by_path, file->path);
        if (!folders && S_ISDIR(file->status.st_mode))
            continue;
        if (!rfsm_layer_is_intact(entry, &file->status) && accepts(selection, file) &&
            !(entry && entry->record.mode == file->status.st_mode &&
              entry->record.size == file->status.st_size &&
              has_content(layer, &entry->record, file)))
            return false;
        missing -= entry != NULL;
    }
    return found && !missing;
}

typedef struct Packer {
    RfsmPool *pool;
    const RfsmLayer *held;
    RfsmPacking *packing;
    const char *path;
    Record next; /* its id, data and offset are those of the next new file */
    int data;
    GHashTable *taken; /* path to Entry */
    GHashTable *uses;  /* the id of a data file to its Use */
} Packer;

/* A data file of an earlier layer, and how many of its bytes that has a use for. */
typedef struct Use {
    uint64_t data;
    const RfsmLayer *layer;
    int64_t bytes;
    bool decided, linked;
} Use;

static void count_uses(Packer *packer, const RfsmLayer *layer)
{
    for (unsigned i = 0; layer && i < layer->entries->len; i++) {
        const Record *record = &g_array_index(layer->entries, Entry, i).record;
        Use *use = g_hash_table_lookup(packer->uses, &record->data);
        if (!use)
            g_hash_table_add(packer->uses, use = RFSM_NEW(packer->pool, Use, record->data, layer));
        use->bytes += use->layer == layer ? record->size : 0;
    }
}

static void place(Packer *packer, Record *record)
{
    record->data = packer->next.data;
    record->offset = packer->next.offset;
    packer->next.offset += record->size;
}

/* Shares the data file that has its content, unless most of that is of no use any more. */
static bool take_again(Packer *packer, const Entry *earlier, RfsmError **err)
{
    Entry *entry = RFSM_COPY(packer->pool, Entry, earlier);
    Record *record = &entry->record;
    g_hash_table_insert(packer->taken, (char *)entry->path, entry);
    Use *use = g_hash_table_lookup(packer->uses, &record->data);
    if (!record->size || use->linked)
        return true;
    if (!use->decided) {
        const char *from = rfsm_layer_data_path(packer->pool, use->layer->path, use->data);
        struct stat status;
        use->decided = true;
        use->linked = stat(from, &status) == 0 && status.st_size <= 2 * use->bytes &&
                      link(from, rfsm_layer_data_path(packer->pool, packer->path, use->data)) == 0;
        if (use->linked)
            return true;
    }
    int data = rfsm_layer_data(use->layer, use->data, err);
    if (data < 0 || !rfsm_file_transfer(packer->data, data, record->offset, record->size))
        return rfsm_fail_errno(err, "cannot keep %s", entry->path);
    place(packer, record);
    return true;
}

static bool append(int fd, const char *bytes, size_t length)
{
    for (ssize_t written; length; bytes += written, length -= written)
        if ((written = write(fd, bytes, length)) <= 0)
            return false;
    return true;
}

static bool take_new(Packer *packer, const Found *file, RfsmError **err)
{
    const struct stat *status = &file->status;
    Record record = {++packer->next.id, .mode = rfsm_layer_mode(status), .mtime = status->st_mtim};
    if (!S_ISDIR(status->st_mode) && status->st_size) {
        g_autoptr(GBytes) content = read_content(packer->held->folder, file);
        size_t length = 0;
        const char *bytes = content ? g_bytes_get_data(content, &length) : NULL;
        RFSM_EACH (secret, bytes ? packer->packing->secrets : NULL)
            if (memmem(bytes, length, secret, strlen(secret)))
                return packer->packing->withheld = true;
        if (!bytes || !append(packer->data, bytes, length))
            return rfsm_fail_errno(err, "cannot keep %s", file->path);
        record.size = (int64_t)length;
        place(packer, &record);
    }
    g_hash_table_insert(packer->taken, (char *)file->path,
                        RFSM_NEW(packer->pool, Entry, record, file->path,
                                 {record.id, status->st_ino, status->st_ctim}));
    return true;
}

static bool take_file(Packer *packer, const Found *file, RfsmError **err)
{
    const RfsmLayer *under = packer->packing->under;
    const Entry *held = g_hash_table_lookup(packer->held->by_path, file->path);
    const Entry *lower = under ? g_hash_table_lookup(under->by_path, file->path) : NULL;
    if (rfsm_layer_is_intact(lower, &file->status) || !accepts(&packer->packing->selection, file))
        return true;
    return rfsm_layer_is_intact(held, &file->status) ? take_again(packer, held, err)
                                                     : take_new(packer, file, err);
}

static bool take_all(Packer *packer, const Found *const *found, RfsmError **err)
{
    GHashTable *needed = rfsm_pool_index(packer->pool);
    /* Backwards, so that a folder comes after what is in it. */
    for (size_t i = RFSM_COUNT(found); i-- > 0;) {
        const char *path = found[i]->path;
        if (!rfsm_interrupt_check(err) ||
            !(g_hash_table_contains(needed, path) ? take_new(packer, found[i], err)
                                                  : take_file(packer, found[i], err)))
            return false;
        if (g_hash_table_contains(packer->taken, path))
            g_hash_table_add(needed, rfsm_pool_text(packer->pool, g_path_get_dirname(path)));
    }
    const RfsmLayer *under = packer->packing->under;
    for (unsigned i = 0; under && i < under->entries->len; i++) {
        const Entry *entry = &g_array_index(under->entries, Entry, i);
        if (!g_hash_table_contains(packer->taken, entry->path) && !take_again(packer, entry, err))
            return false;
    }
    return true;
}

static int by_path(const void *a, const void *b)
{
    return strcmp(((const Entry *)a)->path, ((const Entry *)b)->path);
}

static bool save(const Packer *packer, RfsmError **err)
{
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(Entry));
    GHashTableIter each;
    void *taken = NULL;
    for (g_hash_table_iter_init(&each, packer->taken); g_hash_table_iter_next(&each, NULL, &taken);)
        g_array_append_vals(entries, taken, 1);
    g_array_sort(entries, by_path);
    g_autoptr(GString) list = g_string_new(NULL);
    for (unsigned i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        g_string_append_len(list, (const char *)&entry->record, sizeof(Record));
        rfsm_git_join(list, entry->path);
    }
    g_autofree char *path = g_build_filename(packer->path, "list", NULL);
    return rfsm_layer_save_stamps(packer->held->folder, entries, err) &&
           rfsm_file_write(path, list->str, (gssize)list->len, 0600, err);
}

RfsmLayer *rfsm_layer_pack(const RfsmLayer *held, const char *path, RfsmPacking *packing,
                           RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const Found *const *found = search_folder(pool, held->folder, packing->selection.tops, err);
    if (!found || !rfsm_file_make_folder(path, err))
        return NULL;
    uint64_t id = (uint64_t)g_random_int() << 32 | g_random_int();
    const char *data_path = rfsm_layer_data_path(pool, path, id);
    RFSM_AUTO_FD data = open(data_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (data < 0)
        return RFSM_NULL(rfsm_fail_errno(err, "cannot write %s", data_path));
    Packer packer = {
        pool,
        held,
        packing,
        path,
        {id, id},
        data,
        rfsm_pool_index(pool),
        RFSM_KEEP(pool, g_hash_table_new(g_int64_hash, g_int64_equal), g_hash_table_unref)};
    count_uses(&packer, packing->under);
    count_uses(&packer, held);
    return take_all(&packer, found, err) && save(&packer, err)
               ? rfsm_layer_open(held->pool, path, held->folder, err)
               : NULL;
}
