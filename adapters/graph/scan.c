/* Which files there are, and the blob id of each. */
#include "adapters/graph/index.h"

#include "adapters/git/git.h"
#include "engine/base/file.h"
#include "engine/base/interrupt.h"

/* File times are coarse: an edit this soon after the last may leave them as they were. */
enum { SETTLE_S = 2 };

static void free_source(void *data)
{
    g_autofree RfsmGraphFile *source = data;
    g_free(source->path);
    g_free(source->key);
}

static bool stat_file(const RfsmGraph *graph, const char *path, struct stat *info)
{
    g_autofree char *full = g_build_filename(graph->root, path, NULL);
    return lstat(full, info) == 0 && S_ISREG(info->st_mode);
}

bool rfsm_graph_is_unchanged(const RfsmGraph *graph, const RfsmGraphFile *source)
{
    struct stat now;
    const struct stat *then = &source->seen;
    return stat_file(graph, source->path, &now) && now.st_ino == then->st_ino &&
           now.st_size == then->st_size && now.st_ctim.tv_sec == then->st_ctim.tv_sec &&
           now.st_ctim.tv_nsec == then->st_ctim.tv_nsec;
}

char *rfsm_graph_read(const RfsmGraph *graph, const RfsmGraphFile *source, size_t *length)
{
    if (source->seen.st_size > RFSM_GRAPH_MAX_FILE)
        return NULL;
    g_autofree char *full = g_build_filename(graph->root, source->path, NULL);
    g_autofree char *bytes = rfsm_file_read(full, RFSM_GRAPH_MAX_FILE, length, NULL);
    return bytes && !memchr(bytes, '\0', *length) ? g_steal_pointer(&bytes) : NULL;
}

static char *key_of(const RfsmGraph *graph, const RfsmGraphFile *source)
{
    size_t length = 0;
    g_autofree char *bytes = rfsm_graph_read(graph, source, &length);
    if (!bytes)
        return NULL;
    g_autofree char *header = g_strdup_printf("blob %zu", length);
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA1);
    g_checksum_update(sum, (const guchar *)header, (gssize)strlen(header) + 1);
    g_checksum_update(sum, (const guchar *)bytes, (gssize)length);
    g_autofree char *name = g_path_get_basename(source->path);
    return g_strconcat(g_checksum_get_string(sum), " ", name, NULL);
}

static void add_file(const RfsmGraph *graph, const char *path, GTree *found)
{
    RfsmGraphFile *source = g_tree_lookup(graph->sources, path);
    struct stat info;
    if (source && source->settled && rfsm_graph_is_unchanged(graph, source)) {
        g_tree_steal(graph->sources, path);
    } else if (g_utf8_validate(path, -1, NULL) && stat_file(graph, path, &info)) {
        source = g_new(RfsmGraphFile, 1);
        *source = (RfsmGraphFile){.path = g_strdup(path),
                                  .seen = info,
                                  .settled = info.st_ctim.tv_sec + SETTLE_S < time(NULL)};
        source->key = key_of(graph, source);
    } else {
        return;
    }
    g_tree_replace(found, source->path, source);
}

/* git lists the files as those unknown to an empty repository, which applies .gitignore exactly
 * and reads nothing of a .git that an agent may have changed or removed. */
static bool add_folder(const RfsmGraph *graph, const char *git_dir, const char *prefix,
                       GTree *found, RfsmError **err)
{
    g_autofree char *folder = g_build_filename(graph->root, prefix, NULL);
    const char *args[] = {"--git-dir", git_dir, "--work-tree",        ".", "ls-files",
                          "-z",        "-o",    "--exclude-standard", NULL};
    g_auto(GStrv) names = rfsm_git_list(&(RfsmGit){.folder = folder}, args, err);
    if (!names)
        return false;
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_strconcat(prefix, *name, NULL);
        if (!rfsm_interrupt_check(err))
            return false;
        /* A submodule is listed as one folder. */
        if (!g_str_has_suffix(path, "/"))
            add_file(graph, path, found);
        else if (!add_folder(graph, git_dir, path, found, err))
            return false;
    }
    return true;
}

/* The least that git takes for a repository. `git init` would race with other graphs. */
static bool make_empty_repository(const char *git_dir, RfsmError **err)
{
    g_autofree char *head = g_build_filename(git_dir, "HEAD", NULL);
    g_autofree char *objects = g_build_filename(git_dir, "objects", NULL);
    g_autofree char *refs = g_build_filename(git_dir, "refs", NULL);
    return rfsm_file_make_folder(objects, err) && rfsm_file_make_folder(refs, err) &&
           (g_file_test(head, G_FILE_TEST_EXISTS) ||
            rfsm_file_write(head, "ref: refs/heads/none\n", -1, 0600, err));
}

static int by_path(const void *a, const void *b, G_GNUC_UNUSED void *user)
{
    return strcmp(a, b);
}

GTree *rfsm_graph_files_new(void)
{
    return g_tree_new_full(by_path, NULL, NULL, free_source);
}

bool rfsm_graph_scan(RfsmGraph *graph, RfsmError **err)
{
    g_autofree char *git_dir = g_build_filename(graph->cache, "empty.git", NULL);
    GTree *found = rfsm_graph_files_new();
    bool ok = make_empty_repository(git_dir, err) && add_folder(graph, git_dir, "", found, err);
    g_tree_unref(graph->sources);
    graph->sources = found;
    return ok;
}
