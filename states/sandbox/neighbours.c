#include "states/sandbox/neighbours.h"

#include <stdlib.h>
#include <string.h>

#include "engine/base/file.h"

enum { MAX_POINTER_BYTES = 8192 };

static void hide(RfsmSandbox *sandbox, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    if (!real || !rfsm_sandbox_shows(sandbox, real) || rfsm_sandbox_gives(sandbox, real))
        return;
    /* No program would start without /etc, which some keep in git. */
    const RfsmMount *mount = rfsm_sandbox_mount_at(sandbox, real);
    if (mount->origin != RFSM_SYSTEM || !g_str_equal(mount->target, real))
        rfsm_sandbox_hide(sandbox, real);
}

/* The path that one of git's files in `folder` holds, or NULL. */
static const char *follow(RfsmPool *pool, const char *folder, const char *name)
{
    const char *file = rfsm_pool_printf(pool, "%s/%s", folder, name);
    char *text = g_file_test(file, G_FILE_TEST_IS_REGULAR)
                     ? rfsm_pool_text(pool, rfsm_file_read(file, MAX_POINTER_BYTES, NULL, NULL))
                     : NULL;
    if (!text)
        return NULL;
    text += g_str_has_prefix(text, "gitdir: ") ? strlen("gitdir: ") : 0;
    return rfsm_pool_text(pool, g_canonicalize_filename(g_strchomp(text), folder));
}

/* Read from git's files, since starting git would take longer than all the rest of a sandbox. */
static void hide_worktrees(RfsmPool *pool, RfsmSandbox *sandbox)
{
    const char *own = rfsm_or(follow(pool, sandbox->root, ".git"),
                              rfsm_pool_printf(pool, "%s/.git", sandbox->root));
    const char *common = rfsm_or(follow(pool, own, "commondir"), own);
    const char *linked = rfsm_pool_printf(pool, "%s/worktrees", common);
    RfsmTexts marks = RFSM_STRINGS(common);
    RFSM_EACH (name, rfsm_file_list(pool, linked)) {
        const char *mark = follow(pool, rfsm_pool_printf(pool, "%s/%s", linked, name), "gitdir");
        if (mark)
            RFSM_APPEND(pool, marks, mark);
    }
    RFSM_EACH (mark, marks)
        hide(sandbox, g_str_has_suffix(mark, "/.git")
                          ? rfsm_pool_text(pool, g_path_get_dirname(mark))
                          : mark);
}

void rfsm_neighbours_hide(RfsmSandbox *sandbox)
{
    if (!sandbox->root)
        return;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    hide_worktrees(pool, sandbox);
    for (const char *slash = sandbox->root; (slash = strchr(slash + 1, '/'));) {
        const char *folder =
            rfsm_pool_printf(pool, "%.*s", (int)(slash - sandbox->root), sandbox->root);
        RFSM_EACH (name,
                   rfsm_sandbox_shows(sandbox, folder) ? rfsm_file_list(pool, folder) : NULL) {
            const char *path = rfsm_pool_printf(pool, "%s/%s", folder, name);
            if (rfsm_path_has(path, ".git"))
                hide(sandbox, path);
        }
    }
}
