#include "states/workspace/setup_output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "adapters/git/walk.h"
#include "engine/base/file.h"
#include "engine/base/interrupt.h"

/* A pack is two files, however many it holds. PACK.data has the contents end to end. PACK has a
 * Record for each, folders first, followed by its path. Only this program on this machine reads
 * them. */
typedef struct Record {
    int64_t mode, offset, size;
    struct timespec mtime;
} Record;

typedef struct Entry {
    Record record;
    const char *path;
    bool claimed;
} Entry;

/* No program can change a file and keep both of these. */
typedef struct Stamp {
    ino_t inode;
    struct timespec ctime;
} Stamp;

struct RfsmSetupOutput {
    const char *data_path, *stamps_path;
    GArray *entries, *stamps;
    GHashTable *by_path;
};

static Stamp stamp_of(const struct stat *status)
{
    return (Stamp){status->st_ino, status->st_ctim};
}

static bool save_stamps(const char *path, const GArray *stamps, RfsmError **err)
{
    return rfsm_file_remove(path, err) &&
           rfsm_file_write(path, stamps->data, (gssize)(stamps->len * sizeof(Stamp)), 0600, err);
}

typedef struct Packer {
    const char *folder, *top;
    int data;
    int64_t offset;
    GString *list;
    GArray *stamps;
    RfsmError *failure;
} Packer;

static bool pack_content(const Packer *packer, const char *path, Record *record)
{
    if (S_ISLNK(record->mode)) {
        char target[PATH_MAX];
        record->size = readlink(path, target, sizeof target - 1);
        return record->size > 0 && write(packer->data, target, record->size) == record->size;
    }
    RFSM_AUTO_FD fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    return fd >= 0 && rfsm_file_transfer(packer->data, fd, 0, record->size);
}

static bool pack_entry(const char *below, const struct stat *status, void *user)
{
    Packer *packer = user;
    bool folder = S_ISDIR(status->st_mode);
    if (packer->failure || !rfsm_interrupt_check(&packer->failure) ||
        !(folder || S_ISREG(status->st_mode) || S_ISLNK(status->st_mode)))
        return false;
    g_autofree char *path = g_build_filename(packer->top, below, NULL);
    g_autofree char *full = g_build_filename(packer->folder, path, NULL);
    Record record = {status->st_mode, packer->offset, folder ? 0 : status->st_size,
                     status->st_mtim};
    if (!folder && !pack_content(packer, full, &record))
        return rfsm_fail_errno(&packer->failure, "cannot keep %s, which set-up made", path);
    packer->offset += record.size;
    g_string_append_len(packer->list, (const char *)&record, sizeof record);
    g_string_append_len(packer->list, path, (gssize)strlen(path) + 1);
    Stamp stamp = stamp_of(status);
    g_array_append_val(packer->stamps, stamp);
    return true;
}

bool rfsm_setup_output_pack(const char *pack, const char *folder, RfsmTexts paths,
                            const char *stamps, RfsmError **err)
{
    g_autofree char *data_path = g_strconcat(pack, ".data", NULL);
    RFSM_AUTO_FD data = open(data_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (data < 0)
        return rfsm_fail_errno(err, "cannot write %s", data_path);
    g_autoptr(GString) list = g_string_new(NULL);
    g_autoptr(GArray) left = g_array_new(false, false, sizeof(Stamp));
    Packer packer = {.folder = folder, .data = data, .list = list, .stamps = left};
    for (; *paths && !packer.failure; paths++) {
        g_autofree char *full = g_build_filename(folder, *paths, NULL);
        struct stat status;
        packer.top = *paths;
        bool there = lstat(full, &status) == 0; /* a snapshot removes some pipes */
        if (!there && errno != ENOENT)
            rfsm_fail_errno(&packer.failure, "cannot read %s", full);
        else if (there && pack_entry("", &status, &packer) && S_ISDIR(status.st_mode))
            rfsm_walk(full, true, pack_entry, &packer, &packer.failure);
    }
    if (packer.failure)
        return rfsm_error_pass(err, &packer.failure);
    return save_stamps(stamps, left, err) &&
           rfsm_file_write(pack, list->str, (gssize)list->len, 0600, err);
}

RfsmSetupOutput *rfsm_setup_output_open(RfsmPool *pool, const char *pack, const char *stamps,
                                        RfsmError **err)
{
    size_t length = 0;
    const char *list = rfsm_pool_text(pool, rfsm_file_read(pack, G_MAXINT, &length, err));
    if (!list)
        return NULL;
    RfsmSetupOutput *output =
        RFSM_NEW(pool, RfsmSetupOutput, rfsm_pool_printf(pool, "%s.data", pack), stamps);
    output->entries = RFSM_KEEP(pool, g_array_new(false, true, sizeof(Entry)), g_array_unref);
    output->stamps = RFSM_KEEP(pool, g_array_new(false, true, sizeof(Stamp)), g_array_unref);
    output->by_path = rfsm_pool_index(pool);
    for (size_t at = 0; at + sizeof(Record) < length;) {
        Entry entry = {.path = list + at + sizeof(Record)};
        memcpy(&entry.record, list + at, sizeof(Record));
        g_array_append_val(output->entries, entry);
        at += sizeof(Record) + strlen(entry.path) + 1;
    }
    for (unsigned i = 0; i < output->entries->len; i++) {
        Entry *entry = &g_array_index(output->entries, Entry, i);
        g_hash_table_insert(output->by_path, (char *)entry->path, entry);
    }
    /* A checkout with no stamps yet has nothing that can be claimed. */
    g_autofree char *known = rfsm_file_read(stamps, G_MAXINT, &length, NULL);
    if (known)
        g_array_append_vals(output->stamps, known, length / sizeof(Stamp));
    g_array_set_size(output->stamps, output->entries->len);
    return output;
}

bool rfsm_setup_output_claim(const char *path, const struct stat *status, void *user)
{
    const RfsmSetupOutput *output = user;
    Entry *entry = g_hash_table_lookup(output->by_path, path);
    if (!entry || entry->record.mode != status->st_mode)
        return false;
    const Stamp *stamp =
        &g_array_index(output->stamps, Stamp, entry - (Entry *)output->entries->data);
    entry->claimed = S_ISDIR(status->st_mode) || (stamp->inode == status->st_ino &&
                                                  stamp->ctime.tv_sec == status->st_ctim.tv_sec &&
                                                  stamp->ctime.tv_nsec == status->st_ctim.tv_nsec);
    return entry->claimed;
}

/* The old mtime goes back too, so that build tools see which sources are newer. */
static bool unpack(int data, const Record *record, const char *path)
{
    mode_t mode = record->mode & ACCESSPERMS;
    if (S_ISDIR(record->mode))
        return mkdir(path, mode | S_IRWXU) == 0 && chmod(path, mode | S_IRWXU) == 0;
    if (S_ISLNK(record->mode)) {
        char target[PATH_MAX] = "";
        return pread(data, target, MIN(record->size, PATH_MAX - 1), record->offset) > 0 &&
               symlink(target, path) == 0;
    }
    RFSM_AUTO_FD fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    const struct timespec times[] = {record->mtime, record->mtime};
    return fd >= 0 && rfsm_file_transfer(fd, data, record->offset, record->size) &&
           fchmod(fd, mode) == 0 && futimens(fd, times) == 0;
}

bool rfsm_setup_output_restore(RfsmSetupOutput *output, const char *folder, RfsmError **err)
{
    RFSM_AUTO_FD data = open(output->data_path, O_RDONLY | O_CLOEXEC);
    if (data < 0)
        return rfsm_fail_errno(err, "cannot read %s", output->data_path);
    for (unsigned i = 0; i < output->entries->len; i++) {
        const Entry *entry = &g_array_index(output->entries, Entry, i);
        /* The tree may have a link where set-up saw a folder, and that could lead anywhere. */
        if (entry->claimed || rfsm_walk_obstacle(folder, entry->path))
            continue;
        g_autofree char *path = g_build_filename(folder, entry->path, NULL);
        struct stat status;
        if (unpack(data, &entry->record, path) && lstat(path, &status) == 0)
            g_array_index(output->stamps, Stamp, i) = stamp_of(&status);
        else if (errno != EEXIST)
            return rfsm_fail_errno(err, "cannot put back %s, which set-up made", entry->path);
        if (!rfsm_interrupt_check(err))
            return false;
    }
    return save_stamps(output->stamps_path, output->stamps, err);
}
