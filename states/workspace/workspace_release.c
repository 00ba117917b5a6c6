/* The end of a run's checkouts. */

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "adapters/git/walk.h"
#include "states/warm/shelf.h"
#include "states/workspace/workspace_private.h"

enum { SLOW_REMOVAL_BYTES = 400 << 10 };

typedef struct Tidying {
    const char *folder;
    struct stat state;
    int64_t bytes;
    bool failed;
} Tidying;

static bool tidy(const char *path, const struct stat *status, void *user)
{
    Tidying *tidying = user;
    if (S_ISDIR(status->st_mode) || !rfsm_walk_changed_since(status, &tidying->state) ||
        !strchr(path, '/')) {
        tidying->bytes += status->st_blocks * 512;
        return true;
    }
    g_autofree char *full = g_build_filename(tidying->folder, path, NULL);
    tidying->failed |= !rfsm_file_remove(full, NULL);
    return false;
}

/* Leaves to later runs the checkouts in the folder `work`, less what steps have written there. */
static void hand_on(const RfsmPlan *plan, const char *work)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RFSM_EACH (name, rfsm_file_list(pool, work)) {
        const char *folder = rfsm_pool_printf(pool, "%s/%s", work, name);
        Tidying tidying = {folder};
        if (stat(rfsm_pool_printf(pool, "%s/state", folder), &tidying.state) != 0)
            continue;
        RFSM_EACH (list, RFSM_STRINGS("ready", "made", "built"))
            tidying.failed |=
                !rfsm_file_remove(rfsm_pool_printf(pool, "%s/%s", folder, list), NULL);
        if (rfsm_walk(folder, true, tidy, &tidying, NULL) && !tidying.failed)
            rfsm_shelf_put(plan, name, folder, tidying.bytes);
    }
}

/* One rename comes first: a half-removed checkout must never pass for the writer's work. */
static char *move_to_trash(const char *folder, RfsmError **err)
{
    g_autofree char *work = g_build_filename(folder, "work", NULL);
    g_autofree char *trash = g_build_filename(folder, "trash", NULL);
    if (!rfsm_file_remove(trash, err))
        return NULL;
    if (rename(work, trash) != 0 && errno != ENOENT)
        return RFSM_NULL(rfsm_fail_errno(err, "cannot remove %s", work));
    return g_steal_pointer(&trash);
}

/* Indexes and the lists of packs take about a hundred bytes for each file. */
static bool weigh_lists(const char *path, const struct stat *status, void *total)
{
    if (S_ISREG(status->st_mode) && !g_str_has_suffix(path, ".data"))
        *(off_t *)total += status->st_size;
    return !strchr(path, '/');
}

static bool empty_trash(const char *trash, RfsmError **err)
{
    off_t lists = 0;
    /* On some disks, removing a large checkout takes longer than all the rest of a run. */
    if (rfsm_walk(trash, false, weigh_lists, &lists, NULL) && lists >= SLOW_REMOVAL_BYTES)
        return rfsm_folder_remove_later(trash, err);
    return rfsm_file_remove(trash, err);
}

bool rfsm_workspace_release(const RfsmPlan *plan, const char *folder, RfsmError **err)
{
    g_autofree char *trash =
        rfsm_workspace_save(plan, folder, err) ? move_to_trash(folder, err) : NULL;
    if (!trash)
        return false;
    hand_on(plan, trash);
    bool emptied = empty_trash(trash, err);
    return rfsm_role_release(folder, emptied ? err : NULL) && emptied;
}

bool rfsm_workspace_discard(const char *folder, RfsmError **err)
{
    g_autofree char *trash = move_to_trash(folder, err);
    return trash && rfsm_file_remove(trash, err) && rfsm_role_release(folder, err);
}

bool rfsm_workspace_exists(const char *folder)
{
    g_autofree char *work = g_build_filename(folder, "work", NULL);
    g_autofree char *trash = g_build_filename(folder, "trash", NULL);
    return g_file_test(work, G_FILE_TEST_EXISTS) || g_file_test(trash, G_FILE_TEST_EXISTS);
}
