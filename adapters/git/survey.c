#include "adapters/git/files.h"

#include <string.h>

#include "adapters/git/objects.h"
#include "adapters/git/walk.h"

typedef struct Search {
    RfsmPool *pool;
    GHashTable *unseen;  /* path to index entry */
    GHashTable *folders; /* those with a tracked file below them */
    RfsmClaim claim;
    void *user;
    RfsmSurvey *survey;
} Search;

/* git compares whole seconds, so it misses an edit that keeps the size and puts the mtime back
 * within the second. Its index does hold the nanoseconds of the ctime, which no program can set. */
static void compare(const Search *search, const git_index_entry *entry, const struct stat *now)
{
    bool alike = entry->ctime.seconds == (int32_t)now->st_ctim.tv_sec &&
                 entry->mtime.seconds == (int32_t)now->st_mtim.tv_sec &&
                 entry->file_size == (uint32_t)now->st_size && entry->ino == (uint32_t)now->st_ino;
    if (alike && entry->ctime.nanoseconds == (uint32_t)now->st_ctim.tv_nsec)
        return;
    RFSM_APPEND(search->pool, search->survey->touched,
                rfsm_pool_text(search->pool, g_strdup(entry->path)));
    if (alike)
        rfsm_diff_add(search->pool, &search->survey->stale, entry->path, entry->mode,
                      git_oid_tostr_s(&entry->id));
}

static bool visit(const char *path, const struct stat *status, void *user)
{
    const Search *search = user;
    RfsmPool *pool = search->pool;
    const git_index_entry *entry = g_hash_table_lookup(search->unseen, path);
    bool folder = S_ISDIR(status->st_mode);
    bool file = S_ISREG(status->st_mode) || S_ISLNK(status->st_mode);
    if (entry && (entry->mode == RFSM_MODE_SUBMODULE ? folder : file)) {
        if (folder)
            RFSM_APPEND(pool, search->survey->submodules,
                        RFSM_NEW(pool, RfsmSubmodule, rfsm_pool_text(pool, g_strdup(path)),
                                 rfsm_pool_text(pool, rfsm_objects_name(&entry->id))));
        else
            compare(search, entry, status);
        g_hash_table_remove(search->unseen, path);
        return false;
    }
    if (folder && g_hash_table_contains(search->folders, path)) {
        if ((status->st_mode & ALLPERMS) != RFSM_FOLDER_MODE)
            RFSM_APPEND(pool, search->survey->odd, rfsm_pool_text(pool, g_strdup(path)));
        return true;
    }
    if (strcmp(path, ".git") == 0)
        return false;
    if (search->claim && search->claim(path, status, search->user))
        return true;
    RFSM_APPEND(pool, search->survey->untracked, rfsm_pool_text(pool, g_strdup(path)));
    return false;
}

static void add_folders(GHashTable *folders, const char *path, const char *previous)
{
    /* The index is sorted, so what the path shares with the one before it is there already. */
    size_t shared = 0;
    while (path[shared] && path[shared] == previous[shared])
        shared++;
    for (const char *slash = strchr(path + shared, '/'); slash; slash = strchr(slash + 1, '/'))
        g_hash_table_add(folders, g_strndup(path, slash - path));
}

RfsmSurvey *rfsm_files_survey(const RfsmFiles *files, RfsmClaim claim, void *user, RfsmError **err)
{
    g_autoptr(git_index) index = NULL;
    if (!rfsm_objects_check(git_index_open(&index, files->index), "read an index", err))
        return NULL;
    g_autoptr(GHashTable) unseen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *previous = "";
    size_t count = git_index_entrycount(index);
    for (size_t i = 0; i < count; i++) {
        const git_index_entry *entry = git_index_get_byindex(index, i);
        g_hash_table_insert(unseen, (char *)entry->path, (git_index_entry *)entry);
        add_folders(folders, entry->path, previous);
        previous = entry->path;
    }

    RfsmPool *pool = files->pool;
    RfsmSurvey *survey = RFSM_ZEROS(pool, RfsmSurvey, 1);
    Search search = {pool, unseen, folders, claim, user, survey};
    if (!rfsm_walk(files->folder, !files->users && !files->busy, visit, &search, err))
        return NULL;
    for (size_t i = 0; i < count && g_hash_table_size(unseen); i++) {
        const char *path = git_index_get_byindex(index, i)->path;
        if (g_hash_table_remove(unseen, path))
            rfsm_diff_add(pool, &survey->stale, path, 0, "");
    }
    git_oid tree;
    if (!claim && !files->users && !survey->touched && !survey->stale &&
        git_index_write_tree_to(&tree, index, files->store->repository) == 0)
        survey->tree = rfsm_pool_text(pool, rfsm_objects_name(&tree));
    return survey;
}
