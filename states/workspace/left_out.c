#include "states/workspace/left_out.h"

#include <string.h>
#include <sys/stat.h>

#include "adapters/git/diff.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "states/workspace/gates.h"

enum { MAX_ALIKE_NAMED = 3, MAX_NAMED = 20 };

typedef struct Group {
    char *label;
    GPtrArray *paths;
} Group;

static void group_free(void *data)
{
    Group *group = data;
    g_free(group->label);
    g_ptr_array_unref(group->paths);
    g_free(group);
}

/* The rarest come first: those are what somebody wrote. */
static int by_size(const void *a, const void *b)
{
    const Group *left = *(Group *const *)a, *right = *(Group *const *)b;
    int order = (left->paths->len > right->paths->len) - (left->paths->len < right->paths->len);
    return order ? order : strcmp(left->label, right->label);
}

/* Files are alike if they have the same topmost folder and, with `ending`, the same ending. */
static char *label_of(const char *path, bool ending)
{
    const char *slash = strchr(path, '/'), *last = strrchr(path, '/');
    const char *dot = strrchr(last ? last : path, '.');
    return g_strdup_printf("%.*s%s%s", slash ? (int)(slash - path) + 1 : 0, path,
                           ending || !slash ? "*" : "", ending && dot ? dot : "");
}

static GPtrArray *group_paths(const GPtrArray *paths, bool ending)
{
    GPtrArray *groups = g_ptr_array_new_with_free_func(group_free);
    g_autoptr(GHashTable) by_label = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < paths->len; i++) {
        g_autofree char *label = label_of(paths->pdata[i], ending);
        Group *group = g_hash_table_lookup(by_label, label);
        if (!group) {
            group = g_memdup2(&(Group){g_steal_pointer(&label), g_ptr_array_new()}, sizeof *group);
            g_hash_table_insert(by_label, group->label, group);
            g_ptr_array_add(groups, group);
        }
        g_ptr_array_add(group->paths, paths->pdata[i]);
    }
    g_ptr_array_sort(groups, by_size);
    return groups;
}

/* A folder with files of many kinds, such as installed packages, is counted as a whole. */
static void add_names(GPtrArray *names, const GPtrArray *paths, bool ending)
{
    g_autoptr(GPtrArray) groups = group_paths(paths, ending);
    for (unsigned i = 0; i < groups->len; i++) {
        const Group *group = groups->pdata[i];
        g_autoptr(GPtrArray) kinds = ending ? NULL : group_paths(group->paths, true);
        g_ptr_array_sort(group->paths, rfsm_text_compare);
        if (group->paths->len <= MAX_ALIKE_NAMED)
            for (unsigned k = 0; k < group->paths->len; k++)
                g_ptr_array_add(names, rfsm_text_line(group->paths->pdata[k], 200));
        else if (kinds && (kinds->len <= MAX_ALIKE_NAMED || g_str_equal(group->label, "*")))
            add_names(names, group->paths, true);
        else
            g_ptr_array_add(names,
                            g_strdup_printf("%s (%u files)", group->label, group->paths->len));
    }
}

char *rfsm_left_out_describe(const GPtrArray *paths)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    add_names(names, paths, false);
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(names->len, MAX_NAMED); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", (const char *)names->pdata[i]);
    if (names->len > MAX_NAMED)
        g_string_append_printf(text, " and %u more", names->len - MAX_NAMED);
    return g_string_free(text, false);
}

/* From the name and the digest of each deleted file to its path; and the set of their sizes. */
static void index_deleted(RfsmStore *store, const GPtrArray *changes, GHashTable *marks,
                          GHashTable *sizes)
{
    for (unsigned i = 0; i < changes->len; i++) {
        const RfsmChange *change = changes->pdata[i];
        if (change->new_mode)
            continue;
        g_hash_table_insert(marks, g_path_get_basename(change->path), change->path);
        size_t length = 0;
        g_autofree char *bytes =
            rfsm_store_blob(store, change->old_id, RFSM_GATES_MAX_BYTES, &length, NULL);
        if (!length)
            continue;
        g_hash_table_insert(marks, rfsm_text_sha256(bytes, length), change->path);
        g_hash_table_add(sizes, GSIZE_TO_POINTER(length));
    }
}

static char *digest_of(const char *folder, const char *path, GHashTable *sizes)
{
    g_autofree char *full = g_build_filename(folder, path, NULL);
    struct stat status;
    size_t length = 0;
    if (lstat(full, &status) != 0 || !S_ISREG(status.st_mode) ||
        !g_hash_table_contains(sizes, GSIZE_TO_POINTER(status.st_size)))
        return NULL;
    g_autofree char *bytes = rfsm_file_read(full, RFSM_GATES_MAX_BYTES, &length, NULL);
    return bytes ? rfsm_text_sha256(bytes, length) : NULL;
}

bool rfsm_left_out_find_moves(RfsmStore *store, const char *base, const char *tree,
                              const char *folder, const GPtrArray *paths, cJSON *problems,
                              RfsmError **err)
{
    g_autoptr(GPtrArray) changes = rfsm_diff_changes(store, base, tree, err);
    if (!changes)
        return false;
    g_autoptr(GHashTable) marks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) sizes = g_hash_table_new(NULL, NULL);
    index_deleted(store, changes, marks, sizes);
    for (unsigned i = 0, found = 0; i < paths->len && found < MAX_NAMED; i++) {
        const char *path = paths->pdata[i];
        g_autofree char *name = g_path_get_basename(path);
        const char *origin = g_hash_table_lookup(marks, name);
        g_autofree char *digest = origin ? NULL : digest_of(folder, path, sizes);
        if (digest)
            origin = g_hash_table_lookup(marks, digest);
        if (!origin)
            continue;
        g_autofree char *problem =
            g_strdup_printf("%s has moved to %s, which is left out of the change, so it would only "
                            "be deleted: put it back, or delete both if that is meant",
                            origin, path);
        rfsm_json_add_text(problems, problem);
        found++;
    }
    return true;
}
