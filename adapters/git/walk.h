#pragma once
/* Going through a folder that someone else has written, following no link. */

#include <sys/stat.h>

#include "engine/base/error.h"

/* Gets each entry, a folder before its contents, and says whether to enter it. Calls come one at
 * a time, from any thread. */
typedef bool (*RfsmVisit)(const char *path, const struct stat *status, void *user);

/* Paths are from `folder`. With `unlock`, folders that shut out their owner are opened again. */
bool rfsm_walk(const char *folder, bool unlock, RfsmVisit visit, void *user, RfsmError **err);

/* The length of the first part of `path` that lies above its last name and is not a real folder
 * below `folder`: missing, a file or a link. 0 if there is none. */
size_t rfsm_walk_obstacle(const char *folder, const char *path);

/* What is at `path` below `folder`; zeroed if there is nothing, or an obstacle on the way. */
struct stat rfsm_walk_look(const char *folder, const char *path);

/* Whether anything has been done to a file since the file `mark` was written. */
static inline bool rfsm_walk_changed_since(const struct stat *file, const struct stat *mark)
{
    const struct timespec *changed = &file->st_ctim, *since = &mark->st_mtim;
    return changed->tv_sec != since->tv_sec ? changed->tv_sec > since->tv_sec
                                            : changed->tv_nsec > since->tv_nsec;
}
