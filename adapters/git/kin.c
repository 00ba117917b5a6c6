#include "adapters/git/kin.h"

#include <string.h>

#include "adapters/git/git.h"
#include "adapters/git/objects.h"

/* Sets *answer to what git prints, or to NULL if it says no. */
static bool ask(RfsmPool *pool, RfsmStore *store, const char *first, RfsmTexts more,
                const char **answer, RfsmError **err)
{
    RfsmTexts args = RFSM_STRINGS("merge-base", first);
    RFSM_EXTEND(pool, args, more);
    const char *objects = rfsm_pool_printf(pool, "GIT_OBJECT_DIRECTORY=%s", store->objects);
    g_auto(RfsmResult) result = {0};
    *answer = NULL;
    if (!rfsm_git_try(&(RfsmGit){store->project->root, RFSM_STRINGS(objects)}, args, &result, err))
        return false;
    if (result.status == 0)
        *answer = rfsm_pool_text(pool, g_strchomp(g_strdup(result.out->str)));
    return result.status <= 1 || rfsm_git_fail(args, &result, err);
}

bool rfsm_kin_contains(RfsmStore *store, const char *commit, const char *other)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const char *yes = NULL;
    return g_str_equal(commit, other) ||
           (ask(pool, store, "--is-ancestor", RFSM_STRINGS(other, commit), &yes, NULL) && yes);
}

bool rfsm_kin_fork(RfsmPool *pool, RfsmStore *store, const char *commit, RfsmTexts others,
                   const char **fork, RfsmError **err)
{
    return ask(pool, store, commit, others, fork, err);
}

RfsmTexts rfsm_kin_heads(RfsmPool *pool, RfsmStore *store, RfsmTexts commits, RfsmError **err)
{
    if (RFSM_COUNT(commits) < 2)
        return commits;
    const char *kept = NULL;
    if (!ask(pool, store, "--independent", commits, &kept, err))
        return NULL;
    if (!kept)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_GIT, NULL, "git cannot read the history"));
    RfsmTexts heads = NULL;
    RFSM_EACH (commit, commits)
        if (strstr(kept, commit) && !rfsm_texts_have(heads, commit))
            RFSM_APPEND(pool, heads, commit);
    return heads;
}
