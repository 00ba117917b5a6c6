#include "states/commands/executor.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/base/file.h"
#include "engine/base/glob.h"

typedef struct Search {
    RfsmTexts patterns;
    const char *root, *base, *checkout, *holdout;
    RfsmStore *store;
    RfsmSecretValues *values;
} Search;

/* The new file, or -1. The checkout is the candidate's: any name on the way may be a link. */
static int create_within(const char *checkout, const char *path, mode_t mode)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    int at = open(checkout, O_PATH | O_DIRECTORY | O_CLOEXEC);
    for (char **name = names; *name && at >= 0; name++) {
        if (name[1])
            mkdirat(at, *name, 0700);
        int flags = name[1] ? O_PATH | O_DIRECTORY : O_WRONLY | O_CREAT | O_EXCL;
        RFSM_AUTO_FD folder = at;
        at = openat(folder, *name, flags | O_NOFOLLOW | O_CLOEXEC, mode);
    }
    return at;
}

static bool copy(const Search *search, const char *source, const char *path, RfsmError **err)
{
    struct stat status;
    if (stat(source, &status) < 0 || !S_ISREG(status.st_mode))
        return true;
    rfsm_secret_values_learn(search->values, source);
    RFSM_AUTO_FD to = create_within(search->checkout, path, status.st_mode & 0777);
    if (to < 0)
        return errno == EEXIST || errno == ENOTDIR || errno == ELOOP ||
               rfsm_fail_errno(err, "cannot copy %s for the tests", path);
    RFSM_AUTO_FD from = open(source, O_RDONLY | O_CLOEXEC);
    return (from >= 0 && rfsm_file_transfer(to, from, 0, status.st_size)) ||
           rfsm_fail_errno(err, "cannot copy %s for the tests", path);
}

/* Installed packages are many, and ship .env files of their own. */
static bool is_skipped(const Search *search, const char *name, const char *folder)
{
    g_autofree char *marker = g_build_filename(folder, "pyvenv.cfg", NULL);
    if (strcmp(name, "node_modules") != 0 && !g_file_test(marker, G_FILE_TEST_EXISTS))
        return false;
    RFSM_EACH (pattern, search->patterns)
        if (strstr(pattern, name))
            return false;
    return true;
}

static bool search_folder(const Search *search, const char *folder, RfsmError **err)
{
    g_autofree char *whole = g_build_filename(search->root, folder, NULL);
    g_autoptr(GDir) listing = g_dir_open(whole, 0, NULL);
    g_auto(GStrv) tracked = NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *source = g_build_filename(whole, name, NULL);
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;
        if (strcmp(name, ".git") == 0 || rfsm_same(source, search->holdout) ||
            lstat(source, &status) < 0)
            continue;
        if (S_ISDIR(status.st_mode)) {
            if (!is_skipped(search, name, source) && !search_folder(search, path, err))
                return false;
        } else if (rfsm_glob_match_list(search->patterns, path)) {
            /* A tracked file comes from the candidate, or is gone with it. */
            if (!tracked)
                tracked = rfsm_store_list(search->store, search->base, folder, false, err);
            if (!tracked || (!g_strv_contains((const char *const *)tracked, name) &&
                             !copy(search, source, path, err)))
                return false;
        }
    }
    return true;
}

bool rfsm_copies_place(const RfsmPlan *plan, const char *checkout, RfsmSecretValues *values,
                       RfsmError **err)
{
    if (RFSM_COUNT(plan->copy) == 0)
        return true;
    g_autoptr(RfsmStore) store = rfsm_store_of_plan(plan, err);
    Search search = {plan->copy,
                     plan->project.root,
                     plan->base.commit,
                     checkout,
                     plan->holdout ? plan->holdout->path : NULL,
                     store,
                     values};
    return store && search_folder(&search, "", err);
}
