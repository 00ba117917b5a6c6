#include "adapters/sandbox/sandbox.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "engine/base/fields.h"

enum { MAX_LINKS = 40 };

bool rfsm_path_is_within(const char *path, const char *folder)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
}

bool rfsm_path_has(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static const RfsmMount *topmost(const RfsmSandbox *sandbox, const char *path,
                                const RfsmMount *except)
{
    for (unsigned i = sandbox->mounts->len; i-- > 0;) {
        const RfsmMount *mount = sandbox->mounts->pdata[i];
        if (mount != except && rfsm_path_is_within(path, mount->target))
            return mount;
    }
    return NULL;
}

const RfsmMount *rfsm_sandbox_mount_at(const RfsmSandbox *sandbox, const char *path)
{
    return topmost(sandbox, path, NULL);
}

const RfsmMount *rfsm_sandbox_mount_below(const RfsmSandbox *sandbox, const RfsmMount *mount)
{
    return topmost(sandbox, mount->target, mount);
}

bool rfsm_sandbox_shows(const RfsmSandbox *sandbox, const char *path)
{
    const RfsmMount *mount = rfsm_sandbox_mount_at(sandbox, path);
    return mount && mount->access != RFSM_HIDDEN && strcmp(mount->source, mount->target) == 0;
}

bool rfsm_sandbox_in_project(const RfsmSandbox *sandbox, const char *path)
{
    return sandbox->root && rfsm_path_is_within(path, sandbox->root);
}

bool rfsm_sandbox_gives(const RfsmSandbox *sandbox, const char *path)
{
    for (unsigned i = 0; i < sandbox->mounts->len; i++) {
        const RfsmMount *mount = sandbox->mounts->pdata[i];
        if (mount->origin == RFSM_GIVEN && mount->access != RFSM_HIDDEN &&
            !g_str_equal(mount->source, "/") && rfsm_path_is_within(path, mount->source))
            return true;
    }
    return false;
}

/* Keeps the mounts in the order in which they are made: a folder before what lies in it. */
void rfsm_sandbox_add(RfsmSandbox *sandbox, RfsmMount mount)
{
    unsigned at = sandbox->mounts->len;
    for (; at > 0; at--) {
        const RfsmMount *other = sandbox->mounts->pdata[at - 1];
        int order = strcmp(other->target, mount.target);
        if (order == 0)
            g_ptr_array_remove_index(sandbox->mounts, --at);
        if (order <= 0)
            break;
    }
    g_ptr_array_insert(sandbox->mounts, (int)at, RFSM_COPY(sandbox->pool, RfsmMount, &mount));
}

/* Nothing can be mounted on a link, so each is followed as it will be inside. */
static char *place(RfsmSandbox *sandbox, const char *path, int *links_left)
{
    g_autofree char *plain = g_canonicalize_filename(path, "/");
    g_auto(GStrv) names = g_strsplit(plain + 1, "/", -1);
    char *reached = g_strdup("/");
    for (char **name = names; *name; name++) {
        g_autofree char *folder = reached;
        reached = g_build_filename(folder, *name, NULL);
        const RfsmMount *mount = rfsm_sandbox_mount_at(sandbox, folder);
        bool shown = rfsm_sandbox_shows(sandbox, folder);
        bool unlisted = mount->access == RFSM_HIDDEN &&
                        (mount->origin == RFSM_SYSTEM || g_str_equal(mount->target, "/"));
        g_autofree char *link = shown || unlisted ? g_file_read_link(reached, NULL) : NULL;
        if (!link || --*links_left < 0)
            continue;
        const char *next = rfsm_pool_text(sandbox->pool, g_canonicalize_filename(link, folder));
        const char *at = rfsm_pool_text(sandbox->pool, reached);
        if (!shown)
            rfsm_sandbox_add(sandbox, (RfsmMount){next, at, RFSM_LINKED, RFSM_SYSTEM});
        reached = place(sandbox, next, links_left);
    }
    return reached;
}

const char *rfsm_sandbox_place(RfsmSandbox *sandbox, const char *path)
{
    return rfsm_pool_text(sandbox->pool, place(sandbox, path, &(int){MAX_LINKS}));
}

/* The links in `folder` have come into view, and earlier mounts may lie behind them. */
static void place_again(RfsmSandbox *sandbox, const char *folder)
{
    const RfsmMount *const *within = NULL;
    for (unsigned i = 0; i < sandbox->mounts->len; i++) {
        const RfsmMount *mount = sandbox->mounts->pdata[i];
        if (rfsm_path_is_within(mount->target, folder) && strcmp(mount->target, folder) != 0)
            RFSM_APPEND(sandbox->pool, within, mount);
    }
    RFSM_EACH (mount, within) {
        if (mount->access == RFSM_LINKED) {
            if (rfsm_sandbox_mount_below(sandbox, mount)->access != RFSM_HIDDEN)
                g_ptr_array_remove(sandbox->mounts, (void *)mount);
            continue;
        }
        const char *at = rfsm_sandbox_place(sandbox, mount->target);
        if (strcmp(at, mount->target) != 0 && g_ptr_array_remove(sandbox->mounts, (void *)mount))
            rfsm_sandbox_add(sandbox, (RfsmMount){mount->source, at, mount->access, mount->origin});
    }
}

/* Whether the checkout has a place at `at` to mount `real` on, or one can be made there. */
static bool has_room(const RfsmMount *checkout, const char *real, const char *at)
{
    g_autofree char *way = g_strconcat(checkout->source, at + strlen(checkout->target), NULL);
    bool folder = g_file_test(real, G_FILE_TEST_IS_DIR);
    for (; strlen(way) > strlen(checkout->source); *strrchr(way, '/') = '\0', folder = true) {
        struct stat status;
        if (lstat(way, &status) == 0 ? S_ISLNK(status.st_mode) || S_ISDIR(status.st_mode) != folder
                                     : checkout->access != RFSM_WRITABLE)
            return false;
    }
    return strcmp(at, checkout->target) != 0;
}

void rfsm_sandbox_mount(RfsmSandbox *sandbox, RfsmMount mount)
{
    const char *real = rfsm_pool_text(sandbox->pool, realpath(mount.source, NULL));
    if (!real)
        return;
    const char *at = rfsm_sandbox_place(sandbox, rfsm_or(mount.target, mount.source));
    const RfsmMount *below = rfsm_sandbox_mount_at(sandbox, at);
    if (!mount.target && rfsm_same(below->target, sandbox->root)) {
        /* The checkout may have the same link, and what lies behind it may know its real path. */
        if (!rfsm_path_is_within(real, sandbox->root) && strcmp(real, mount.source) != 0)
            rfsm_sandbox_mount(sandbox, (RfsmMount){real, NULL, mount.access, mount.origin});
        if (!has_room(below, real, at))
            return;
    }
    /* A device on a read-only mount cannot be opened. */
    if (below->access == RFSM_KERNEL && mount.access == RFSM_READ_ONLY && strcmp(real, at) == 0)
        return;
    rfsm_sandbox_add(sandbox, (RfsmMount){real, at, mount.access, mount.origin});
    if (strcmp(real, at) == 0 && mount.access != RFSM_HIDDEN)
        place_again(sandbox, at);
}

void rfsm_sandbox_bind(RfsmSandbox *sandbox, const char *source, const char *target,
                       RfsmAccess access)
{
    rfsm_sandbox_mount(sandbox, (RfsmMount){source, target, access});
}

void rfsm_sandbox_hide(RfsmSandbox *sandbox, const char *path)
{
    const char *real = rfsm_pool_text(sandbox->pool, realpath(path, NULL));
    if (!real || strcmp(real, "/") == 0)
        return;
    const RfsmMount *mount = rfsm_sandbox_mount_at(sandbox, real);
    if (mount->origin != RFSM_BASIC || strcmp(mount->target, real) != 0)
        rfsm_sandbox_add(sandbox, (RfsmMount){real, real, RFSM_HIDDEN});
}

void rfsm_sandbox_scratch(RfsmSandbox *sandbox, const char *path)
{
    rfsm_sandbox_mount(sandbox, (RfsmMount){path, path, RFSM_HIDDEN, RFSM_BASIC});
}

void rfsm_sandbox_mount_system(RfsmSandbox *sandbox)
{
    rfsm_sandbox_add(sandbox, (RfsmMount){"/", "/", RFSM_HIDDEN, RFSM_BASIC});
    RFSM_EACH (path, RFSM_STRINGS("/dev", "/proc"))
        rfsm_sandbox_add(sandbox, (RfsmMount){path, path, RFSM_KERNEL, RFSM_BASIC});
    RFSM_EACH (path, RFSM_STRINGS("/tmp", "/var/tmp", "/run"))
        rfsm_sandbox_scratch(sandbox, path);
}
