#include "adapters/git/times.h"

#include <fcntl.h>
#include <time.h>

#include "adapters/git/objects.h"
#include "engine/base/file.h"

enum { MAX_INDEX_BYTES = 1 << 30 };

typedef struct Clock {
    git_index *saved;     /* or NULL, and then every file is to look new */
    struct timespec made; /* when that was saved */
    struct timespec now;  /* by the clock that the kernel gives files */
} Clock;

static struct timespec time_of(const git_index_entry *entry)
{
    return (struct timespec){entry->mtime.seconds, entry->mtime.nanoseconds};
}

static struct timespec choose(Clock *clock, const git_index_entry *entry)
{
    if (!clock->saved)
        return clock->now;
    const git_index_entry *saved = git_index_get_bypath(clock->saved, entry->path, 0);
    if (saved && saved->mode == entry->mode && git_oid_equal(&saved->id, &entry->id))
        return time_of(saved);
    if (entry->mtime.seconds > clock->made.tv_sec)
        return time_of(entry);
    /* Python knows a source by its size and its second. */
    while (saved && saved->file_size == entry->file_size &&
           saved->mtime.seconds == clock->now.tv_sec) {
        g_usleep(10000);
        clock_gettime(CLOCK_REALTIME_COARSE, &clock->now);
    }
    return clock->now;
}

/* The index must go on to hold what a survey will find. */
static bool set_time(int folder, git_index_entry *entry, struct timespec time, RfsmError **err)
{
    const struct timespec times[] = {time, time};
    struct stat status;
    if (utimensat(folder, entry->path, times, AT_SYMLINK_NOFOLLOW) != 0 ||
        fstatat(folder, entry->path, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return rfsm_fail_errno(err, "cannot set the time of %s", entry->path);
    entry->mtime = (git_index_time){status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    entry->ctime = (git_index_time){status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
    return true;
}

bool rfsm_times_set(const RfsmFiles *files, const RfsmReset *reset, RfsmError **err)
{
    if (!reset->times && !reset->renew)
        return true;
    g_autoptr(git_index) index = NULL;
    g_autoptr(git_index) saved = NULL;
    struct stat kept = {0};
    if (!reset->renew) {
        g_autofree char *name = g_path_get_basename(files->index);
        g_autofree char *path = g_build_filename(reset->times, name, NULL);
        if (stat(reset->times, &kept) == 0 &&
            !rfsm_objects_check(git_index_open(&saved, path), "read an index", err))
            return false;
    }
    if (!rfsm_objects_check(git_index_open(&index, files->index), "read an index", err))
        return false;
    RFSM_AUTO_FD folder = open(files->folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    Clock clock = {saved, kept.st_mtim};
    clock_gettime(CLOCK_REALTIME_COARSE, &clock.now);
    bool moved = false;
    for (size_t i = 0, count = git_index_entrycount(index); i < count; i++) {
        git_index_entry *entry = (git_index_entry *)git_index_get_byindex(index, i);
        struct timespec has = time_of(entry), wanted = choose(&clock, entry);
        if (entry->mode == RFSM_MODE_SUBMODULE ||
            (has.tv_sec == wanted.tv_sec && has.tv_nsec == wanted.tv_nsec))
            continue;
        if (!set_time(folder, entry, wanted, err))
            return false;
        moved = true;
    }
    g_autofree char *lock = g_strconcat(files->index, ".lock", NULL);
    return !moved || (rfsm_file_remove(lock, err) &&
                      rfsm_objects_check(git_index_write(index), "write an index", err));
}

/* An index has the content and the time of each file. */
bool rfsm_checkout_save_times(const RfsmCheckout *checkout, const char *folder, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RFSM_EACH (name, rfsm_file_list(pool, checkout->home)) {
        if (!g_str_has_prefix(name, "index"))
            continue;
        size_t length = 0;
        g_autofree char *bytes = rfsm_file_read(
            rfsm_pool_printf(pool, "%s/%s", checkout->home, name), MAX_INDEX_BYTES, &length, err);
        if (!bytes || !rfsm_file_write(rfsm_pool_printf(pool, "%s/%s", folder, name), bytes,
                                       (gssize)length, 0600, err))
            return false;
    }
    return true;
}
