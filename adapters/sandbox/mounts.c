#include "adapters/sandbox/sandbox.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "engine/base/fields.h"

bool rfsm_path_is_within(const char *path, const char *folder)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
}

const RfsmMount *rfsm_sandbox_mount_at(const RfsmSandbox *sandbox, const char *path,
                                       const RfsmMount *except)
{
    for (unsigned i = sandbox->mounts->len; i-- > 0;) {
        const RfsmMount *mount = sandbox->mounts->pdata[i];
        if (mount != except && rfsm_path_is_within(path, mount->target))
            return mount;
    }
    return NULL;
}

bool rfsm_sandbox_shows(const RfsmSandbox *sandbox, const char *path)
{
    const RfsmMount *mount = rfsm_sandbox_mount_at(sandbox, path, NULL);
    return !mount || (mount->access != RFSM_HIDDEN && strcmp(mount->source, mount->target) == 0);
}

/* Where `path` leads inside: through the host's links where they show, and by name elsewhere.
 * Nothing can be mounted on a link. */
static char *place(const RfsmSandbox *sandbox, const char *path)
{
    g_autofree char *plain = g_canonicalize_filename(path, "/");
    g_auto(GStrv) names = g_strsplit(plain + 1, "/", -1);
    char *reached = g_strdup("/");
    for (char **name = names; *name; name++) {
        char *next = g_build_filename(reached, *name, NULL);
        bool followed =
            rfsm_sandbox_shows(sandbox, reached) && g_file_test(next, G_FILE_TEST_IS_SYMLINK);
        g_autofree char *real = followed ? realpath(next, NULL) : NULL;
        g_free(reached);
        reached = g_strdup(real ? real : next);
        g_free(next);
    }
    return reached;
}

/* Keeps the mounts in the order in which they are made: a folder before what lies in it. */
static void add(RfsmSandbox *sandbox, const char *source, const char *target, RfsmAccess access)
{
    unsigned at = sandbox->mounts->len;
    for (; at > 0; at--) {
        const RfsmMount *other = sandbox->mounts->pdata[at - 1];
        int order = strcmp(other->target, target);
        if (order == 0)
            g_ptr_array_remove_index(sandbox->mounts, --at);
        if (order <= 0)
            break;
    }
    g_ptr_array_insert(sandbox->mounts, (int)at,
                       RFSM_NEW(sandbox->pool, RfsmMount, source, target, access));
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
        const char *at = rfsm_pool_text(sandbox->pool, place(sandbox, mount->target));
        if (strcmp(at, mount->target) != 0 && g_ptr_array_remove(sandbox->mounts, (void *)mount))
            add(sandbox, mount->source, at, mount->access);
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

void rfsm_sandbox_bind(RfsmSandbox *sandbox, const char *source, const char *target,
                       RfsmAccess access)
{
    const char *real = rfsm_pool_text(sandbox->pool, realpath(source, NULL));
    if (!real)
        return;
    const char *at = rfsm_pool_text(sandbox->pool, place(sandbox, rfsm_or(target, source)));
    const RfsmMount *below = rfsm_sandbox_mount_at(sandbox, at, NULL);
    if (!target && below && rfsm_same(below->target, sandbox->root)) {
        /* The checkout may have the same link, and what lies behind it may know its real path. */
        if (!rfsm_path_is_within(real, sandbox->root) && strcmp(real, source) != 0)
            rfsm_sandbox_bind(sandbox, real, NULL, access);
        if (!has_room(below, real, at))
            return;
    }
    if (access != RFSM_READ_ONLY || strcmp(real, at) != 0 || below)
        add(sandbox, real, at, access);
    if (strcmp(real, at) == 0)
        place_again(sandbox, at);
}

void rfsm_sandbox_hide(RfsmSandbox *sandbox, const char *path)
{
    const char *real = rfsm_pool_text(sandbox->pool, realpath(path, NULL));
    if (real && strcmp(real, "/") != 0)
        add(sandbox, real, real, RFSM_HIDDEN);
}

void rfsm_sandbox_mount_system(RfsmSandbox *sandbox)
{
    /* A read-only socket can still be connected to, and these are where sockets live. */
    rfsm_sandbox_hide(sandbox, "/tmp");
    rfsm_sandbox_hide(sandbox, "/var/tmp");
    rfsm_sandbox_hide(sandbox, "/run");
}
