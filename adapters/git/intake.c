#include "adapters/git/intake.h"

#include <string.h>

#include "adapters/git/walk.h"
#include "engine/base/file.h"

void rfsm_intake_report(GPtrArray *problems, const char *format, ...)
{
    if (problems)
        g_ptr_array_add(problems, RFSM_VFORMAT(format));
}

typedef struct Listing {
    RfsmPool *pool;
    const char *folder, *top;
    bool users;
    RfsmTexts files;
    RfsmError *failure;
} Listing;

static bool list_entry(const char *below, const struct stat *status, void *user)
{
    Listing *listing = user;
    if (S_ISDIR(status->st_mode))
        return true;
    g_autofree char *path = g_build_filename("/", listing->top, below, NULL);
    if (S_ISREG(status->st_mode) || S_ISLNK(status->st_mode)) {
        if (!strstr(path, "/.git/"))
            RFSM_APPEND(listing->pool, listing->files,
                        rfsm_pool_text(listing->pool, g_strdup(path + 1)));
    } else if (S_ISFIFO(status->st_mode) &&
               (strstr(path, "/.git") || strstr(path, "/.lfsconfig"))) {
        g_autofree char *full = g_strconcat(listing->folder, path, NULL);
        if (listing->users)
            rfsm_fail(&listing->failure, RFSM_ERROR_GIT, "remove it",
                      "%s is a pipe, on which git would wait for ever", full);
        else
            rfsm_file_remove(full, &listing->failure);
    }
    return false;
}

RfsmTexts rfsm_intake_list(RfsmPool *pool, const char *folder, RfsmTexts tops, bool users,
                           RfsmError **err)
{
    Listing listing = {pool, folder, .users = users, .files = RFSM_EMPTY};
    RFSM_EACH (top, tops) {
        g_autofree char *full = g_build_filename(folder, top, NULL);
        struct stat status;
        listing.top = top;
        /* git reports a folder that it needs and cannot read. An ignored one does no harm. */
        if (lstat(full, &status) == 0 && list_entry("", &status, &listing))
            rfsm_walk(full, !users, list_entry, &listing, NULL);
        if (listing.failure)
            return RFSM_NULL(rfsm_error_pass(err, &listing.failure));
    }
    return listing.files;
}

typedef struct Weight {
    const char *path;
    int64_t size;
} Weight;

static int by_size(const void *a, const void *b)
{
    int64_t left = ((const Weight *)a)->size, right = ((const Weight *)b)->size;
    return (left > right) - (left < right);
}

GHashTable *rfsm_intake_excess(const RfsmIntake *intake, const char *folder, RfsmTexts paths)
{
    GHashTable *excess = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) weights = g_array_new(false, false, sizeof(Weight));
    RFSM_EACH (path, intake->max_files ? paths : NULL) {
        g_autofree char *full = g_build_filename(folder, path, NULL);
        struct stat status;
        if (lstat(full, &status) == 0)
            g_array_append_vals(weights, &(Weight){path, status.st_size}, 1);
    }
    g_array_sort(weights, by_size);
    int64_t room = intake->max_bytes;
    const char *last = NULL;
    for (unsigned i = 0; i < weights->len; i++) {
        const Weight *weight = &g_array_index(weights, Weight, i);
        room = MAX(room - weight->size, -1);
        if (room < 0 || i >= intake->max_files)
            g_hash_table_add(excess, (void *)(last = weight->path));
    }
    if (last && weights->len > intake->max_files)
        rfsm_intake_report(intake->problems, "with %s, %u files changed, and the limit is %d", last,
                           weights->len, (int)intake->max_files);
    else if (last)
        rfsm_intake_report(
            intake->problems,
            "with %s, the files added and modified hold more than the limit of %d MB", last,
            (int)(intake->max_bytes >> 20));
    return excess;
}
