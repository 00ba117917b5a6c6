#include "adapters/git/sparse.h"

#include <stdlib.h>
#include <string.h>

#include "adapters/git/git.h"
#include "adapters/git/objects.h"
#include "engine/base/file.h"

RfsmDiff rfsm_sparse_left_out(RfsmPool *pool, const RfsmProject *project, RfsmError **err)
{
    RfsmDiff entries = RFSM_EMPTY;
    if (!project->git ||
        !g_file_test(rfsm_pool_printf(pool, "%s/info/sparse-checkout", project->git_dir),
                     G_FILE_TEST_EXISTS))
        return entries;
    g_auto(GStrv) lines = rfsm_git_list(&(RfsmGit){.folder = project->root},
                                        RFSM_STRINGS("ls-files", "-z", "-t", "--stage"), err);
    RFSM_EACH (line, (RfsmTexts)lines) { /* "S 100644 <id> 0\t<path>" */
        if (*line != 'S')
            continue;
        char *id = NULL;
        unsigned mode = strtoul(line + 2, &id, 8);
        rfsm_diff_add(pool, &entries, strchr(line, '\t') + 1, mode, id + 1);
    }
    return lines ? entries : NULL;
}

bool rfsm_sparse_include(const RfsmProject *project, RfsmTexts paths, RfsmError **err)
{
    g_autoptr(GString) list = g_string_new(NULL);
    RFSM_EACH (path, paths)
        rfsm_git_join(list, path);
    /* A sparse index has one entry for a whole folder. */
    const RfsmGit git = {project->root, .config = RFSM_STRINGS("index.sparse=false"), list};
    return !list->len ||
           rfsm_git_run(&git, RFSM_STRINGS("update-index", "--no-skip-worktree", "-z", "--stdin"),
                        err);
}

/* Told without starting git, as most repositories are whole. */
static bool is_partial(RfsmPool *pool, const RfsmProject *project)
{
    RFSM_EACH (name, rfsm_file_list(pool, rfsm_pool_printf(pool, "%s/pack", project->objects)))
        if (g_str_has_suffix(name, ".promisor"))
            return true;
    return false;
}

size_t rfsm_sparse_count_unfetched(RfsmStore *store, const char *commit)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    if (!store->project->git || !is_partial(pool, store->project))
        return 0;
    /* What earlier runs have fetched is in the store. */
    RfsmTexts env = RFSM_STRINGS(rfsm_pool_printf(pool, "GIT_OBJECT_DIRECTORY=%s", store->objects));
    g_autofree char *lines = rfsm_git_text(
        &(RfsmGit){store->project->root, env},
        RFSM_STRINGS("rev-list", "--objects", "--no-walk", "--quiet", "--missing=print", commit),
        NULL);
    size_t count = 0;
    for (const char *at = lines; at && *at; at++)
        count += *at == '?';
    return count;
}
