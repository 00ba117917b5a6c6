#include "adapters/git/diff.h"

#include <string.h>

#include "adapters/git/git.h"
#include "adapters/git/objects.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_patch, git_patch_free)

enum { MAX_BLOB_BYTES = 64 << 20 };
enum { BINARY_PROBE_BYTES = 8000 }; /* as far as git looks for a NUL */

/* libgit2's own diff visits every file of both trees; this one skips the folders that are equal. */
typedef struct Comparison {
    RfsmStore *store;
    RfsmPool *pool;
    RfsmDiff *changes; /* or NULL */
    GArray *objects;   /* or NULL */
} Comparison;

RfsmChange *rfsm_diff_add(RfsmPool *pool, RfsmDiff *changes, const char *path, unsigned mode,
                          const char *id)
{
    RfsmChange *change =
        RFSM_NEW(pool, RfsmChange, rfsm_pool_text(pool, g_strdup(path)), .new_mode = mode);
    g_strlcpy(change->new_id, id, sizeof change->new_id);
    RFSM_APPEND(pool, *changes, change);
    return change;
}

static unsigned describe(const git_tree_entry *entry, char id[RFSM_ID_SIZE])
{
    if (!entry)
        return 0;
    git_oid_tostr(id, RFSM_ID_SIZE, git_tree_entry_id(entry));
    return git_tree_entry_filemode(entry);
}

static bool compare(const Comparison *c, const char *prefix, const char *from, const char *to,
                    RfsmError **err);

/* Both have the same name and kind, or one is NULL. */
static bool compare_entries(const Comparison *c, const char *prefix, const git_tree_entry *before,
                            const git_tree_entry *after, RfsmError **err)
{
    char old_id[RFSM_ID_SIZE] = "", new_id[RFSM_ID_SIZE] = "";
    unsigned old_mode = describe(before, old_id), new_mode = describe(after, new_id);
    if (old_mode == new_mode && strcmp(old_id, new_id) == 0)
        return true;
    bool folder = old_mode == RFSM_MODE_FOLDER || new_mode == RFSM_MODE_FOLDER;
    g_autofree char *path =
        g_strconcat(prefix, git_tree_entry_name(after ? after : before), folder ? "/" : "", NULL);
    if (folder)
        return compare(c, path, before ? old_id : NULL, after ? new_id : NULL, err);
    if (c->objects && after && new_mode != RFSM_MODE_SUBMODULE)
        g_array_append_vals(c->objects, git_tree_entry_id(after), 1);
    if (c->changes) {
        RfsmChange *change = rfsm_diff_add(c->pool, c->changes, path, new_mode, new_id);
        change->old_mode = old_mode;
        memcpy(change->old_id, old_id, sizeof old_id);
    }
    return true;
}

static bool compare(const Comparison *c, const char *prefix, const char *from, const char *to,
                    RfsmError **err)
{
    g_autoptr(git_tree) old = from ? rfsm_objects_tree(c->store, from, err) : NULL;
    g_autoptr(git_tree) new = to ? rfsm_objects_tree(c->store, to, err) : NULL;
    if ((from && !old) || (to && !new))
        return false;
    if (c->objects && new)
        g_array_append_vals(c->objects, git_tree_id(new), 1);
    for (size_t i = 0, k = 0;;) {
        const git_tree_entry *before = old ? git_tree_entry_byindex(old, i) : NULL;
        const git_tree_entry *after = new ? git_tree_entry_byindex(new, k) : NULL;
        if (!before && !after)
            return true;
        int order = !before ? 1 : !after ? -1 : git_tree_entry_cmp(before, after);
        if (!compare_entries(c, prefix, order <= 0 ? before : NULL, order >= 0 ? after : NULL, err))
            return false;
        i += order <= 0;
        k += order >= 0;
    }
}

RfsmDiff rfsm_diff_changes(RfsmPool *pool, RfsmStore *store, const char *from, const char *to,
                           RfsmError **err)
{
    RfsmDiff changes = RFSM_EMPTY;
    return compare(&(Comparison){store, pool, &changes}, "", from, to, err) ? changes : NULL;
}

GArray *rfsm_objects_between(RfsmStore *store, const char *from, const char *to, RfsmError **err)
{
    g_autoptr(GArray) objects = g_array_new(false, false, sizeof(git_oid));
    const Comparison comparison = {.store = store, .objects = objects};
    return compare(&comparison, "", from, to, err) ? g_steal_pointer(&objects) : NULL;
}

const char *rfsm_change_status(const RfsmChange *change)
{
    return !change->old_mode ? "added" : !change->new_mode ? "deleted" : "modified";
}

static int64_t count_lines(const char *bytes, size_t length)
{
    int64_t lines = length && bytes[length - 1] != '\n';
    for (size_t i = 0; i < length; i++)
        lines += bytes[i] == '\n';
    return lines;
}

bool rfsm_diff_is_binary(RfsmBytes content)
{
    return content.length && memchr(content.bytes, '\0', MIN(content.length, BINARY_PROBE_BYTES));
}

/* Cuts off the whole lines with which both begin, and those with which both end. */
static void trim_common(RfsmBytes *a, RfsmBytes *b)
{
    size_t shorter = MIN(a->length, b->length), head = 0, tail = 0;
    for (size_t i = 0; i < shorter && a->bytes[i] == b->bytes[i]; i++)
        head = a->bytes[i] == '\n' ? i + 1 : head;
    for (size_t i = 1; i <= shorter - head && a->bytes[a->length - i] == b->bytes[b->length - i];
         i++)
        tail = a->bytes[a->length - i] == '\n' ? i - 1 : tail;
    if (!shorter)
        return;
    *a = (RfsmBytes){a->bytes + head, a->length - head - tail};
    *b = (RfsmBytes){b->bytes + head, b->length - head - tail};
}

static bool is_comparable(RfsmBytes before, RfsmBytes after, RfsmLineCount *count)
{
    count->removed = count_lines(before.bytes, before.length);
    count->added = count_lines(after.bytes, after.length);
    return count->removed + count->added <= RFSM_DIFF_MAX_LINES;
}

bool rfsm_diff_count(RfsmBytes before, RfsmBytes after, RfsmLineCount *count, RfsmError **err)
{
    *count = (RfsmLineCount){0};
    if (rfsm_diff_is_binary(before) || rfsm_diff_is_binary(after))
        return true;
    if (!is_comparable(before, after, count)) {
        count->rough = before.length && after.length;
        trim_common(&before, &after);
        if (!is_comparable(before, after, count))
            return true;
    }
    g_autoptr(git_patch) patch = NULL;
    size_t more = 0, fewer = 0;
    int status = git_patch_from_buffers(&patch, before.bytes, before.length, NULL, after.bytes,
                                        after.length, NULL, NULL);
    if (status >= 0)
        status = git_patch_line_stats(NULL, &more, &fewer, patch);
    count->added = (int64_t)more;
    count->removed = (int64_t)fewer;
    return rfsm_objects_check(status, "count the changed lines", err);
}

const RfsmHunk *const *rfsm_diff_hunks(RfsmPool *pool, RfsmBytes before, RfsmBytes after,
                                       RfsmError **err)
{
    const git_diff_options options = {GIT_DIFF_OPTIONS_VERSION}; /* with no context */
    g_autoptr(git_patch) patch = NULL;
    int status = git_patch_from_buffers(&patch, before.bytes, before.length, NULL, after.bytes,
                                        after.length, NULL, &options);
    const RfsmHunk *const *hunks = RFSM_EMPTY;
    const git_diff_hunk *hunk = NULL;
    for (size_t i = 0; status >= 0 && i < git_patch_num_hunks(patch); i++)
        /* An empty side is numbered by the line before it. */
        if ((status = git_patch_get_hunk(&hunk, NULL, patch, i)) >= 0)
            RFSM_APPEND(pool, hunks,
                        RFSM_NEW(pool, RfsmHunk, hunk->old_start - (hunk->old_lines > 0),
                                 hunk->old_lines, hunk->new_start - (hunk->new_lines > 0),
                                 hunk->new_lines));
    return rfsm_objects_check(status, "compare two texts", err) ? hunks : NULL;
}

bool rfsm_diff_count_blobs(RfsmStore *store, const char *before, const char *after,
                           RfsmLineCount *count, RfsmError **err)
{
    size_t old_length = 0, new_length = 0;
    g_autofree char *old_bytes =
        *before ? rfsm_store_blob(store, before, MAX_BLOB_BYTES, &old_length, err) : g_strdup("");
    g_autofree char *new_bytes =
        *after ? rfsm_store_blob(store, after, MAX_BLOB_BYTES, &new_length, err) : g_strdup("");
    return old_bytes && new_bytes &&
           rfsm_diff_count((RfsmBytes){old_bytes, old_length}, (RfsmBytes){new_bytes, new_length},
                           count, err);
}

static GString *diff_tree(RfsmStore *store, const char *from, const char *to, RfsmTexts options,
                          RfsmTexts paths, RfsmError **err)
{
    g_autofree char *old = rfsm_store_tree(store, from, err);
    g_autofree char *new = old ? rfsm_store_tree(store, to, err) : NULL;
    if (!new)
        return NULL;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmTexts args = RFSM_STRINGS("diff-tree", "-r", "--find-renames");
    RFSM_EXTEND(pool, args, options);
    RFSM_EXTEND(pool, args, RFSM_STRINGS(old, new, "--"));
    RFSM_EXTEND(pool, args, paths);
    const RfsmGit git = {
        .folder = store->path,
        .env = RFSM_STRINGS("GIT_DIR=."),
        /* git takes tens of bytes for each line that it compares. */
        .config = RFSM_STRINGS("core.quotePath=false", "diff.suppressBlankEmpty=false",
                               "core.bigFileThreshold=4m"),
    };
    g_auto(RfsmResult) result = {0};
    return rfsm_git_succeed(&git, args, &result, err) ? g_steal_pointer(&result.out) : NULL;
}

GString *rfsm_diff_patch(RfsmStore *store, const char *from, const char *to, RfsmTexts paths,
                         RfsmPatchStyle style, RfsmError **err)
{
    static const char *const flags[] = {
        [RFSM_PATCH_READABLE] = "--patch",
        [RFSM_PATCH_EXACT] = "--binary",
        [RFSM_PATCH_STAT] = "--stat",
    };
    return diff_tree(store, from, to, RFSM_STRINGS(flags[style]), paths, err);
}

RfsmDiff rfsm_diff_with_renames(RfsmPool *pool, RfsmStore *store, const char *from, const char *to,
                                RfsmError **err)
{
    RfsmDiff changes = rfsm_diff_changes(pool, store, from, to, err);
    GHashTable *added = rfsm_pool_index(pool), *deleted = rfsm_pool_index(pool);
    RFSM_EACH (change, changes)
        if (!change->old_mode || !change->new_mode)
            g_hash_table_insert(change->new_mode ? added : deleted, (char *)change->path,
                                (void *)change);
    if (!g_hash_table_size(added) || !g_hash_table_size(deleted))
        return changes;
    g_autoptr(GString) listed = diff_tree(
        store, from, to, RFSM_STRINGS("-z", "--name-status", "--diff-filter=R"), NULL, err);
    if (!listed)
        return NULL;
    /* A score, the old path and the new one. */
    g_auto(GStrv) words = rfsm_git_split(listed->str, listed->len);
    for (char **at = words; at[0] && at[1] && at[2]; at += 3) {
        const RfsmChange *old = g_hash_table_lookup(deleted, at[1]);
        RfsmChange *new = g_hash_table_lookup(added, at[2]);
        if (!old || !new)
            continue;
        new->old_path = old->path;
        new->old_mode = old->old_mode;
        memcpy(new->old_id, old->old_id, sizeof new->old_id);
        g_hash_table_remove(deleted, at[1]);
    }
    RfsmDiff joined = RFSM_EMPTY;
    RFSM_EACH (change, changes)
        if (change->new_mode || g_hash_table_contains(deleted, change->path))
            RFSM_APPEND(pool, joined, change);
    return joined;
}

/* An index, unlike a tree builder, lets a file take the place of a folder and the reverse. */
static int put(git_index *index, const RfsmChange *change)
{
    if (!change->new_mode) {
        int status = git_index_remove(index, change->path, 0);
        return status == GIT_ENOTFOUND ? 0 : status;
    }
    git_index_entry entry = {.path = change->path, .mode = change->new_mode};
    int status = git_oid_fromstr(&entry.id, change->new_id);
    return status < 0 ? status : git_index_add(index, &entry);
}

char *rfsm_diff_apply(RfsmStore *store, const char *tree, RfsmDiff changes, RfsmError **err)
{
    g_autoptr(git_tree) start = tree ? rfsm_objects_tree(store, tree, err) : NULL;
    if (tree && !start)
        return NULL;
    g_autoptr(git_index) index = NULL;
    git_oid oid;
    int status = git_index_new(&index);
    if (status >= 0 && start)
        status = git_index_read_tree(index, start);
    for (size_t i = 0; status >= 0 && changes && changes[i]; i++)
        status = put(index, changes[i]);
    if (status >= 0)
        status = git_index_write_tree_to(&oid, index, store->repository);
    return rfsm_objects_check(status, "write a tree", err) ? rfsm_objects_name(&oid) : NULL;
}
