#include "adapters/git/hooks.h"

#include <string.h>
#include <unistd.h>

#include "adapters/git/objects.h"
#include "engine/base/file.h"

enum { MAX_HOOK_BYTES = 64 << 10 };

static const char *folder_of(RfsmPool *pool, const RfsmStore *store)
{
    const char *given = store->hooks;
    if (!given)
        return rfsm_pool_printf(pool, "%s/hooks", store->project->common_dir);
    bool home = g_str_has_prefix(given, "~/");
    return rfsm_pool_text(pool,
                          g_canonicalize_filename(given + (home ? 2 : 0),
                                                  home ? g_get_home_dir() : store->project->root));
}

const char *rfsm_hooks_notice(RfsmPool *pool, const RfsmStore *store)
{
    if (!store->project->git)
        return NULL;
    const char *folder = folder_of(pool, store), *example = "make lint";
    const char *inside = rfsm_pool_printf(pool, "%s/", store->project->root);
    RfsmTexts found = NULL;
    RFSM_EACH (name, RFSM_STRINGS("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit",
                                  "pre-push")) {
        const char *path = rfsm_pool_printf(pool, "%s/%s", folder, name);
        if (access(path, X_OK) != 0)
            continue;
        /* Husky has a stub for every hook in _/, and the real ones above that. */
        if (g_str_has_suffix(folder, "/_"))
            path = rfsm_pool_printf(pool, "%.*s%s", (int)strlen(folder) - 1, folder, name);
        g_autofree char *text = rfsm_file_read(path, MAX_HOOK_BYTES, NULL, NULL);
        /* rfsm does the work of Git LFS's hooks itself. */
        if (access(path, F_OK) != 0 ||
            (text && g_regex_match_simple("\\A#!.*\ncommand -v git-lfs .*\ngit lfs .*\\s*\\z", text,
                                          G_REGEX_RAW, 0)))
            continue;
        if (!found && text && strstr(text, "pre-commit.com"))
            example = "pre-commit run --all-files";
        else if (!found && g_str_has_prefix(path, inside) && !strstr(path, "/.git/") &&
                 !strstr(name, "-msg"))
            example = rfsm_pool_printf(pool, "sh %s", path + strlen(inside));
        RFSM_APPEND(pool, found, name);
    }
    g_autofree char *names = rfsm_texts_join(found, ", ");
    return found
               ? rfsm_pool_printf(pool,
                                  "Your git hooks (%s) will not run. To hold the change to their "
                                  "checks, add those to `tests` in .rfsm/config.yaml, as in `%s`.",
                                  names, example)
               : NULL;
}
