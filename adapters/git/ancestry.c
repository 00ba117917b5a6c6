#include "adapters/git/ancestry.h"

#include <stdio.h>
#include <string.h>

#include "adapters/git/base.h"
#include "adapters/git/git.h"
#include "adapters/git/packs.h"
#include "engine/base/file.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_tag, git_tag_free)

/* Whether `oid` is packed, or is a tag of what is. Adds the tag objects on the way to `tags`. */
static bool leads_in(const RfsmPacking *packing, const git_oid *oid, bool peel, GString *tags)
{
    if (git_odb_exists(packing->odb, oid))
        return true;
    g_autoptr(git_tag) tag = NULL;
    if (!peel || git_tag_lookup(&tag, packing->store->repository, oid) != 0 ||
        !leads_in(packing, git_tag_target_id(tag), true, tags))
        return false;
    g_string_append_printf(tags, "%s\n", git_oid_tostr_s(oid));
    return true;
}

/* Tests compare with such a branch. One that has moved on is put back to where `commit` left it. */
static bool rewind_trunk(const RfsmPacking *packing, const char *ref, const char *commit,
                         git_oid *tip)
{
    if (!g_regex_match_simple("^refs/(heads|remotes/[^/]+)/(HEAD|main|master|trunk|develop)$", ref,
                              G_REGEX_RAW, 0))
        return false;
    g_autofree char *fork = rfsm_git_text(&(RfsmGit){.folder = packing->store->project->root},
                                          RFSM_STRINGS("merge-base", commit, ref), NULL);
    return fork && git_oid_fromstr(tip, fork) == 0 && git_odb_exists(packing->odb, tip);
}

static bool choose_refs(const RfsmPacking *packing, const char *commit, GString *refs,
                        GString *tags, RfsmError **err)
{
    g_autofree char *all =
        rfsm_git_text(&(RfsmGit){.folder = packing->store->project->root},
                      RFSM_STRINGS("for-each-ref", "--format=%(objectname) %(refname)",
                                   "refs/heads", "refs/remotes", "refs/tags"),
                      err);
    if (!all)
        return false;
    RFSM_EACH (line, rfsm_pool_texts(packing->pool, g_strsplit(all, "\n", -1))) {
        git_oid oid;
        const char *space = strchr(line, ' ');
        if (space && git_oid_fromstr(&oid, line) == 0 &&
            (leads_in(packing, &oid, g_str_has_prefix(space, " refs/tags/"), tags) ||
             rewind_trunk(packing, space + 1, commit, &oid)))
            g_string_append_printf(refs, "%s%s\n", git_oid_tostr_s(&oid), space);
    }
    return true;
}

static bool copy_shallow(const RfsmPacking *packing, RfsmError **err)
{
    const RfsmProject *project = packing->store->project;
    g_autofree char *own = g_build_filename(packing->folder, "shallow", NULL);
    g_autofree char *users =
        project->git ? g_build_filename(project->common_dir, "shallow", NULL) : NULL;
    if (!users || !g_file_test(users, G_FILE_TEST_EXISTS))
        return rfsm_file_remove(own, err);
    g_autofree char *text = rfsm_file_read(users, G_MAXINT, NULL, err);
    return text && rfsm_file_remove(own, err) && rfsm_file_write(own, text, -1, 0600, err);
}

static bool make(RfsmStore *store, const char *base, const char *folder, const RfsmLender *lender,
                 RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmPacking packing = {pool, store, folder};
    const char *name = rfsm_pool_printf(pool, "ancestry.%s", strrchr(store->path, '/') + 1);
    g_autofree char *commit = NULL;
    if (!rfsm_base_committed(store, base, &commit, err) || !rfsm_file_remove(folder, err))
        return false;
    if (lender->borrow)
        lender->borrow(lender->user, name, folder);
    g_autoptr(GString) refs = g_string_new(NULL);
    g_autoptr(GString) tags = g_string_new(NULL);
    if (!copy_shallow(&packing, err) || !rfsm_packs_reach(&packing, commit, err) ||
        (commit && !choose_refs(&packing, commit, refs, tags, err)) ||
        !rfsm_packs_finish(&packing, base, tags, err))
        return false;
    if (packing.changed && lender->lend)
        lender->lend(lender->user, name, folder);
    return rfsm_file_write(rfsm_pool_printf(pool, "%s/packed-refs", folder), refs->str, -1, 0600,
                           err);
}

char *rfsm_ancestry_folder(RfsmStore *store, const char *base, const char *parent,
                           const RfsmLender *lender, RfsmError **err)
{
    g_autofree char *folder =
        g_strdup_printf("%s/ancestry-%s-%s", parent, strrchr(store->path, '/') + 1, base);
    if (g_file_test(folder, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&folder);
    /* Runs that start together wait for the first, and borrow its packs. */
    g_autofree char *lock_path = rfsm_store_file(store, "ancestry.lock");
    g_autoptr(RfsmLock) lock = rfsm_lock_take(lock_path, true, err);
    if (!lock || g_file_test(folder, G_FILE_TEST_EXISTS))
        return lock ? g_steal_pointer(&folder) : NULL;
    g_autofree char *draft = g_strconcat(folder, ".new", NULL);
    if (!make(store, base, draft, lender, err))
        return NULL;
    if (rename(draft, folder) != 0)
        return RFSM_NULL(rfsm_fail_errno(err, "cannot make %s", folder));
    return g_steal_pointer(&folder);
}
