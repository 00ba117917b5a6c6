#include "adapters/git/convert.h"

#include <string.h>

#include "adapters/git/lfs.h"
#include "adapters/git/objects.h"
#include "adapters/git/walk.h"
#include "engine/base/file.h"

enum { MAX_ATTRIBUTES_BYTES = 100 << 20 };

RfsmTexts rfsm_convert_attribute_files(RfsmPool *pool, RfsmDiff changes)
{
    RfsmTexts names = NULL;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    RFSM_EACH (change, changes) {
        const char *path = change->path;
        for (int end = 0; path[end]; end++) {
            if (end && path[end - 1] != '/')
                continue;
            g_autofree char *name = g_strdup_printf("%.*s.gitattributes", end, path);
            if (g_hash_table_contains(seen, name))
                continue;
            g_hash_table_add(seen, name);
            RFSM_APPEND(pool, names, rfsm_pool_text(pool, g_steal_pointer(&name)));
        }
    }
    return names;
}

/* The user's attributes decide how a file is written, but for those that `changes` replace. */
static bool copy_attributes(const RfsmFiles *users, RfsmDiff changes, const char *to,
                            RfsmError **err)
{
    g_autoptr(GHashTable) replaced = g_hash_table_new(g_str_hash, g_str_equal);
    RFSM_EACH (change, changes)
        g_hash_table_add(replaced, (char *)change->path);
    RFSM_EACH (name, rfsm_convert_attribute_files(users->pool, changes)) {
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

const char *rfsm_convert_out(const RfsmFiles *users, const char *scratch, RfsmDiff changes,
                             RfsmError **err)
{
    RfsmPool *pool = users->pool;
    const char *folder = rfsm_pool_printf(pool, "%s/files", scratch);
    const RfsmFiles files = {pool, users->store, folder,
                             rfsm_pool_printf(pool, "%s/index", scratch)};
    g_autofree char *tree = rfsm_diff_apply(files.store, NULL, changes, err);
    if (!tree || !rfsm_file_remove(scratch, err) || !rfsm_file_make_folder(folder, err) ||
        !copy_attributes(users, changes, folder, err))
        return NULL;
    RfsmTexts args = RFSM_STRINGS("read-tree", "--reset", "-u", tree);
    const RfsmResult *result = rfsm_files_git(&files, args, NULL, err);
    /* Unless a filter is marked as required, git goes on with what it failed to convert. */
    if (result && strstr(result->err->str, "error: "))
        return RFSM_NULL(rfsm_git_fail(args, result, err));
    return result ? folder : NULL;
}

static bool hash_file(const char *folder, const char *path, git_oid *oid, RfsmError **err)
{
    g_autofree char *full = g_build_filename(folder, path, NULL);
    return rfsm_objects_check(git_odb_hashfile(oid, full, GIT_OBJECT_BLOB), "read a file", err);
}

/* Those of the files that go through a filter, and differ from their blobs. */
static RfsmDiff list_filtered(const RfsmFiles *users, RfsmDiff stored, RfsmError **err)
{
    RfsmDiff converted = NULL;
    g_autoptr(GString) paths = g_string_new(NULL);
    RFSM_EACH (file, stored) {
        git_oid raw;
        if (!hash_file(users->folder, file->path, &raw, err))
            return NULL;
        if (git_oid_streq(&raw, file->new_id) == 0)
            continue;
        rfsm_git_join(paths, file->path);
        RFSM_APPEND(users->pool, converted, file);
    }
    if (!converted)
        return RFSM_EMPTY;
    RfsmTexts args = RFSM_STRINGS("check-attr", "-z", "--stdin", "filter");
    RfsmTexts words = rfsm_files_list(users, args, paths, err);
    if (!words)
        return NULL;
    RfsmDiff filtered = RFSM_EMPTY;
    for (size_t i = 0; words[3 * i]; i++) /* path, attribute, value */
        if (!g_strv_contains(RFSM_STRINGS("unspecified", "unset", "set"), words[3 * i + 2]))
            RFSM_APPEND(users->pool, filtered, converted[i]);
    return filtered;
}

RfsmTexts rfsm_convert_losses(const RfsmFiles *users, const char *scratch, RfsmDiff stored,
                              RfsmError **err)
{
    RfsmDiff filtered = list_filtered(users, stored, err);
    if (!filtered || !*filtered)
        return filtered ? RFSM_EMPTY : NULL;
    const char *folder = rfsm_convert_out(users, scratch, filtered, err);
    if (!folder)
        return NULL;
    RfsmTexts losses = RFSM_EMPTY;
    RFSM_EACH (file, filtered) {
        git_oid theirs, restored;
        if (!hash_file(users->folder, file->path, &theirs, err) ||
            !hash_file(folder, file->path, &restored, err))
            return NULL;
        if (!git_oid_equal(&theirs, &restored))
            RFSM_APPEND(users->pool, losses, file->path);
    }
    return losses;
}

static bool has_own_filter(const RfsmStore *store)
{
    for (const cJSON *key = store->config ? store->config->child : NULL; key; key = key->next)
        if (g_str_has_prefix(key->string, "filter.") &&
            !g_str_has_prefix(key->string, "filter.lfs."))
            return true;
    return false;
}

bool rfsm_convert_blob(RfsmPool *pool, RfsmStore *store, const char *path, const char *id,
                       RfsmBytes *content, RfsmError **err)
{
    if (!content->bytes || !has_own_filter(store))
        return true;
    const RfsmGit git = {
        store->project->root,
        RFSM_STRINGS(rfsm_pool_printf(pool, "GIT_OBJECT_DIRECTORY=%s", store->objects)),
        RFSM_STRINGS("filter.lfs.process=", "filter.lfs.smudge=", "filter.lfs.required=false")};
    RfsmTexts args =
        RFSM_STRINGS("cat-file", "--filters", rfsm_pool_printf(pool, "--path=%s", path), id);
    g_auto(RfsmResult) result = {0};
    if (!rfsm_git_succeed(&git, args, &result, err))
        return false;
    const GString *out = result.out;
    if (!rfsm_lfs_is_pointer(out->str, out->len))
        *content = (RfsmBytes){rfsm_pool_text(pool, g_memdup2(out->str, out->len + 1)), out->len};
    return true;
}
