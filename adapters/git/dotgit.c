#include "adapters/git/dotgit.h"

#include <string.h>

#include "adapters/git/objects.h"
#include "engine/base/file.h"

enum { MAX_FILE_BYTES = 1 << 30 };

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

static bool copy_from(const char *from, const char *dir, const char *name, RfsmError **err)
{
    g_autofree char *source = g_build_filename(from, name, NULL);
    return copy(dir, name, source, err);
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

/* What the checkout has that its base has not. They are copies, as programs can write there. */
static bool put_objects(RfsmStore *store, const char *dir, const char *base, const char *tree,
                        RfsmError **err)
{
    g_autoptr(git_tree) old = rfsm_objects_tree(store, base, err);
    if (!old || g_str_equal(tree, base) || git_oid_streq(git_tree_id(old), tree) == 0)
        return old != NULL;
    g_autoptr(GArray) ids = rfsm_objects_between(store, base, tree, err);
    if (!ids || !rfsm_store_own(store, base, tree, err))
        return false;
    git_oid named; /* which may be a commit */
    git_oid_fromstr(&named, tree);
    g_array_append_val(ids, named);
    for (unsigned i = 0; i < ids->len; i++) {
        const char *id = git_oid_tostr_s(&g_array_index(ids, git_oid, i));
        g_autofree char *name = g_strdup_printf("objects/%.2s/%s", id, id + 2);
        if (!copy_from(store->path, dir, name, err))
            return false;
    }
    return true;
}

bool rfsm_dotgit_write(const RfsmFiles *files, const RfsmCheckout *checkout, const RfsmReset *reset,
                       GString *mounts, RfsmError **err)
{
    RfsmStore *store = files->store;
    const char *base = rfsm_or(reset->base, reset->head);
    /* One serves all the checkouts that lie side by side. */
    g_autofree char *above = g_path_get_dirname(checkout->home);
    g_autofree char *ancestry = rfsm_ancestry_folder(store, base, above, &checkout->lender, err);
    if (!ancestry)
        return false;
    g_autofree char *objects = g_build_filename(ancestry, "objects", NULL);
    g_autofree char *place = g_strdup_printf("/run/rfsm-git%s/objects", strrchr(store->path, '/'));
    rfsm_git_join(mounts, objects);
    rfsm_git_join(mounts, place);

    g_autofree char *dir = g_build_filename(files->folder, ".git", NULL);
    g_autofree char *refs = g_build_filename(dir, "refs", NULL);
    g_autofree char *head = g_strconcat(reset->head, "\n", NULL);
    g_autofree char *alternates = g_strconcat(checkout->sandboxed ? place : objects, "\n", NULL);
    const char *own = g_str_equal(reset->head, base) ? reset->tree : reset->head;
    return rfsm_file_remove(dir, err) && rfsm_file_make_folder(refs, err) &&
           put(dir, "HEAD", head, -1, err) && put_config(store, dir, err) &&
           put(dir, "objects/info/alternates", alternates, -1, err) &&
           put_objects(store, dir, base, own, err) &&
           put_exclude(store->project, dir, reset->hide, err) &&
           copy(dir, "index", files->index, err) && copy_from(ancestry, dir, "packed-refs", err) &&
           copy_from(ancestry, dir, "shallow", err);
}
