#include "adapters/git/dotgit.h"

#include <stdlib.h>
#include <string.h>

#include "adapters/git/objects.h"
#include "engine/base/file.h"

enum { MAX_FILE_BYTES = 1 << 30, MAX_ALTERNATE_DEPTH = 5 };

static bool put(const char *dir, const char *name, const char *bytes, gssize length,
                RfsmError **err)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    return rfsm_file_write(path, bytes, length, 0644, err);
}

/* A source that is not there leaves no file. */
static bool copy(const char *dir, const char *name, const char *source, RfsmError **err)
{
    if (!g_file_test(source, G_FILE_TEST_EXISTS))
        return true;
    size_t length = 0;
    g_autofree char *bytes = rfsm_file_read(source, MAX_FILE_BYTES, &length, err);
    return bytes && put(dir, name, bytes, (gssize)length, err);
}

/* Without the user's conversions, git would call every converted file modified. */
static bool put_config(const RfsmStore *store, const char *dir, RfsmError **err)
{
    g_autoptr(GString) text = g_string_new("[core]\n\trepositoryformatversion = 0\n");
    RFSM_JSON_EACH (setting, store->config) {
        const char *section = g_str_has_prefix(setting->string, "core.")         ? "core"
                              : g_str_has_prefix(setting->string, "filter.lfs.") ? "filter \"lfs\""
                                                                                 : NULL;
        if (section && !strpbrk(setting->valuestring, "\"\\\n"))
            g_string_append_printf(text, "[%s]\n\t%s = \"%s\"\n", section,
                                   strrchr(setting->string, '.') + 1, setting->valuestring);
    }
    return put(dir, "config", text->str, -1, err);
}

static bool put_exclude(const RfsmProject *project, const char *dir, RfsmTexts hide,
                        RfsmError **err)
{
    g_autofree char *source =
        project->git ? g_build_filename(project->common_dir, "info/exclude", NULL) : NULL;
    g_autofree char *users = source ? rfsm_file_read(source, MAX_FILE_BYTES, NULL, NULL) : NULL;
    g_autoptr(GString) text = g_string_new(users);
    RFSM_EACH (path, hide) {
        g_string_append(text, "\n/");
        for (const char *c = path; *c; c++) {
            if (strchr("\\*?[ ", *c))
                g_string_append_c(text, '\\');
            g_string_append_c(text, *c == '\n' ? '?' : *c);
        }
    }
    return put(dir, "info/exclude", g_string_append_c(text, '\n')->str, -1, err);
}

static bool put_history(const RfsmProject *project, const char *dir, const char *cache,
                        RfsmError **err)
{
    if (!g_file_test(cache, G_FILE_TEST_EXISTS)) {
        g_autofree char *refs =
            rfsm_git_text(&(RfsmGit){.folder = project->root},
                          RFSM_STRINGS("for-each-ref", "--format=%(objectname) %(refname)",
                                       "refs/heads", "refs/remotes", "refs/tags"),
                          err);
        g_autofree char *lines = refs ? g_strconcat(refs, *refs ? "\n" : "", NULL) : NULL;
        if (!lines || !rfsm_file_write(cache, lines, -1, 0600, err))
            return false;
    }
    g_autofree char *shallow = g_build_filename(project->common_dir, "shallow", NULL);
    return copy(dir, "packed-refs", cache, err) && copy(dir, "shallow", shallow, err);
}

/* A repository made with --reference or --shared borrows objects in its turn. */
static void add_mount(GString *mounts, const char *host, const char *place, int depth)
{
    if (!g_file_test(host, G_FILE_TEST_IS_DIR))
        return;
    rfsm_git_join(mounts, host);
    rfsm_git_join(mounts, place);
    g_autofree char *path = g_build_filename(host, "info/alternates", NULL);
    g_autofree char *text = rfsm_file_read(path, MAX_FILE_BYTES, NULL, NULL);
    if (!text || depth == MAX_ALTERNATE_DEPTH)
        return;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *next_host = g_canonicalize_filename(*line, host);
        g_autofree char *next_place = g_canonicalize_filename(*line, place);
        g_autofree char *real = realpath(next_host, NULL);
        if (**line && **line != '#' && real)
            add_mount(mounts, real, next_place, depth + 1);
    }
}

bool rfsm_dotgit_write(const RfsmFiles *files, const RfsmCheckout *checkout, const RfsmReset *reset,
                       GString *mounts, RfsmError **err)
{
    const RfsmStore *store = files->store;
    g_autofree char *name = g_path_get_basename(store->path);
    g_autofree char *place = g_build_filename("/run/rfsm-git", name, "objects", NULL);
    add_mount(mounts, store->objects, place, 0);

    g_autofree char *dir = g_build_filename(files->folder, ".git", NULL);
    g_autofree char *refs = g_build_filename(dir, "refs", NULL);
    /* What git said about the project's refs serves all the checkouts that lie side by side. */
    g_autofree char *above = g_path_get_dirname(checkout->home);
    g_autofree char *cache = g_strdup_printf("%s/refs-%s", above, name);
    g_autofree char *head = g_strconcat(reset->head, "\n", NULL);
    g_autofree char *alternates =
        g_strconcat(checkout->sandboxed ? place : store->objects, "\n", NULL);
    return rfsm_file_remove(dir, err) && rfsm_file_make_folder(refs, err) &&
           put(dir, "HEAD", head, -1, err) && put_config(store, dir, err) &&
           put(dir, "objects/info/alternates", alternates, -1, err) &&
           put_exclude(store->project, dir, reset->hide, err) &&
           copy(dir, "index", files->index, err) &&
           (!store->project->git || put_history(store->project, dir, cache, err));
}
