#include "adapters/sandbox/sockets.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The kernel lists a socket again for each connection to it. */
static RfsmTexts list_sockets(RfsmPool *pool)
{
    g_autofree char *table = NULL;
    if (!g_file_get_contents("/proc/net/unix", &table, NULL, NULL))
        return NULL;
    GHashTable *seen = rfsm_pool_index(pool);
    RfsmTexts sockets = NULL;
    RFSM_EACH (row, rfsm_pool_texts(pool, g_strsplit(table, "\n", -1))) {
        const char *name = strstr(row, " /");
        struct stat status;
        if (!name || rfsm_index_count(seen, name, 1) > 1 || stat(name + 1, &status) != 0 ||
            !S_ISSOCK(status.st_mode))
            continue;
        const char *real = rfsm_pool_text(pool, realpath(name + 1, NULL));
        if (real)
            RFSM_APPEND(pool, sockets, real);
    }
    return sockets;
}

RfsmTexts rfsm_sockets_astray(RfsmPool *pool, const RfsmSandbox *sandbox)
{
    RfsmTexts astray = NULL;
    RFSM_EACH (socket, list_sockets(pool))
        for (unsigned i = 0; i < sandbox->mounts->len; i++) {
            const RfsmMount *mount = sandbox->mounts->pdata[i];
            if (mount->access != RFSM_READ_ONLY || !rfsm_path_is_within(socket, mount->source))
                continue;
            const char *inside =
                rfsm_pool_printf(pool, "%s%s", mount->target, socket + strlen(mount->source));
            if (rfsm_sandbox_mount_at(sandbox, inside) == mount &&
                !rfsm_sandbox_gives(sandbox, socket))
                RFSM_APPEND(pool, astray, inside);
        }
    return astray;
}
