#include "adapters/git/tips.h"

#include <string.h>

#include "adapters/git/branch.h"
#include "adapters/git/git.h"

#define HEADS "refs/heads/"

/* Records of `width` fields, each of which git was asked to end with a NUL. */
static const RfsmTexts *read_records(RfsmPool *pool, const RfsmProject *project, RfsmTexts args,
                                     size_t width, RfsmError **err)
{
    GStrv fields = rfsm_git_list(&(RfsmGit){.folder = project->root}, args, err);
    const RfsmTexts *records = rfsm_pool_texts(pool, fields) ? RFSM_EMPTY : NULL;
    for (size_t at = 0, count = RFSM_COUNT(fields); at + width <= count; at += width) {
        g_strchug(fields[at]); /* the newline after the last record */
        RFSM_APPEND(pool, records, (RfsmTexts)fields + at);
    }
    return records;
}

RfsmRefs rfsm_tip_list(RfsmPool *pool, const RfsmProject *project, RfsmTexts folders,
                       RfsmError **err)
{
    enum { KEY, COMMIT, UPSTREAM, WORKTREE, FIELDS };
    RfsmTexts args = RFSM_STRINGS(
        "for-each-ref", "--format=%(refname)%00%(objectname)%00%(upstream)%00%(worktreepath)%00");
    RFSM_EXTEND(pool, args, folders);
    const RfsmTexts *records = read_records(pool, project, args, FIELDS, err);
    RfsmRefs refs = records ? RFSM_EMPTY : NULL;
    RFSM_EACH (record, records)
        RFSM_APPEND(pool, refs,
                    RFSM_NEW(pool, RfsmRef, record[KEY],
                             strchr(record[KEY] + strlen("refs/"), '/') + 1, record[COMMIT],
                             record[UPSTREAM], record[WORKTREE]));
    return refs;
}

bool rfsm_tip_find(RfsmPool *pool, const RfsmProject *project, const char *name,
                   const RfsmTip **tip, RfsmError **err)
{
    RfsmRefs refs = rfsm_tip_list(pool, project, RFSM_STRINGS(HEADS), err);
    const char *remote = rfsm_pool_printf(pool, "refs/remotes/%s", name);
    const char *twin = strchr(name, '/') ? strchr(name, '/') + 1 : NULL;
    const RfsmRef *found = NULL;
    /* Any topic may track a remote's main branch; its twin has its name too. */
    RFSM_EACH (ref, refs)
        if (g_str_equal(ref->name, name) ||
            (!found && rfsm_same(ref->name, twin) && g_str_equal(ref->upstream, remote)))
            found = ref;
    *tip = NULL;
    if (!found)
        return refs != NULL;
    char *upstream =
        *found->upstream ? rfsm_project_resolve(project, found->upstream, NULL, NULL) : NULL;
    *tip = RFSM_NEW(pool, RfsmTip, found->name, found->commit, rfsm_pool_text(pool, upstream),
                    *found->worktree ? found->worktree : NULL);
    return true;
}

/* A reflog moves with its branch, and says what that was called. */
bool rfsm_tip_follow(RfsmPool *pool, const RfsmProject *project, const char *name,
                     const char *commit, const RfsmTip **tip, RfsmError **err)
{
    if (!rfsm_tip_find(pool, project, name, tip, err))
        return false;
    if (*tip && g_str_equal((*tip)->commit, commit))
        return true;
    enum { SELECTOR, COMMIT, MESSAGE, FIELDS };
    RfsmTexts args = RFSM_STRINGS("log", "--walk-reflogs", "--no-show-signature", "--branches",
                                  "--format=%gD%x00%H%x00%gs%x00");
    const RfsmTexts *records = read_records(pool, project, args, FIELDS, err);
    const char *renaming = rfsm_pool_printf(pool, "Branch: renamed " HEADS "%s to ", name);
    GHashTable *had_commit = rfsm_pool_index(pool);
    RfsmTexts renamed = NULL;
    bool reused = false;
    RFSM_EACH (record, records) {
        const char *ref = record[SELECTOR];
        ref += g_str_has_prefix(ref, HEADS) ? strlen(HEADS) : 0;
        char *branch = rfsm_pool_text(pool, g_strndup(ref, g_strrstr(ref, "@{") - ref));
        if (g_str_equal(record[COMMIT], commit))
            g_hash_table_add(had_commit, branch);
        if (g_str_has_prefix(record[MESSAGE], renaming))
            RFSM_APPEND(pool, renamed, branch);
        reused |= g_str_equal(branch, name) && g_str_equal(record[MESSAGE], RFSM_BRANCH_DELIVERED);
    }
    RFSM_EACH (branch, renamed)
        if (g_hash_table_contains(had_commit, branch))
            return rfsm_tip_find(pool, project, branch, tip, err);
    if (reused && !g_hash_table_contains(had_commit, name))
        *tip = NULL; /* by another run */
    return records != NULL;
}

bool rfsm_tip_advance(const RfsmProject *project, const RfsmTip *tip, const char *commit,
                      const char *why, RfsmError **err)
{
    g_autofree char *action = g_strconcat("GIT_REFLOG_ACTION=", why, NULL);
    g_autofree char *move = g_strconcat(commit, ":" HEADS, tip->name, NULL);
    g_autofree char *no_options = g_strdup_printf("branch.%s.mergeOptions=", tip->name);
    const RfsmGit git = {rfsm_or(tip->worktree, project->root), RFSM_STRINGS(action),
                         RFSM_STRINGS(no_options, "submodule.recurse=false")};
    /* Unlike update-ref, fetch leaves a branch alone that is being rebased or bisected. */
    RfsmTexts args = tip->worktree
                         ? RFSM_STRINGS("merge", "--quiet", "--ff-only", "--no-autostash",
                                        "--no-overwrite-ignore", commit)
                         : RFSM_STRINGS("fetch", "--no-tags", "--no-write-fetch-head", "--no-prune",
                                        "--recurse-submodules=no", ".", move);
    g_autoptr(RfsmError) cause = NULL;
    if (rfsm_git_run(&git, args, &cause))
        return true;
    return cause->code == RFSM_ERROR_GIT
               ? rfsm_fail(err, RFSM_ERROR_CONFLICT, "clear what is in the way, and land it again",
                           "%s was not moved: %s", tip->name, cause->message)
               : rfsm_error_pass(err, &cause);
}
