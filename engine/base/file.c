#include "engine/base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "engine/base/interrupt.h"
#include "engine/base/text.h"

enum { LEAST_ROOM = 256 << 10, TIGHT_ROOM = 1 << 30 };

char *rfsm_file_read(const char *path, size_t limit, size_t *length, RfsmError **err)
{
    /* Not g_file_get_contents(): a pipe or a device has no size to test first. */
    RFSM_AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return RFSM_NULL(rfsm_fail_errno(err, "cannot read %s", path));
    g_autoptr(GString) bytes = g_string_sized_new(MIN((size_t)status.st_size, limit));
    char chunk[65536];
    ssize_t got = 0;
    while (bytes->len <= limit && (got = read(fd, chunk, sizeof chunk)) > 0)
        g_string_append_len(bytes, chunk, got);
    if (got < 0)
        return RFSM_NULL(rfsm_fail_errno(err, "cannot read %s", path));
    if (got > 0) {
        g_autofree char *size = g_format_size_full(limit, G_FORMAT_SIZE_IEC_UNITS);
        rfsm_fail(err, RFSM_ERROR_LIMIT, NULL, "%s is larger than the limit of %s", path, size);
        return NULL;
    }
    if (length)
        *length = bytes->len;
    return g_string_free(g_steal_pointer(&bytes), false);
}

char *rfsm_file_decode(const char *bytes, size_t length, const char *name, RfsmError **err)
{
    g_autofree char *converted = NULL;
    if (length >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0)) {
        gsize size = 0;
        converted = g_convert(bytes, (gssize)length, "UTF-8", "UTF-16", NULL, &size, NULL);
        bytes = converted ? converted : bytes;
        length = converted ? size : length;
    }
    const char *end = NULL;
    if (!g_utf8_validate_len(bytes, length, &end)) {
        int line = 1;
        for (const char *at = bytes; at < end; at++)
            line += *at == '\n';
        return RFSM_NULL(rfsm_fail(
            err, RFSM_ERROR_INVALID, "save the file as plain text with the encoding UTF-8",
            "%s:%d: %s", name, line, *end ? "not UTF-8 text" : "a NUL byte, which is not text"));
    }
    if (length >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0)
        bytes += 3;
    char *text = g_malloc(length + 1), *to = text;
    for (; bytes < end; bytes++)
        if (*bytes != '\r')
            *to++ = *bytes;
        else if (bytes + 1 == end || bytes[1] != '\n')
            *to++ = '\n';
    *to = '\0';
    return text;
}

char *rfsm_file_read_text(const char *path, size_t limit, RfsmError **err)
{
    size_t length = 0;
    g_autofree char *bytes = rfsm_file_read(path, limit, &length, err);
    return bytes ? rfsm_file_decode(bytes, length, path, err) : NULL;
}

bool rfsm_file_write(const char *path, const char *bytes, gssize length, int mode, RfsmError **err)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (!rfsm_file_make_folder(folder, err))
        return false;
    g_autoptr(GError) cause = NULL;
    if (g_file_set_contents_full(path, bytes, length,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                 mode, &cause))
        return true;
    bool full = g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_NOSPC);
    return rfsm_fail(err, full ? RFSM_ERROR_STORAGE : RFSM_ERROR_IO,
                     full ? "free some disk space" : NULL, "cannot write %s: %s", path,
                     cause->message);
}

void rfsm_file_close(const int *fd)
{
    int cause = errno;
    if (*fd >= 0)
        close(*fd);
    errno = cause;
}

bool rfsm_file_transfer(int to, int from, off_t offset, int64_t size)
{
    for (off_t end = offset + size; offset < end;) {
        ssize_t sent = sendfile(to, from, &offset, end - offset);
        if (sent == 0)
            errno = EIO;
        if (sent <= 0)
            return false;
    }
    return true;
}

bool rfsm_file_check_room(const char *folder, const char *said, RfsmError **err)
{
    /* A trial also meets a quota, and the end of the inodes. */
    g_autofree char *trial = g_build_filename(folder, "room-XXXXXX", NULL);
    RFSM_AUTO_FD fd = g_mkstemp_full(trial, O_RDWR | O_CLOEXEC, 0600);
    int cause = fd < 0 ? errno : posix_fallocate(fd, 0, LEAST_ROOM);
    if (fd >= 0)
        unlink(trial);
    struct statvfs disk;
    bool tight = said && statvfs(folder, &disk) == 0 &&
                 disk.f_bavail * disk.f_frsize < (fsblkcnt_t)TIGHT_ROOM &&
                 g_regex_match_simple("no space left|ENOSPC|quota exceeded|out of disk ?space|"
                                      "error: unable to write file",
                                      said, G_REGEX_CASELESS | G_REGEX_RAW, 0);
    return (cause != ENOSPC && cause != EDQUOT && !tight) ||
           rfsm_fail(err, RFSM_ERROR_STORAGE, "free some disk space",
                     "the disk that holds %s is full", folder);
}

bool rfsm_file_make_folder(const char *path, RfsmError **err)
{
    return g_mkdir_with_parents(path, 0700) == 0 || rfsm_fail_errno(err, "cannot make %s", path);
}

RfsmTexts rfsm_file_list(RfsmPool *pool, const char *folder)
{
    RfsmTexts names = RFSM_EMPTY;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        RFSM_APPEND(pool, names, rfsm_pool_text(pool, g_strdup(name)));
    qsort((void *)names, RFSM_COUNT(names), sizeof *names, rfsm_text_compare);
    return names;
}

static bool remove_at(int parent, const char *name)
{
    if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
        return true;
    if (errno != EISDIR)
        return false;
    /* Module caches make their folders read-only. */
    fchmodat(parent, name, 0700, AT_SYMLINK_NOFOLLOW);
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        return errno == ENOENT;
    bool ok = true;
    for (const struct dirent *entry = NULL; ok && (entry = readdir(folder));)
        if (!g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, ".."))
            ok = remove_at(fd, entry->d_name);
    closedir(folder);
    return ok && (unlinkat(parent, name, AT_REMOVEDIR) == 0 || errno == ENOENT);
}

bool rfsm_file_remove(const char *path, RfsmError **err)
{
    return remove_at(AT_FDCWD, path) || rfsm_fail_errno(err, "cannot remove %s", path);
}

static void remove_scratch(void *path)
{
    rfsm_file_remove(path, NULL);
    g_free(path);
}

const char *rfsm_file_scratch(RfsmPool *pool, char *path)
{
    return rfsm_pool_keep(pool, path, remove_scratch);
}

/* An open-file-description lock: unlike flock() it can be tested without being taken, and unlike
 * a plain fcntl() lock it also holds between threads. */
struct RfsmLock {
    int fd;
};

static RfsmLock *lock_as(short type, const char *path, bool wait, RfsmError **err)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (!rfsm_file_make_folder(folder, err))
        return NULL;
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return RFSM_NULL(rfsm_fail_errno(err, "cannot open %s", path));
    /* It asks again and again, since `rfsm stop` sends no signal that would end a wait. */
    while (fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = type}) != 0) {
        if (errno != EAGAIN)
            rfsm_fail_errno(err, "cannot lock %s", path);
        else if (!wait)
            rfsm_fail(err, RFSM_ERROR_CONFLICT, NULL, "another process holds %s", path);
        else if (rfsm_interrupt_sleep(5, err))
            continue;
        close(fd);
        return NULL;
    }
    return g_memdup2(&(RfsmLock){fd}, sizeof(RfsmLock));
}

RfsmLock *rfsm_lock_take(const char *path, bool wait, RfsmError **err)
{
    return lock_as(F_WRLCK, path, wait, err);
}

RfsmLock *rfsm_lock_share(const char *path, RfsmError **err)
{
    return lock_as(F_RDLCK, path, true, err);
}

bool rfsm_lock_is_held(const char *path)
{
    RFSM_AUTO_FD fd = open(path, O_RDONLY | O_CLOEXEC);
    struct flock whole = {.l_type = F_WRLCK};
    return fd >= 0 && fcntl(fd, F_OFD_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
}

void rfsm_lock_free(RfsmLock *lock)
{
    if (!lock)
        return;
    /* A child between fork and exec shares the description, so closing alone may not let go. */
    fcntl(lock->fd, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
    close(lock->fd);
    g_free(lock);
}

static const char *own_folder(char **folder, const char *(*parent)(void))
{
    static GMutex mutex;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);
    if (!*folder) {
        g_autofree char *path = g_build_filename(parent(), "rfsm", NULL);
        *folder = g_canonicalize_filename(path, NULL);
    }
    return *folder;
}

const char *rfsm_state_folder(void)
{
    static char *folder;
    return own_folder(&folder, g_get_user_state_dir);
}

const char *rfsm_config_folder(void)
{
    static char *folder;
    return own_folder(&folder, g_get_user_config_dir);
}

char *rfsm_state_text_file(const char *kind, const char *text, int mode, RfsmError **err)
{
    g_autofree char *digest = rfsm_text_sha256(text, strlen(text));
    g_autofree char *path = g_build_filename(rfsm_state_folder(), kind, digest, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS) || rfsm_file_write(path, text, -1, mode, err)
               ? g_steal_pointer(&path)
               : NULL;
}
