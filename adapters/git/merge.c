#include "adapters/git/merge.h"

#include <string.h>

#include "adapters/git/lfs.h"
#include "adapters/git/objects.h"

#include <git2/sys/index.h>

/* Begins the label of each marker that is made here. */
#define SIGN "rfsm: "

enum { MARKER_WIDTH = 7, MARKERS_PER_HUNK = 4, MAX_TEXT_BYTES = 64 << 20 };

const RfsmField RFSM_TABLE(RfsmConflict)[] = {
    RFSM_KEY(RfsmConflict, path, TEXT, "The file."),
    RFSM_KEY(RfsmConflict, what, FREE_TEXT, "What clashes there."),
    RFSM_OPTIONAL(RfsmConflict, markers, INT,
                  "If it has markers: how many more of its lines only look like one."),
    {0},
};

typedef struct Markers {
    int64_t all, opening, closing, signed_opening, signed_closing;
} Markers;

static Markers count_markers(RfsmBytes content)
{
    Markers count = {0};
    const char *end = content.bytes ? content.bytes + content.length : NULL;
    for (const char *line = content.bytes, *next; line != end; line = next) {
        const char *stop = memchr(line, '\n', end - line);
        next = stop ? stop + 1 : end;
        /* A formatter may have indented them. */
        while (line < next && (*line == ' ' || *line == '\t'))
            line++;
        const char *rest = line;
        while (rest < next && *rest == *line)
            rest++;
        if (rest - line != MARKER_WIDTH || !*line || !strchr("<|=>", *line) ||
            (rest < next && !g_ascii_isspace(*rest)))
            continue;
        bool own = next - rest > (int)strlen(SIGN) && memcmp(rest + 1, SIGN, strlen(SIGN)) == 0;
        count.all++;
        count.opening += *line == '<';
        count.closing += *line == '>';
        count.signed_opening += own && *line == '<';
        count.signed_closing += own && *line == '>';
    }
    return count;
}

bool rfsm_merge_is_unresolved(RfsmConflicts conflicts, const char *path, RfsmBytes content)
{
    Markers count = RFSM_COUNT(conflicts) ? count_markers(content) : (Markers){0};
    RFSM_EACH (conflict, count.all ? conflicts : NULL)
        if (count.all > RFSM_OR(conflict->markers, INT64_MAX) && g_str_equal(conflict->path, path))
            return true;
    return count.signed_opening || count.signed_closing;
}

/* Empty if it cannot be read. */
static RfsmBytes read_file(RfsmPool *pool, RfsmStore *store, const char *tree, const char *path)
{
    size_t length = 0;
    char *bytes = rfsm_store_read(store, tree, path, MAX_TEXT_BYTES, &length, NULL);
    return (RfsmBytes){rfsm_pool_text(pool, bytes), bytes ? length : 0};
}

static Markers markers_in(RfsmStore *store, const char *tree, const char *path)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    return count_markers(read_file(pool, store, tree, path));
}

RfsmConflicts rfsm_merge_left(RfsmPool *pool, RfsmStore *store, RfsmConflicts conflicts,
                              const char *base, const char *tree)
{
    RfsmConflicts left = NULL;
    GHashTable *paths = rfsm_pool_index(pool);
    RFSM_EACH (conflict, conflicts)
        if (conflict->markers.known &&
            markers_in(store, tree, conflict->path).all > conflict->markers.value &&
            g_hash_table_add(paths, (char *)conflict->path))
            RFSM_APPEND(pool, left, conflict);
    RFSM_EACH (change, conflicts ? rfsm_diff_changes(pool, store, base, tree, NULL) : NULL) {
        Markers count = markers_in(store, tree, change->path);
        if ((count.signed_opening || count.signed_closing) &&
            !g_hash_table_contains(paths, change->path))
            RFSM_APPEND(
                pool, left,
                RFSM_NEW(pool, RfsmConflict, change->path, "conflict markers were moved here",
                         {true, MAX(count.all - MARKERS_PER_HUNK * count.signed_opening, 0)}));
    }
    return left;
}

bool rfsm_merge_find_markers(RfsmPool *pool, RfsmStore *store, const char *base, const char *from,
                             const char *to, RfsmConflicts *conflicts, RfsmError **err)
{
    RfsmDiff changes = rfsm_diff_changes(pool, store, from, to, err);
    RFSM_EACH (change, changes) {
        Markers now = markers_in(store, to, change->path);
        bool any = now.opening || now.closing;
        Markers was = any ? markers_in(store, from, change->path) : now;
        Markers below = any ? markers_in(store, base, change->path) : now;
        if (now.opening > MAX(was.opening, below.opening) ||
            now.closing > MAX(was.closing, below.closing))
            RFSM_APPEND(pool, *conflicts,
                        RFSM_NEW(pool, RfsmConflict, change->path,
                                 "conflict markers were committed",
                                 {true, MAX(was.all, below.all)}));
    }
    return changes != NULL;
}

enum { FROM, ONTO, TO, SIDES }; /* an index numbers these stages from 1 */

typedef struct Clash {
    const git_index_entry *sides[SIDES];
} Clash;

typedef struct Job {
    RfsmPool *pool;
    RfsmStore *store;
    git_index *index;
    const char *to_name, *onto_name;
} Job;

/* Takes the entries of one clash out of the index. They are at several paths after a rename. */
static const Clash *take_clash(const Job *job, const char *const paths[SIDES])
{
    Clash *clash = RFSM_NEW(job->pool, Clash, 0);
    for (int side = 0; side < SIDES; side++) {
        const git_index_entry *found =
            paths[side] ? git_index_get_bypath(job->index, paths[side], side + 1) : NULL;
        if (!found)
            continue;
        const char *path = rfsm_pool_text(job->pool, g_strdup(found->path));
        clash->sides[side] = RFSM_NEW(job->pool, git_index_entry, .mode = found->mode,
                                      .id = found->id, .path = path);
        git_index_remove(job->index, path, side + 1);
    }
    return clash;
}

static const Clash *const *take_clashes(const Job *job)
{
    const Clash *const *clashes = NULL;
    for (size_t i = 0; i < git_index_name_entrycount(job->index); i++) {
        const git_index_name_entry *name = git_index_name_get_byindex(job->index, i);
        RFSM_APPEND(job->pool, clashes,
                    take_clash(job, (const char *[]){name->ancestor, name->ours, name->theirs}));
    }
    for (size_t i = 0; i < git_index_entrycount(job->index);) {
        const git_index_entry *entry = git_index_get_byindex(job->index, i);
        if (!git_index_entry_is_conflict(entry)) {
            i++;
            continue;
        }
        g_autofree char *path = g_strdup(entry->path);
        RFSM_APPEND(job->pool, clashes, take_clash(job, (const char *[]){path, path, path}));
    }
    return clashes;
}

static bool is_text(const Job *job, const git_index_entry *entry)
{
    size_t length = 0;
    g_autofree char *bytes = entry && rfsm_mode_is_file(entry->mode)
                                 ? rfsm_store_blob(job->store, git_oid_tostr_s(&entry->id),
                                                   MAX_TEXT_BYTES, &length, NULL)
                                 : NULL;
    return bytes && !memchr(bytes, '\0', length) && !rfsm_lfs_is_pointer(bytes, length);
}

static bool merge_lines(const Job *job, const Clash *clash, git_index_entry *kept,
                        RfsmConflict *conflict, RfsmError **err)
{
    git_merge_file_options options = GIT_MERGE_FILE_OPTIONS_INIT;
    options.ancestor_label = SIGN "before either";
    options.our_label = rfsm_pool_printf(job->pool, SIGN "%s", job->onto_name);
    options.their_label = rfsm_pool_printf(job->pool, SIGN "%s", job->to_name);
    options.flags = GIT_MERGE_FILE_STYLE_DIFF3;
    const git_index_entry *const *sides = clash->sides;
    git_merge_file_result result = {0};
    const char *what = "merge a file";
    bool ok =
        rfsm_objects_check(git_merge_file_from_index(&result, job->store->repository,
                                                     is_text(job, sides[FROM]) ? sides[FROM] : NULL,
                                                     sides[ONTO], sides[TO], &options),
                           what, err) &&
        rfsm_objects_check(git_odb_write(&kept->id, job->store->odb, rfsm_or(result.ptr, ""),
                                         result.len, GIT_OBJECT_BLOB),
                           what, err);
    Markers count = count_markers((RfsmBytes){result.ptr, result.len});
    kept->mode = result.mode ? result.mode : kept->mode;
    conflict->what = result.automergeable ? "both sides moved, added or changed it; they are merged"
                                          : "both sides changed the same lines";
    conflict->markers = (RfsmMaybeInt){!result.automergeable,
                                       MAX(count.all - MARKERS_PER_HUNK * count.signed_opening, 0)};
    git_merge_file_result_free(&result);
    return ok;
}

static bool is_taken(const Job *job, const char *path)
{
    g_autofree char *folder = g_strconcat(path, "/", NULL);
    return git_index_get_bypath(job->index, path, 0) ||
           git_index_find_prefix(NULL, job->index, folder) == 0;
}

static bool settle(const Job *job, const Clash *clash, RfsmConflicts *conflicts, RfsmError **err)
{
    const git_index_entry *from = clash->sides[FROM], *onto = clash->sides[ONTO],
                          *to = clash->sides[TO];
    if (!onto && !to)
        return true;
    git_index_entry kept = to ? *to : *onto;
    if (from && onto && g_str_equal(kept.path, from->path))
        kept.path = onto->path;
    RfsmConflict conflict = {
        .what = rfsm_pool_printf(
            job->pool,
            onto && to
                ? "both sides changed it, and it has no lines to merge; it is as %s has it"
                : "one side has changed it, and the other has no such file; it is as %s has it",
            to ? job->to_name : job->onto_name)};
    if (is_text(job, onto) && is_text(job, to) && !merge_lines(job, clash, &kept, &conflict, err))
        return false;
    while (is_taken(job, kept.path)) {
        kept.path = rfsm_pool_printf(job->pool, "%s~clash", kept.path);
        conflict.what = "the other side has a file or folder of its name";
    }
    conflict.path = kept.path;
    RFSM_APPEND(job->pool, *conflicts, RFSM_COPY(job->pool, RfsmConflict, &conflict));
    return rfsm_objects_check(git_index_add(job->index, &kept), "merge a file", err);
}

const char *rfsm_merge(RfsmPool *pool, RfsmStore *store, const RfsmMerge *merge,
                       RfsmConflicts *conflicts, RfsmError **err)
{
    g_autoptr(git_tree) from = rfsm_objects_tree(store, merge->from, err);
    g_autoptr(git_tree) onto = from ? rfsm_objects_tree(store, merge->onto, err) : NULL;
    g_autoptr(git_tree) to = onto ? rfsm_objects_tree(store, merge->to, err) : NULL;
    g_autoptr(git_index) index = NULL;
    const char *what = "merge the change with the base";
    if (!to || !rfsm_objects_check(git_merge_trees(&index, store->repository, from, onto, to, NULL),
                                   what, err))
        return NULL;
    const Job job = {pool, store, index, rfsm_or(merge->to_name, "the change"),
                     rfsm_or(merge->onto_name, "the new base")};
    RFSM_EACH (clash, take_clashes(&job))
        if (!settle(&job, clash, conflicts, err))
            return NULL;
    git_oid merged;
    if (!rfsm_objects_check(git_index_write_tree_to(&merged, index, store->repository), what, err))
        return NULL;
    const char *tree = rfsm_pool_text(pool, rfsm_objects_name(&merged));
    return rfsm_store_own(store, merge->onto, tree, err) ? tree : NULL;
}

RfsmMergeEffect rfsm_merge_try(RfsmStore *store, const RfsmMerge *merge)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmConflicts conflicts = NULL;
    const char *merged = merge->from ? rfsm_merge(pool, store, merge, &conflicts, NULL) : NULL;
    g_autofree char *tree = rfsm_store_tree(store, merge->onto, NULL);
    return !merged || conflicts      ? RFSM_MERGE_CLASHES
           : rfsm_same(merged, tree) ? RFSM_MERGE_IDLE
                                     : RFSM_MERGE_ADDS;
}
