#include "adapters/git/base.h"

#include <stdlib.h>
#include <string.h>

#include "adapters/git/files.h"
#include "adapters/git/kin.h"
#include "adapters/git/merge.h"
#include "adapters/git/objects.h"

static const char snapshot_message[] = "Uncommitted changes from before the run\n";

/* Enters what the user's index tracks, so that a tracked file stays so even if it is ignored.
 * `absent` gets the paths that a sparse checkout leaves out, which are not deletions. */
static bool enter_tracked(const RfsmFiles *files, GHashTable *absent, RfsmError **err)
{
    g_auto(GStrv) lines = rfsm_git_list(&(RfsmGit){.folder = files->folder},
                                        RFSM_STRINGS("ls-files", "-z", "-t", "--stage"), err);
    if (!lines)
        return false;
    RfsmDiff entries = NULL;
    for (char **line = lines; *line; line++) { /* "H 100644 <id> 0\t<path>" */
        const char *path = strchr(*line, '\t') + 1;
        if (**line == 'M')
            return rfsm_fail(err, RFSM_ERROR_CONFLICT, "finish or abort the merge first",
                             "%s has an unresolved conflict", path);
        char *id = NULL;
        unsigned mode = strtoul(*line + 2, &id, 8);
        rfsm_diff_add(files->pool, &entries, path, mode, id + 1);
        if (**line == 'S')
            g_hash_table_add(absent, g_strdup(path));
    }
    return rfsm_files_enter(files, entries, err);
}

static char *snapshot(RfsmStore *store, RfsmError **err)
{
    const RfsmProject *project = store->project;
    g_autofree char *inside = g_build_path("/", project->root, "/", NULL);
    if (g_str_has_prefix(store->path, inside))
        return RFSM_NULL(rfsm_fail(
            err, RFSM_ERROR_USAGE, "go to the project's own folder, or set XDG_STATE_HOME",
            "%s holds rfsm's own state, so it cannot be snapshotted", project->root));
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    g_autoptr(GHashTable) absent = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const RfsmFiles *files = rfsm_files_of_user(pool, store, err);
    if (!files || (project->git && !enter_tracked(files, absent, err)))
        return NULL;
    RfsmSurvey *survey = rfsm_files_survey(files, NULL, NULL, err);
    if (!survey)
        return NULL;
    RfsmDiff stale = g_steal_pointer(&survey->stale);
    RFSM_EACH (entry, stale)
        if (entry->new_mode || !g_hash_table_contains(absent, entry->path))
            RFSM_APPEND(pool, survey->stale, entry);

    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *tree = rfsm_files_snapshot(files, survey, &(RfsmIntake){problems}, err);
    if (tree && problems->len)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_GIT, "mend it, or name it in .gitignore", "%s",
                                   (char *)problems->pdata[0]));
    return g_steal_pointer(&tree);
}

char *rfsm_base_snapshot(RfsmStore *store, GStrv *uncommitted, RfsmError **err)
{
    g_autoptr(RfsmError) cause = NULL;
    g_autofree char *head = rfsm_project_resolve(store->project, NULL, NULL, &cause);
    if (!head && cause->code != RFSM_ERROR_NOT_FOUND)
        return RFSM_NULL(rfsm_error_pass(err, &cause));
    g_autofree char *tree = snapshot(store, err);
    if (!tree || !rfsm_store_own(store, head, tree, err))
        return NULL;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmDiff changes = head ? rfsm_diff_changes(pool, store, head, tree, err) : RFSM_EMPTY;
    if (!changes)
        return NULL;
    char *commit = head && !*changes ? g_steal_pointer(&head)
                                     : rfsm_store_commit(store, tree, head, snapshot_message, err);
    if (commit && uncommitted) {
        *uncommitted = g_new0(char *, RFSM_COUNT(changes) + 1);
        for (size_t i = 0; changes[i]; i++)
            (*uncommitted)[i] = g_strdup(changes[i]->path);
    }
    return commit;
}

bool rfsm_base_committed(RfsmStore *store, const char *commit, char **committed, RfsmError **err)
{
    g_autoptr(git_commit) object = rfsm_objects_commit(store, commit, err);
    if (!object)
        return false;
    if (strcmp(git_commit_message(object), snapshot_message) != 0)
        *committed = g_strdup(commit);
    else if (git_commit_parentcount(object))
        *committed = rfsm_objects_name(git_commit_parent_id(object, 0));
    else
        *committed = NULL;
    return true;
}

char *rfsm_base_of_tree(RfsmStore *store, const char *base, const char *tree, RfsmError **err)
{
    g_autofree char *below = NULL;
    return rfsm_base_committed(store, base, &below, err)
               ? rfsm_store_commit(store, tree, below, snapshot_message, err)
               : NULL;
}

char *rfsm_base_carry(RfsmStore *store, const char *base, const char *change, RfsmKinship *kinship,
                      RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    const char *fork = NULL;
    if (!rfsm_kin_fork(pool, store, base, RFSM_STRINGS(change), &fork, err))
        return NULL;
    *kinship = g_strcmp0(fork, base) == 0           ? RFSM_KIN_AHEAD
               : fork && !g_str_equal(fork, change) ? RFSM_KIN_FORKED
                                                    : RFSM_KIN_BEHIND;
    if (*kinship != RFSM_KIN_FORKED) {
        g_autofree char *tree = rfsm_store_tree(store, change, err);
        return tree && rfsm_store_own(store, base, tree, err) ? g_steal_pointer(&tree) : NULL;
    }
    RfsmConflicts conflicts = NULL;
    const char *merged = rfsm_merge(pool, store, &(RfsmMerge){fork, change, base}, &conflicts, err);
    if (!merged || !conflicts)
        return g_strdup(merged);
    rfsm_fail(err, RFSM_ERROR_CONFLICT, NULL, "the change clashes with the base in %s",
              conflicts[0]->path);
    return RFSM_NULL(
        rfsm_error_hint(err, "rebase it, or start from where they parted: --base %.12s", fork));
}

bool rfsm_base_keep(RfsmStore *store, const char *commit, RfsmError **err)
{
    g_autofree char *kept = NULL;
    if (!store->project->git)
        return true;
    if (!rfsm_base_committed(store, commit, &kept, err))
        return false;
    if (!kept)
        return true;
    g_autofree char *ref = g_strconcat("refs/rfsm/", kept, NULL);
    /* Most runs start where an earlier one did. A ref that git has packed is only written again. */
    g_autofree char *file = g_build_filename(store->project->common_dir, ref, NULL);
    return g_file_test(file, G_FILE_TEST_IS_REGULAR) ||
           rfsm_git_run(&(RfsmGit){.folder = store->project->root},
                        RFSM_STRINGS("update-ref", ref, kept), err);
}

GStrv rfsm_base_kept(const RfsmProject *project, RfsmError **err)
{
    g_autofree char *lines = rfsm_git_text(
        &(RfsmGit){.folder = project->root},
        RFSM_STRINGS("for-each-ref", "--format=%(refname:lstrip=2)", "refs/rfsm/*"), err);
    return lines ? g_strsplit(lines, "\n", -1) : NULL;
}

bool rfsm_base_release(const RfsmProject *project, RfsmTexts roots, RfsmTexts commits,
                       RfsmError **err)
{
    g_autoptr(GString) tips = g_string_new(NULL);
    g_autoptr(GString) deletions = g_string_new(NULL);
    RFSM_EACH (commit, commits) {
        g_string_append_printf(tips, "%s\n", commit);
        g_string_append_printf(deletions, "delete refs/rfsm/%s\n", commit);
    }
    const char *root = project->root;
    g_autofree char *ids = rfsm_git_text(&(RfsmGit){root, .input = tips},
                                         RFSM_STRINGS("rev-list", "--objects", "--no-object-names",
                                                      "--missing=allow-any", "--stdin", "--not",
                                                      "--branches", "--tags", "--remotes"),
                                         err);
    if (!ids)
        return false;
    g_autoptr(GString) list = g_string_append_c(g_string_new(ids), '\n');
    for (; *ids && *roots; roots++) {
        g_autoptr(RfsmStore) store = rfsm_store_reopen(*roots, true, NULL);
        g_autofree char *pack =
            store ? rfsm_git_copy(project->git_dir, list, project->objects, store->objects, err)
                  : NULL;
        if (store && !pack)
            return false;
    }
    return rfsm_git_run(&(RfsmGit){root, .input = deletions}, RFSM_STRINGS("update-ref", "--stdin"),
                        err);
}
