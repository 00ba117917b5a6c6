#include "adapters/git/kin.h"

#include <string.h>

#include "adapters/git/git.h"
#include "adapters/git/objects.h"

static const char *ask(RfsmPool *pool, RfsmStore *store, const char *first, RfsmTexts more,
                       RfsmError **err)
{
    RfsmTexts args = RFSM_STRINGS("merge-base", first);
    RFSM_EXTEND(pool, args, more);
    const char *objects = rfsm_pool_printf(pool, "GIT_OBJECT_DIRECTORY=%s", store->objects);
    return rfsm_pool_text(
        pool, rfsm_git_text(&(RfsmGit){store->project->root, RFSM_STRINGS(objects)}, args, err));
}

bool rfsm_kin_contains(RfsmStore *store, const char *commit, const char *other)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    return g_str_equal(commit, other) ||
           ask(pool, store, "--is-ancestor", RFSM_STRINGS(other, commit), NULL);
}

const char *rfsm_kin_fork(RfsmPool *pool, RfsmStore *store, const char *commit, RfsmTexts others)
{
    return ask(pool, store, commit, others, NULL);
}

RfsmTexts rfsm_kin_heads(RfsmPool *pool, RfsmStore *store, RfsmTexts commits, RfsmError **err)
{
    if (RFSM_COUNT(commits) < 2)
        return commits;
    const char *kept = ask(pool, store, "--independent", commits, err);
    RfsmTexts heads = NULL;
    RFSM_EACH (commit, kept ? commits : NULL)
        if (strstr(kept, commit) && !rfsm_texts_have(heads, commit))
            RFSM_APPEND(pool, heads, commit);
    return heads;
}
