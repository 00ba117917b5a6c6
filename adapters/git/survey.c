#include "adapters/git/files.h"

#include <string.h>

#include "adapters/git/objects.h"
#include "adapters/git/walk.h"

typedef struct Search {
    GHashTable *unseen;  /* path to index entry */
    GHashTable *folders; /* those with a tracked file below them */
    RfsmClaim claim;
    void *user;
    RfsmSurvey *survey;
} Search;

static void add_entry(GPtrArray *changes, const git_index_entry *entry)
{
    rfsm_diff_add(changes, entry->path, entry->mode, git_oid_tostr_s(&entry->id));
}

/* git compares whole seconds, so it misses an edit that keeps the size and puts the mtime back
 * within the second. Its index does hold the nanoseconds of the ctime, which no program can set. */
static void compare(const Search *search, const git_index_entry *entry, const struct stat *now)
{
    bool alike = entry->ctime.seconds == (int32_t)now->st_ctim.tv_sec &&
                 entry->mtime.seconds == (int32_t)now->st_mtim.tv_sec &&
                 entry->file_size == (uint32_t)now->st_size && entry->ino == (uint32_t)now->st_ino;
    if (alike && entry->ctime.nanoseconds == (uint32_t)now->st_ctim.tv_nsec)
        return;
    g_ptr_array_add(search->survey->touched, g_strdup(entry->path));
    if (alike)
        add_entry(search->survey->disguised, entry);
}

static bool visit(const char *path, const struct stat *status, void *user)
{
    const Search *search = user;
    const git_index_entry *entry = g_hash_table_lookup(search->unseen, path);
    bool folder = S_ISDIR(status->st_mode);
    bool file = S_ISREG(status->st_mode) || S_ISLNK(status->st_mode);
    if (entry && (entry->mode == RFSM_MODE_SUBMODULE ? folder : file)) {
        if (folder)
            add_entry(search->survey->submodules, entry);
        else
            compare(search, entry, status);
        g_hash_table_remove(search->unseen, path);
        return false;
    }
    if (folder && g_hash_table_contains(search->folders, path))
        return true;
    if (strcmp(path, ".git") == 0)
        return false;
    if (search->claim && search->claim(path, status, search->user))
        return true;
    g_ptr_array_add(search->survey->untracked, g_strdup(path));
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

bool rfsm_files_survey(const RfsmFiles *files, RfsmClaim claim, void *user, RfsmSurvey *survey,
                       RfsmError **err)
{
    *survey = (RfsmSurvey){
        .touched = g_ptr_array_new_with_free_func(g_free),
        .disguised = rfsm_diff_new(),
        .missing = rfsm_diff_new(),
        .untracked = g_ptr_array_new_with_free_func(g_free),
        .submodules = rfsm_diff_new(),
    };
    g_autoptr(git_index) index = NULL;
    if (!rfsm_objects_check(git_index_open(&index, files->index), "read an index", err))
        return false;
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

    Search search = {unseen, folders, claim, user, survey};
    if (!rfsm_walk(files->folder, !files->users, visit, &search, err))
        return false;
    for (size_t i = 0; i < count && survey->missing->len < g_hash_table_size(unseen); i++) {
        const char *path = git_index_get_byindex(index, i)->path;
        if (g_hash_table_contains(unseen, path))
            rfsm_diff_add(survey->missing, path, 0, "");
    }
    return true;
}

void rfsm_survey_clear(RfsmSurvey *survey)
{
    g_clear_pointer(&survey->touched, g_ptr_array_unref);
    g_clear_pointer(&survey->disguised, g_ptr_array_unref);
    g_clear_pointer(&survey->missing, g_ptr_array_unref);
    g_clear_pointer(&survey->untracked, g_ptr_array_unref);
    g_clear_pointer(&survey->submodules, g_ptr_array_unref);
}
