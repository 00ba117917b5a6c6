#include "adapters/git/landed.h"

#include <string.h>

#include "adapters/git/diff.h"
#include "adapters/git/git.h"
#include "adapters/git/objects.h"

/* Past these, work counts as not landed; but any number of paths can be searched for. */
enum { MAX_OWN_COMMITS = 200, MAX_FILE_BYTES = 16 << 20, MAX_NAMED_PATHS = 500 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_tree_entry, git_tree_entry_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(git_merge_file_result, git_merge_file_result_free)

static RfsmTexts list_commits(RfsmPool *pool, const RfsmStore *store, RfsmTexts args)
{
    g_autofree char *lines = rfsm_git_text(&(RfsmGit){.folder = store->project->root}, args, NULL);
    return lines ? rfsm_pool_texts(pool, g_strsplit(lines, "\n", -1)) : NULL;
}

/* Whether merging the change into the blob `now` would leave that as it is. */
static bool adds_nothing(RfsmStore *store, const RfsmChange *change, const char *now)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const char *ids[] = {change->old_id, now, change->new_id};
    git_merge_file_input sides[G_N_ELEMENTS(ids)];
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++) {
        sides[i] = (git_merge_file_input)GIT_MERGE_FILE_INPUT_INIT;
        sides[i].ptr = rfsm_pool_text(
            pool, rfsm_store_blob(store, ids[i], MAX_FILE_BYTES, &sides[i].size, NULL));
        if (!sides[i].ptr || memchr(sides[i].ptr, '\0', sides[i].size))
            return false;
    }
    g_auto(git_merge_file_result) merged = {0};
    return git_merge_file(&merged, &sides[0], &sides[1], &sides[2], NULL) == 0 &&
           merged.automergeable && merged.len == sides[1].size &&
           (!merged.len || memcmp(merged.ptr, sides[1].ptr, merged.len) == 0);
}

static bool has_change(RfsmStore *store, const git_tree *tree, const RfsmChange *change)
{
    g_autoptr(git_tree_entry) entry = NULL;
    int found = git_tree_entry_bypath(&entry, tree, change->path);
    if (found != 0 && found != GIT_ENOTFOUND)
        return false;
    unsigned mode = entry ? git_tree_entry_filemode(entry) : 0;
    if (!mode || mode == RFSM_MODE_FOLDER || !change->new_mode)
        return !change->new_mode && (!mode || mode == RFSM_MODE_FOLDER);
    if (mode != change->new_mode && change->old_mode != change->new_mode)
        return false;
    g_autofree char *id = rfsm_objects_name(git_tree_entry_id(entry));
    if (g_str_equal(id, change->new_id))
        return true;
    return !g_str_equal(id, change->old_id) && rfsm_mode_is_file(mode) &&
           rfsm_mode_is_file(change->old_mode) && adds_nothing(store, change, id);
}

static bool has_all(RfsmStore *store, const char *commit, RfsmDiff changes)
{
    g_autoptr(git_tree) tree = rfsm_objects_tree(store, commit, NULL);
    RFSM_EACH (change, changes)
        if (!tree || !has_change(store, tree, change))
            return false;
    return true;
}

bool rfsm_landed(RfsmStore *store, const char *tip, RfsmTexts replaces, const char *target)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    /* A line that starts with a dash is where the two have parted. */
    RfsmTexts own = list_commits(
        pool, store, RFSM_STRINGS("rev-list", "--boundary", tip, "--not", target, "--"));
    if (!own || !*own || RFSM_COUNT(own) > MAX_OWN_COMMITS || *RFSM_LAST(own) != '-')
        return own && !*own;
    /* The way from each commit counts: one that takes back a part of an earlier one is work too. */
    RfsmDiff changes = NULL;
    RFSM_EXTEND(pool, own, replaces);
    RFSM_EACH (commit, own + 1) {
        RfsmDiff more = rfsm_diff_changes(pool, store, commit + (*commit == '-'), tip, NULL);
        if (!more)
            return false;
        RFSM_EXTEND(pool, changes, more);
    }
    if (!RFSM_COUNT(changes))
        return false;
    RfsmTexts args = RFSM_STRINGS("rev-list", "--reverse", target, "--not", tip, "--");
    RFSM_EACH (change, RFSM_COUNT(changes) <= MAX_NAMED_PATHS ? changes : NULL)
        RFSM_APPEND(pool, args, change->path);
    RFSM_EACH (commit, list_commits(pool, store, args))
        if (has_all(store, commit, changes))
            return true;
    return false;
}
