#include "states/workspace/watch.h"

#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "adapters/git/walk.h"
#include "engine/base/file.h"
#include "engine/base/glob.h"

static bool watch_path(int fd, const char *folder, const char *path, size_t length, uint32_t mask)
{
    g_autofree char *full = g_strdup_printf("%s/%.*s", folder, (int)length, path);
    return inotify_add_watch(fd, full, mask) >= 0;
}

/* The nearest folder above the file that the base has. */
static bool watch_folders(int fd, const char *folder, const RfsmChange *change)
{
    size_t obstacle = rfsm_walk_obstacle(folder, change->path);
    const char *end = memrchr(change->path, '/', obstacle ? obstacle : strlen(change->path));
    return watch_path(fd, folder, change->path, end ? end - change->path : 0, IN_ACCESS);
}

static bool add_change(const RfsmWatch *watch, const char *folder, const RfsmChange *change)
{
    bool comes_or_goes = !change->old_mode || !change->new_mode;
    if (comes_or_goes ? !watch_folders(watch->folders, folder, change)
                      : change->old_mode != change->new_mode)
        return false;
    return !change->old_mode || (rfsm_mode_is_file(change->old_mode) &&
                                 watch_path(change->new_mode ? watch->edited : watch->deleted,
                                            folder, change->path, strlen(change->path), IN_OPEN));
}

RfsmWatch rfsm_watch_start(RfsmStore *store, const char *folder, RfsmDiff changes,
                           RfsmTexts manifests, bool blind)
{
    const int flags = IN_NONBLOCK | IN_CLOEXEC;
    RfsmWatch watch = {inotify_init1(flags), inotify_init1(flags), inotify_init1(flags), blind};
    RFSM_EACH (change, changes) {
        bool seen = !blind && add_change(&watch, folder, change);
        bool manifest = rfsm_glob_match_list(manifests, change->path);
        RfsmLineCount count;
        /* Tools ask for such a file by its name, and a question that finds nothing leaves no trace.
         */
        watch.blind |= !seen || (manifest && !change->old_mode);
        watch.withdrawn |= (!seen && !change->new_mode) ||
                           (manifest && (!rfsm_diff_count_blobs(store, change->old_id,
                                                                change->new_id, &count, NULL) ||
                                         count.removed));
    }
    return watch;
}

/* An event with a name is of a file in a watched folder, and not of what is watched. */
static bool drain(int fd)
{
    bool found = false;
    _Alignas(struct inotify_event) char buffer[4096];
    for (ssize_t length; (length = read(fd, buffer, sizeof buffer)) > 0;) {
        for (const char *at = buffer; at < buffer + length;) {
            const struct inotify_event *event = (const struct inotify_event *)at;
            found |= !event->len;
            at += sizeof *event + event->len;
        }
    }
    return found;
}

bool rfsm_watch_look(RfsmWatch *watch)
{
    bool lost = drain(watch->deleted), edited = drain(watch->edited),
         listed = drain(watch->folders);
    watch->withdrawn |= lost;
    return watch->blind || lost || edited || listed;
}

void rfsm_watch_clear(RfsmWatch *watch)
{
    rfsm_file_close(&watch->edited);
    rfsm_file_close(&watch->deleted);
    rfsm_file_close(&watch->folders);
}
