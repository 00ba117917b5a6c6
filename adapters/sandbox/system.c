#include "adapters/sandbox/system.h"

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/base/asset.h"
#include "engine/base/file.h"

/* A survey takes milliseconds, so sandboxes that follow each other closely share one. */
enum { SURVEY_LIFE_US = 2 * G_USEC_PER_SEC, MAX_LIST_BYTES = 1 << 20 };

typedef void Apply(RfsmSandbox *sandbox, const char *path);

typedef struct Survey {
    RfsmSandbox *model; /* has the system's mounts, and the pool */
    RfsmTexts tools;    /* to be lent, which depends on the sandbox */
    gint64 made_us;
} Survey;

static void mount_system(RfsmSandbox *sandbox, const char *path, RfsmAccess access)
{
    const char *at = rfsm_sandbox_place(sandbox, path);
    if (rfsm_sandbox_shows(sandbox, at) != (access == RFSM_READ_ONLY))
        rfsm_sandbox_mount(sandbox, (RfsmMount){path, at, access, RFSM_SYSTEM});
}

static void show(RfsmSandbox *sandbox, const char *path)
{
    mount_system(sandbox, path, RFSM_READ_ONLY);
}

static void cover(RfsmSandbox *sandbox, const char *path)
{
    mount_system(sandbox, path, RFSM_HIDDEN);
}

static void keep_link(RfsmSandbox *sandbox, const char *path)
{
    rfsm_sandbox_place(sandbox, path);
}

static RfsmTexts find_repository(RfsmPool *pool, const char *path)
{
    RfsmTexts found = NULL;
    return rfsm_path_has(path, ".git") ? RFSM_APPEND(pool, found, path) : NULL;
}

/* Root without capabilities still owns these. */
static RfsmTexts find_secrets(RfsmPool *pool, const char *folder)
{
    RfsmTexts found = NULL;
    DIR *listing = opendir(folder);
    if (!listing)
        return NULL;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const char *name = entry->d_name;
        struct stat status;
        if (entry->d_type == DT_LNK || g_str_equal(name, ".") || g_str_equal(name, "..") ||
            fstatat(dirfd(listing), name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        if (!(status.st_mode & (S_ISDIR(status.st_mode) ? S_IXOTH : S_IROTH))) {
            if (status.st_size > 0 || S_ISDIR(status.st_mode))
                RFSM_APPEND(pool, found, rfsm_pool_printf(pool, "%s/%s", folder, name));
        } else if (S_ISDIR(status.st_mode)) {
            RFSM_EXTEND(pool, found,
                        find_secrets(pool, rfsm_pool_printf(pool, "%s/%s", folder, name)));
        }
    }
    closedir(listing);
    return found;
}

static RfsmTexts read_lines(RfsmPool *pool, const char *file)
{
    g_autofree char *text = rfsm_file_read(file, MAX_LIST_BYTES, NULL, NULL);
    return rfsm_pool_texts(pool, g_strsplit(rfsm_or(text, ""), "\n", -1));
}

/* There are hundreds, so those that name one of the system's own folders are not followed. */
static bool leads_away(const char *link)
{
    if (*link != '/')
        return g_str_has_prefix(link, "../../");
    RFSM_EACH (folder, RFSM_STRINGS("/usr", "/etc", "/bin", "/sbin", "/lib"))
        if (rfsm_path_is_within(link, folder))
            return false;
    return true;
}

static RfsmTexts read_links(RfsmPool *pool, const char *folder)
{
    RfsmTexts found = NULL;
    DIR *listing = opendir(folder);
    if (!listing)
        return NULL;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
            continue;
        char link[PATH_MAX];
        ssize_t length = readlinkat(dirfd(listing), entry->d_name, link, sizeof link - 1);
        link[MAX(length, 0)] = '\0';
        if (leads_away(link) && !strchr(entry->d_name, '\n'))
            RFSM_APPEND(pool, found, rfsm_pool_printf(pool, "%s/%s", folder, entry->d_name));
    }
    closedir(listing);
    return found;
}

/* No link changes unless its folder does, so the answer is kept in a file under that time. */
static RfsmTexts find_links(RfsmPool *pool, const char *folder)
{
    struct stat status;
    if (stat(folder, &status) != 0)
        return NULL;
    const char *stamp = rfsm_pool_printf(pool, "%ju %jd.%ld", (uintmax_t)status.st_ino,
                                         (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    const char *memo =
        rfsm_pool_printf(pool, "%s/probes/links-%x", rfsm_state_folder(), g_str_hash(folder));
    RfsmTexts lines = read_lines(pool, memo);
    if (!rfsm_same(lines[0], stamp)) {
        lines = NULL;
        RFSM_APPEND(pool, lines, stamp);
        RFSM_EXTEND(pool, lines, read_links(pool, folder));
        rfsm_file_write(memo, rfsm_pool_text(pool, rfsm_texts_join(lines, "\n")), -1, 0600, NULL);
    }
    return lines + 1;
}

static RfsmTexts find_listed(RfsmPool *pool, const char *file)
{
    RfsmTexts found = NULL;
    RFSM_EACH (line, read_lines(pool, file))
        if (*line == '/' && leads_away(line))
            RFSM_APPEND(pool, found, line);
    return found;
}

static const struct Verb {
    const char *name;
    Apply *apply;                                        /* NULL for what is lent */
    RfsmTexts (*find)(RfsmPool *pool, const char *path); /* NULL for the path itself */
    bool for_root;
} verbs[] = {
    {"show", show},
    {"link", keep_link},
    {"cover", cover},
    {"repositories", cover, find_repository},
    {"settings", cover, find_secrets, .for_root = true},
    {"privileged", cover, .for_root = true},
    {"links", NULL, find_links},
    {"libraries", NULL, find_listed},
};

static void survey_pattern(Survey *survey, const struct Verb *verb, const char *pattern)
{
    RfsmPool *pool = survey->model->pool;
    glob_t matches = {0};
    glob(pattern, 0, NULL, &matches);
    RFSM_EACH (match, (RfsmTexts)matches.gl_pathv) {
        RfsmTexts itself = RFSM_STRINGS(rfsm_pool_text(pool, g_strdup(match)));
        RFSM_EACH (path, verb->find ? verb->find(pool, *itself) : itself)
            if (verb->apply)
                verb->apply(survey->model, path);
            else
                RFSM_APPEND(pool, survey->tools, path);
    }
    globfree(&matches);
}

static Survey take_survey(void)
{
    Survey survey = {rfsm_sandbox_new(rfsm_pool_new(), &rfsm_sandbox_bubblewrap),
                     .made_us = g_get_monotonic_time()};
    g_auto(GStrv) rows = g_strsplit(rfsm_asset_text(RFSM_SYSTEM_ROWS), "\n", -1);
    RFSM_EACH (row, (RfsmTexts)rows) {
        g_auto(GStrv) words = g_strsplit(row, " ", -1);
        for (const struct Verb *verb = verbs; verb < verbs + G_N_ELEMENTS(verbs); verb++)
            if (rfsm_same(words[0], verb->name) && (!verb->for_root || geteuid() == 0))
                RFSM_EACH (pattern, (RfsmTexts)words + 1)
                    survey_pattern(&survey, verb, pattern);
    }
    return survey;
}

/* The home and the checkout keep their places. */
static void copy_mount(RfsmSandbox *sandbox, RfsmMount mount)
{
    if (g_str_equal(rfsm_sandbox_mount_at(sandbox, mount.target)->target, mount.target) ||
        rfsm_sandbox_in_project(sandbox, mount.target))
        return;
    mount.source = rfsm_pool_text(sandbox->pool, g_strdup(mount.source));
    mount.target = rfsm_pool_text(sandbox->pool, g_strdup(mount.target));
    rfsm_sandbox_add(sandbox, mount);
}

void rfsm_system_show(RfsmSandbox *sandbox)
{
    static GMutex lock;
    static Survey survey;
    g_mutex_lock(&lock);
    if (!survey.model || g_get_monotonic_time() - survey.made_us > SURVEY_LIFE_US) {
        rfsm_pool_free(survey.model ? survey.model->pool : NULL);
        survey = take_survey();
    }
    for (unsigned i = 0; i < survey.model->mounts->len; i++)
        copy_mount(sandbox, *(const RfsmMount *)survey.model->mounts->pdata[i]);
    RFSM_EACH (path, survey.tools)
        rfsm_sandbox_lend_tool(sandbox, path);
    g_mutex_unlock(&lock);
}
