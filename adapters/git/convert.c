#include "adapters/git/convert.h"

#include <string.h>

#include "adapters/git/objects.h"
#include "adapters/git/walk.h"
#include "engine/base/file.h"

enum { MAX_ATTRIBUTES_BYTES = 100 << 20 };

GPtrArray *rfsm_convert_attribute_files(const GPtrArray *changes)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < changes->len; i++) {
        const char *path = ((const RfsmChange *)changes->pdata[i])->path;
        for (int end = 0; path[end]; end++) {
            g_autofree char *name = !end || path[end - 1] == '/'
                                        ? g_strdup_printf("%.*s.gitattributes", end, path)
                                        : NULL;
            if (!name || g_hash_table_contains(seen, name))
                continue;
            g_hash_table_add(seen, name);
            g_ptr_array_add(names, g_steal_pointer(&name));
        }
    }
    return names;
}

/* The user's attributes decide how a file is written, but for those that `changes` replace. */
static bool copy_attributes(const RfsmFiles *users, const GPtrArray *changes, const char *to,
                            RfsmError **err)
{
    g_autoptr(GHashTable) replaced = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < changes->len; i++)
        g_hash_table_add(replaced, ((const RfsmChange *)changes->pdata[i])->path);
    g_autoptr(GPtrArray) names = rfsm_convert_attribute_files(changes);
    for (unsigned i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        if (g_hash_table_contains(replaced, name) ||
            !S_ISREG(rfsm_walk_look(users->folder, name).st_mode))
            continue;
        g_autofree char *source = g_build_filename(users->folder, name, NULL);
        g_autofree char *target = g_build_filename(to, name, NULL);
        g_autofree char *text = rfsm_file_read(source, MAX_ATTRIBUTES_BYTES, NULL, err);
        if (!text || !rfsm_file_write(target, text, -1, 0600, err))
            return false;
    }
    return true;
}

char *rfsm_convert_out(const RfsmFiles *users, const char *scratch, const GPtrArray *changes,
                       RfsmError **err)
{
    g_autofree char *folder = g_build_filename(scratch, "files", NULL);
    g_autofree char *index = g_build_filename(scratch, "index", NULL);
    const RfsmFiles files = {users->store, folder, index};
    g_autofree char *tree = rfsm_diff_apply(files.store, NULL, changes, err);
    g_auto(RfsmResult) result = {0};
    if (!tree || !rfsm_file_remove(scratch, err) || !rfsm_file_make_folder(folder, err) ||
        !copy_attributes(users, changes, folder, err) ||
        !rfsm_files_git(&files, RFSM_STRINGS("read-tree", "--reset", "-u", tree), NULL, &result,
                        err))
        return NULL;
    /* Unless a filter is marked as required, git goes on with what it failed to convert. */
    if (!strstr(result.err->str, "error: "))
        return g_steal_pointer(&folder);
    rfsm_git_fail(RFSM_STRINGS("read-tree"), &result, err);
    return NULL;
}

static bool hash_file(const char *folder, const char *path, git_oid *oid, RfsmError **err)
{
    g_autofree char *full = g_build_filename(folder, path, NULL);
    return rfsm_objects_check(git_odb_hashfile(oid, full, GIT_OBJECT_BLOB), "read a file", err);
}

/* Those of the files that go through a filter, and differ from their blobs. Borrowed. */
static GPtrArray *list_filtered(const RfsmFiles *users, const GPtrArray *stored, RfsmError **err)
{
    g_autoptr(GPtrArray) converted = g_ptr_array_new();
    g_autoptr(GString) paths = g_string_new(NULL);
    for (unsigned i = 0; i < stored->len; i++) {
        RfsmChange *file = stored->pdata[i];
        git_oid raw;
        if (!hash_file(users->folder, file->path, &raw, err))
            return NULL;
        if (git_oid_streq(&raw, file->new_id) == 0)
            continue;
        rfsm_git_join(paths, file->path);
        g_ptr_array_add(converted, file);
    }
    g_auto(RfsmResult) result = {0};
    if (!converted->len)
        return g_ptr_array_new();
    if (!rfsm_files_git(users, RFSM_STRINGS("check-attr", "-z", "--stdin", "filter"), paths,
                        &result, err))
        return NULL;
    GPtrArray *filtered = g_ptr_array_new();
    g_auto(GStrv) words = rfsm_git_split(result.out->str, result.out->len);
    for (size_t i = 0; words[3 * i]; i++) /* path, attribute, value */
        if (!g_strv_contains(RFSM_STRINGS("unspecified", "unset", "set"), words[3 * i + 2]))
            g_ptr_array_add(filtered, converted->pdata[i]);
    return filtered;
}

GStrv rfsm_convert_losses(const RfsmFiles *users, const char *scratch, const GPtrArray *stored,
                          RfsmError **err)
{
    g_autoptr(GPtrArray) filtered = list_filtered(users, stored, err);
    g_autofree char *folder =
        filtered && filtered->len ? rfsm_convert_out(users, scratch, filtered, err) : NULL;
    if (!filtered || (filtered->len && !folder))
        return NULL;
    g_autoptr(GStrvBuilder) losses = g_strv_builder_new();
    for (unsigned i = 0; i < filtered->len; i++) {
        const char *path = ((const RfsmChange *)filtered->pdata[i])->path;
        git_oid theirs, restored;
        if (!hash_file(users->folder, path, &theirs, err) ||
            !hash_file(folder, path, &restored, err))
            return NULL;
        if (!git_oid_equal(&theirs, &restored))
            g_strv_builder_add(losses, path);
    }
    return g_strv_builder_end(losses);
}
