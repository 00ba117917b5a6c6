#include "states/workspace/left_out.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "adapters/git/diff.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "states/workspace/gates.h"

enum { MAX_ALIKE_NAMED = 3, MAX_NAMED = 20, SAMPLE_BYTES = 64 << 10 };

typedef struct Group {
    const char *label;
    GPtrArray *paths;
} Group;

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

static GPtrArray *group_paths(RfsmPool *pool, const GPtrArray *paths, bool ending)
{
    GPtrArray *groups = g_ptr_array_new();
    g_autoptr(GHashTable) by_label = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < paths->len; i++) {
        g_autofree char *label = label_of(paths->pdata[i], ending);
        Group *group = g_hash_table_lookup(by_label, label);
        if (!group) {
            group = RFSM_NEW(pool, Group, rfsm_pool_text(pool, g_steal_pointer(&label)),
                             RFSM_KEEP(pool, g_ptr_array_new(), g_ptr_array_unref));
            g_hash_table_insert(by_label, (char *)group->label, group);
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
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    g_autoptr(GPtrArray) groups = group_paths(pool, paths, ending);
    for (unsigned i = 0; i < groups->len; i++) {
        const Group *group = groups->pdata[i];
        g_autoptr(GPtrArray) kinds = ending ? NULL : group_paths(pool, group->paths, true);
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

/* Files are compared by the sets of lines with which they begin. */
static GHashTable *lines_of(const char *bytes, size_t length)
{
    GHashTable *lines = g_hash_table_new(NULL, NULL);
    for (const char *end = bytes + MIN(length, SAMPLE_BYTES), *next; bytes < end;
         bytes = next + 1) {
        next = memchr(bytes, '\n', end - bytes);
        next = next ? next : end;
        g_autoptr(GBytes) line = g_bytes_new_static(bytes, next - bytes);
        if (next > bytes)
            g_hash_table_add(lines, GUINT_TO_POINTER(g_bytes_hash(line)));
    }
    return lines;
}

static GHashTable *lines_of_blob(RfsmStore *store, const char *id)
{
    size_t length = 0;
    g_autofree char *bytes = rfsm_store_blob(store, id, RFSM_GATES_MAX_BYTES, &length, NULL);
    return lines_of(rfsm_or(bytes, ""), length);
}

static GHashTable *lines_of_file(const char *folder, const char *path)
{
    g_autofree char *full = g_build_filename(folder, path, NULL);
    g_autofree char *bytes = g_malloc(SAMPLE_BYTES);
    RFSM_AUTO_FD fd = open(full, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, bytes, SAMPLE_BYTES);
    return lines_of(bytes, MAX(length, 0));
}

typedef struct Deleted {
    const char *path;
    unsigned lines;
    bool found; /* somewhere else */
} Deleted;

/* The deleted file that has half of these lines, and half of whose own they are. Takes the set. */
static Deleted *find_origin(GHashTable *owners, GHashTable *taken)
{
    g_autoptr(GHashTable) lines = taken;
    g_autoptr(GHashTable) shared = g_hash_table_new(NULL, NULL);
    GHashTableIter each;
    void *line = NULL;
    for (g_hash_table_iter_init(&each, lines); g_hash_table_iter_next(&each, &line, NULL);) {
        for (const GSList *owner = g_hash_table_lookup(owners, line); owner; owner = owner->next) {
            Deleted *file = owner->data;
            unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(shared, file)) + 1;
            g_hash_table_insert(shared, file, GUINT_TO_POINTER(count));
            if (!file->found && 2 * count >= MAX(file->lines, g_hash_table_size(lines))) {
                file->found = true;
                return file;
            }
        }
    }
    return NULL;
}

/* Enters a file in `owners`, under each of its lines that not too many others have. */
static void enter_deleted(GHashTable *owners, Deleted *file, GHashTable *taken)
{
    g_autoptr(GHashTable) lines = taken;
    file->lines = g_hash_table_size(lines);
    GHashTableIter each;
    void *line = NULL;
    for (g_hash_table_iter_init(&each, lines); g_hash_table_iter_next(&each, &line, NULL);) {
        GSList *others = g_hash_table_lookup(owners, line);
        g_hash_table_steal(owners, line);
        g_hash_table_insert(owners, line,
                            g_slist_length(others) < MAX_NAMED ? g_slist_prepend(others, file)
                                                               : others);
    }
}

bool rfsm_left_out_find_moves(RfsmStore *store, const char *base, const char *tree,
                              const char *folder, const GPtrArray *paths, GPtrArray *problems,
                              RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmDiff changes = rfsm_diff_changes(pool, store, base, tree, err);
    if (!changes)
        return false;
    g_autoptr(GHashTable) owners =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_slist_free);
    RFSM_EACH (change, changes)
        if (!change->new_mode)
            enter_deleted(owners, RFSM_NEW(pool, Deleted, .path = change->path),
                          lines_of_blob(store, change->old_id));
    if (!g_hash_table_size(owners))
        return true;
    /* One that has moved within the change is safe, whatever is built from it. */
    RFSM_EACH (change, changes)
        if (!change->old_mode)
            find_origin(owners, lines_of_blob(store, change->new_id));
    for (unsigned i = 0, count = 0; i < paths->len && count < MAX_NAMED; i++) {
        const Deleted *origin = find_origin(owners, lines_of_file(folder, paths->pdata[i]));
        if (!origin)
            continue;
        char *problem =
            g_strdup_printf("%s has moved to %s, which is left out of the change, so it would only "
                            "be deleted: put it back, or delete both if that is meant",
                            origin->path, (const char *)paths->pdata[i]);
        g_ptr_array_add(problems, problem);
        count++;
    }
    return true;
}
