/* An entry is caches/PROJECT/NAME~UNIQUE~BYTES, and its time is that of its last use. It comes and
 * goes by one rename, so nobody sees half of one. */

#include "states/warm/shelf.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "adapters/git/walk.h"
#include "engine/base/file.h"
#include "states/plan/policy.h"
#include "states/sandbox/role.h"

enum { DEFAULT_GIGABYTES = 20, MAX_OF_A_KIND = 8, SLOW_REMOVAL_BYTES = 8 << 20 };

typedef struct Item {
    const char *path;
    const char *kind; /* the path as far as the name's first dash */
    int64_t bytes, used;
} Item;
typedef const Item *const *Items;

static void add_items(RfsmPool *pool, const char *folder, const char *prefix, Items *items)
{
    RFSM_EACH (name, rfsm_file_list(pool, folder)) {
        const char *path = rfsm_pool_printf(pool, "%s/%s", folder, name);
        const char *weight = strrchr(name, '~');
        struct stat status;
        if (weight && g_str_has_prefix(name, prefix) && lstat(path, &status) == 0)
            RFSM_APPEND(
                pool, *items,
                RFSM_NEW(pool, Item, path,
                         rfsm_pool_printf(pool, "%s/%.*s", folder, (int)strcspn(name, "-~"), name),
                         g_ascii_strtoll(weight + 1, NULL, 10),
                         status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec));
    }
}

static int newest_first(const void *a, const void *b)
{
    const Item *left = *(Item *const *)a, *right = *(Item *const *)b;
    return (left->used < right->used) - (left->used > right->used);
}

/* With no plan, those of every project. */
static Items list_items(RfsmPool *pool, const RfsmPlan *plan, const char *prefix)
{
    Items items = RFSM_EMPTY;
    const char *root = rfsm_pool_text(pool, rfsm_cache_root());
    if (plan)
        add_items(pool, rfsm_pool_text(pool, rfsm_cache_folder(plan)), prefix, &items);
    RFSM_EACH (project, plan ? NULL : rfsm_file_list(pool, root))
        add_items(pool, rfsm_pool_printf(pool, "%s/%s", root, project), prefix, &items);
    qsort((void *)items, RFSM_COUNT(items), sizeof *items, newest_first);
    return items;
}

bool rfsm_folder_remove_later(const char *path, RfsmError **err)
{
    const char *script = "rm -rf -- \"$0\" || { chmod -R u+rwx -- \"$0\"; rm -rf -- \"$0\"; }";
    return rfsm_process_detach(RFSM_STRINGS("sh", "-c", script, path), "/dev/null", err);
}

static const char *trash_path(RfsmPool *pool)
{
    g_autofree char *unique = g_uuid_string_random();
    const char *trash = rfsm_pool_printf(pool, "%s/trash", rfsm_state_folder());
    rfsm_file_make_folder(trash, NULL);
    return rfsm_pool_printf(pool, "%s/%s", trash, unique);
}

static void discard(RfsmPool *pool, const Item *item)
{
    const char *trash = trash_path(pool);
    if (rename(item->path, trash) == 0)
        (item->bytes < SLOW_REMOVAL_BYTES ? rfsm_file_remove : rfsm_folder_remove_later)(trash,
                                                                                         NULL);
}

static void trim(RfsmPool *pool)
{
    const RfsmPolicy *policy = rfsm_policy_load(pool, NULL);
    Items items = list_items(pool, NULL, "");
    struct statvfs disk;
    if (!policy || statvfs(rfsm_state_folder(), &disk) != 0)
        return;
    double space = (double)disk.f_bavail * (double)disk.f_frsize;
    RFSM_EACH (item, items)
        space += (double)item->bytes;
    double room = MIN(RFSM_OR(policy->keep, DEFAULT_GIGABYTES) * 1e9, space / 2);
    GHashTable *counts = rfsm_pool_index(pool);
    RFSM_EACH (item, items)
        if ((double)item->bytes >= room || rfsm_index_count(counts, item->kind, 1) > MAX_OF_A_KIND)
            discard(pool, item);
        else
            room -= (double)item->bytes;
}

void rfsm_shelf_take(const RfsmPlan *plan, const char *name, const char *to)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RFSM_EACH (item, list_items(pool, plan, rfsm_pool_printf(pool, "%s~", name)))
        if (rename(item->path, to) == 0)
            return;
}

void rfsm_shelf_put(const RfsmPlan *plan, const char *name, const char *from, int64_t bytes)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    g_autofree char *folder = rfsm_cache_folder(plan);
    const char *path =
        rfsm_pool_printf(pool, "%s/%s~%08x~%" G_GINT64_FORMAT, folder, name, g_random_int(), bytes);
    utimensat(AT_FDCWD, from, NULL, 0);
    if (rfsm_file_make_folder(folder, NULL) && rename(from, path) == 0)
        trim(pool);
}

typedef struct Linking {
    const char *from, *to;
    GHashTable *inodes;
    int64_t bytes;
    RfsmError *failure;
} Linking;

static bool link_entry(const char *path, const struct stat *status, void *user)
{
    Linking *linking = user;
    g_autofree char *from = g_build_filename(linking->from, path, NULL);
    g_autofree char *to = g_build_filename(linking->to, path, NULL);
    if ((S_ISDIR(status->st_mode) ? mkdir(to, 0700) : link(from, to)) != 0)
        return rfsm_fail_errno(&linking->failure, "cannot link %s", to);
    linking->bytes++; /* so that an empty file or folder is missed too */
    if (!S_ISDIR(status->st_mode) &&
        g_hash_table_add(linking->inodes, GSIZE_TO_POINTER(status->st_ino)))
        linking->bytes += status->st_size;
    return true;
}

/* Gives the size of the files, and a byte for each entry; or -1. */
static int64_t link_all(const char *from, const char *to, RfsmError **err)
{
    g_autoptr(GHashTable) inodes = g_hash_table_new(NULL, NULL);
    Linking linking = {from, to, inodes};
    if (rfsm_file_make_folder(to, &linking.failure))
        rfsm_walk(from, false, link_entry, &linking, &linking.failure);
    if (!linking.failure)
        return linking.bytes;
    rfsm_error_pass(err, &linking.failure);
    return -1;
}

bool rfsm_folder_link(const char *from, const char *to, RfsmError **err)
{
    return link_all(from, to, err) >= 0;
}

bool rfsm_shelf_borrow(const RfsmPlan *plan, const char *prefix, const char *to)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RFSM_EACH (item, list_items(pool, plan, prefix)) {
        /* Its size tells one that a power cut has left short. One that has gone meanwhile cannot be
         * touched. */
        if (link_all(item->path, to, NULL) == item->bytes &&
            utimensat(AT_FDCWD, item->path, NULL, 0) == 0)
            return true;
        rfsm_file_remove(to, NULL);
    }
    return false;
}

void rfsm_shelf_lend(const RfsmPlan *plan, const char *name, const char *from)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const char *copy = rfsm_file_scratch(pool, g_strdup(trash_path(pool)));
    int64_t bytes = link_all(from, copy, NULL);
    if (bytes < 0)
        return;
    rfsm_shelf_drop(plan, rfsm_pool_printf(pool, "%s~", name));
    rfsm_shelf_put(plan, name, copy, bytes);
}

void rfsm_shelf_drop(const RfsmPlan *plan, const char *prefix)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RFSM_EACH (item, list_items(pool, plan, prefix))
        discard(pool, item);
}

bool rfsm_shelf_clear(RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    g_autofree char *root = rfsm_cache_root();
    const char *trash = trash_path(pool);
    g_autofree char *all = g_path_get_dirname(trash);
    if (rename(root, trash) != 0 && errno != ENOENT)
        return rfsm_fail_errno(err, "cannot remove %s", root);
    /* The rest is what a crash has left, or what a run is at work on. */
    RFSM_EACH (name, rfsm_file_list(pool, all))
        rfsm_file_remove(rfsm_pool_printf(pool, "%s/%s", all, name), NULL);
    return rfsm_file_remove(trash, err);
}
