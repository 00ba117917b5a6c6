#include "adapters/git/apply.h"

#include <errno.h>
#include <string.h>

#include "adapters/git/convert.h"
#include "adapters/git/install.h"
#include "adapters/git/objects.h"
#include "adapters/git/sparse.h"
#include "adapters/git/walk.h"
#include "engine/base/file.h"

enum { MAX_MERGE_BYTES = 64 << 20, MAX_NAMED = 10 };

/* One path that the change touches. */
typedef struct Item {
    RfsmChange change;   /* from the base, if that differs */
    RfsmDiff expendable; /* the changes whose old side may be overwritten */
    struct stat found;   /* zeroed if there is nothing */
    unsigned mode;       /* what the folder holds now, as git sees it; 0 for no file */
    char id[RFSM_ID_SIZE];
    bool unstored; /* the file holds more than that blob, which a filter has made from it */
    bool left_out; /* a sparse checkout leaves it out: `mode` and `id` are the index's */
} Item;

typedef struct Job {
    const RfsmFiles *files;
    const char *scratch;
    Item *const *items;
    GHashTable *by_path;
} Job;

static bool add_items(Job *job, const char *from, const char *to, RfsmError **err)
{
    RfsmPool *pool = job->files->pool;
    RfsmDiff changes = rfsm_diff_changes(pool, job->files->store, from, to, err);
    if (!changes || !rfsm_intake_list(pool, job->files->folder,
                                      rfsm_convert_attribute_files(pool, changes), true, err))
        return false;
    RFSM_EACH (change, changes) {
        Item *item = g_hash_table_lookup(job->by_path, change->path);
        if (!item) {
            item = RFSM_NEW(pool, Item, *change);
            RFSM_APPEND(pool, job->items, item);
            g_hash_table_insert(job->by_path, (char *)change->path, item);
        }
        RFSM_APPEND(pool, item->expendable, change);
    }
    return true;
}

/* Hashes what the folder holds at the items' paths. */
static bool read_folder(Job *job, RfsmError **err)
{
    RfsmPool *pool = job->files->pool;
    RfsmDiff entries = NULL;
    RfsmTexts paths = NULL;
    RFSM_EACH (item, job->items) {
        const RfsmChange *change = &item->change;
        g_autofree char *path = g_build_filename(job->files->folder, change->path, NULL);
        /* What cannot be seen must not pass for deleted. */
        if (lstat(path, &(struct stat){0}) != 0 && errno == EACCES)
            return rfsm_fail_errno(err, "nothing was applied: cannot read %s", change->path);
        item->found = rfsm_walk_look(job->files->folder, change->path);
        if (!S_ISREG(item->found.st_mode) && !S_ISLNK(item->found.st_mode))
            continue;
        /* How git converts a file can depend on what the index had for it. */
        if (change->old_mode)
            rfsm_diff_add(pool, &entries, change->path, change->old_mode, change->old_id);
        RFSM_APPEND(pool, paths, change->path);
    }
    if (!rfsm_files_enter(job->files, entries, err) ||
        !rfsm_files_add(job->files, paths, NULL, err))
        return false;
    g_autofree char *tree = rfsm_files_tree(job->files, err);
    RfsmDiff files = tree ? rfsm_diff_changes(pool, job->files->store, NULL, tree, err) : NULL;
    RFSM_EACH (file, files) {
        Item *item = g_hash_table_lookup(job->by_path, file->path);
        item->mode = file->new_mode;
        memcpy(item->id, file->new_id, sizeof item->id);
    }
    return files != NULL;
}

static bool find_left_out(Job *job, RfsmError **err)
{
    RfsmDiff entries = rfsm_sparse_left_out(job->files->pool, job->files->store->project, err);
    RFSM_EACH (entry, entries) {
        Item *item = g_hash_table_lookup(job->by_path, entry->path);
        if (!item || item->found.st_mode)
            continue;
        item->left_out = true;
        item->mode = entry->new_mode;
        memcpy(item->id, entry->new_id, sizeof item->id);
    }
    return entries != NULL;
}

static bool holds(const Item *item, unsigned mode, const char *id)
{
    return item->mode == mode && strcmp(item->id, id) == 0;
}

static bool find_unstored(Job *job, RfsmError **err)
{
    RfsmDiff stored = NULL;
    RFSM_EACH (item, job->items)
        if (rfsm_mode_is_file(item->mode) &&
            !holds(item, item->change.new_mode, item->change.new_id))
            rfsm_diff_add(job->files->pool, &stored, item->change.path, item->mode, item->id);
    RfsmTexts losses = rfsm_convert_losses(job->files, job->scratch, stored, err);
    RFSM_EACH (path, losses)
        ((Item *)g_hash_table_lookup(job->by_path, path))->unstored = true;
    return losses || rfsm_error_prefix(err, "nothing was applied: ");
}

static bool is_deleted(const Job *job, const char *path)
{
    const Item *item = g_hash_table_lookup(job->by_path, path);
    return item && item->mode && !item->change.new_mode;
}

typedef struct Tenants {
    const Job *job;
    const char *folder;
    bool remain;
} Tenants;

static bool find_tenant(const char *path, const struct stat *status, void *user)
{
    Tenants *tenants = user;
    g_autofree char *full = g_build_filename(tenants->folder, path, NULL);
    tenants->remain |= !S_ISDIR(status->st_mode) && !is_deleted(tenants->job, full);
    return !tenants->remain;
}

/* Whether all that is in a new file's way goes with the change. Ignored files count too. */
static bool is_way_clear(const Job *job, const Item *item)
{
    const char *path = item->change.path;
    size_t obstacle = rfsm_walk_obstacle(job->files->folder, path);
    g_autofree char *above = g_strndup(path, obstacle);
    g_autofree char *full = g_build_filename(job->files->folder, obstacle ? above : path, NULL);
    struct stat status;
    if (obstacle)
        return (lstat(full, &status) != 0 && errno == ENOENT) || is_deleted(job, above);
    if (!S_ISDIR(item->found.st_mode))
        return !item->found.st_mode;
    Tenants tenants = {job, path};
    return rfsm_walk(full, false, find_tenant, &tenants, NULL) && !tenants.remain;
}

/* Sets `merged` to a blob with the edits of both sides, unless they clash. */
static bool merge(RfsmStore *store, const Item *item, char merged[RFSM_ID_SIZE], RfsmError **err)
{
    const RfsmChange *change = &item->change;
    if (!rfsm_mode_is_file(change->old_mode) || !rfsm_mode_is_file(item->mode) ||
        !rfsm_mode_is_file(change->new_mode))
        return true;
    const char *const ids[] = {change->old_id, item->id, change->new_id};
    git_merge_file_input sides[G_N_ELEMENTS(ids)];
    g_autoptr(GPtrArray) contents = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++) {
        size_t size = 0;
        char *bytes = rfsm_store_blob(store, ids[i], MAX_MERGE_BYTES, &size, err);
        if (!bytes)
            return false;
        g_ptr_array_add(contents, bytes);
        if (memchr(bytes, '\0', size))
            return true;
        sides[i] = (git_merge_file_input){GIT_MERGE_FILE_INPUT_VERSION, bytes, size};
    }
    git_merge_file_result result = {0};
    git_oid oid;
    int status = git_merge_file(&result, &sides[0], &sides[1], &sides[2], NULL);
    if (status >= 0 && result.automergeable)
        status = git_odb_write(&oid, store->odb, result.ptr, result.len, GIT_OBJECT_BLOB);
    if (status >= 0 && result.automergeable)
        git_oid_tostr(merged, RFSM_ID_SIZE, &oid);
    git_merge_file_result_free(&result);
    return rfsm_objects_check(status, "merge a file", err);
}

/* Adds what must be written for an item to `updates`, or its path to `clashes`. */
static bool decide(RfsmPool *pool, const Job *job, const Item *item, bool may_merge,
                   RfsmDiff *updates, GPtrArray *clashes, RfsmError **err)
{
    const RfsmChange *change = &item->change;
    bool submodule =
        change->old_mode == RFSM_MODE_SUBMODULE || change->new_mode == RFSM_MODE_SUBMODULE;
    if (!submodule && holds(item, change->new_mode, change->new_id))
        return true;
    bool safe = false;
    RFSM_EACH (known, item->expendable)
        safe |= holds(item, known->old_mode, known->old_id);
    bool there = item->mode && !item->left_out;
    bool writable = !item->unstored &&
                    (there || (item->left_out && !change->new_mode) || is_way_clear(job, item));
    safe = safe && !submodule && writable;

    char merged[RFSM_ID_SIZE] = "";
    if (!safe && may_merge && writable && !merge(job->files->store, item, merged, err))
        return false;
    unsigned mode = !safe && change->new_mode == change->old_mode ? item->mode : change->new_mode;
    if (!safe && !*merged) {
        g_ptr_array_add(clashes, (void *)item);
    } else if (safe || !holds(item, mode, merged)) {
        RfsmChange *update =
            rfsm_diff_add(pool, updates, change->path, mode, safe ? change->new_id : merged);
        update->old_mode = item->mode;
        memcpy(update->old_id, item->id, sizeof item->id);
    }
    return true;
}

static bool refuse(const GPtrArray *clashes, RfsmError **err)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(clashes->len, MAX_NAMED); i++) {
        const Item *item = clashes->pdata[i];
        g_string_append_printf(names, "%s%s%s", i ? ", " : "", item->change.path,
                               item->unstored ? " (it holds what its git filter leaves out)" : "");
    }
    if (clashes->len > MAX_NAMED)
        g_string_append_printf(names, " and %u more", clashes->len - MAX_NAMED);
    return rfsm_fail(err, RFSM_ERROR_CONFLICT, "set your edits aside first",
                     "nothing was applied, as it would overwrite your own edits: %s", names->str);
}

/* Filters can be slow, and the user may have saved a file meanwhile. */
static bool check_unmoved(void *user, RfsmError **err)
{
    const Job *job = user;
    RFSM_EACH (item, job->items) {
        struct stat now = rfsm_walk_look(job->files->folder, item->change.path);
        if (now.st_mode != item->found.st_mode || now.st_ino != item->found.st_ino ||
            (!S_ISDIR(now.st_mode) && (now.st_ctim.tv_sec != item->found.st_ctim.tv_sec ||
                                       now.st_ctim.tv_nsec != item->found.st_ctim.tv_nsec)))
            return rfsm_fail(err, RFSM_ERROR_CONFLICT, NULL, "%s has just been edited",
                             item->change.path);
    }
    return true;
}

static bool write_folder(Job *job, RfsmDiff updates, const char *record, RfsmError **err)
{
    RfsmPool *pool = job->files->pool;
    RfsmDiff writes = RFSM_EMPTY;
    RfsmTexts included = NULL;
    RFSM_EACH (update, updates) {
        if (!((const Item *)g_hash_table_lookup(job->by_path, update->path))->left_out) {
            RFSM_APPEND(pool, writes, update);
            continue;
        }
        RFSM_APPEND(pool, included, update->path);
        if (update->new_mode)
            rfsm_diff_add(pool, &writes, update->path, update->new_mode, update->new_id);
    }
    const char *source = rfsm_convert_out(job->files, job->scratch, writes, err);
    if (!source)
        return rfsm_error_prefix(err, "nothing was applied: ");
    return rfsm_install(
               &(RfsmInstall){job->files->folder, source, writes, record, check_unmoved, job},
               err) &&
           (rfsm_sparse_include(job->files->store->project, included, err) ||
            rfsm_error_prefix(err, "only a part was applied: "));
}

RfsmDiff rfsm_apply(RfsmPool *pool, RfsmStore *store, const RfsmApply *apply, RfsmError **err)
{
    g_autofree char *lock_path = rfsm_store_file(store, "apply.lock");
    g_autoptr(RfsmLock) lock = rfsm_lock_take(lock_path, true, err);
    g_autoptr(RfsmPool) own = rfsm_pool_new(); /* it clears `scratch` before the lock goes */
    const RfsmFiles *files = lock ? rfsm_files_of_user(own, store, err) : NULL;
    if (!files)
        return NULL;
    Job job = {files, rfsm_files_scratch(files, "applying"), .by_path = rfsm_pool_index(own)};
    g_autofree char *record = rfsm_store_file(store, "applying.list");
    if ((!apply->dry_run && !rfsm_install_tidy(files->folder, record, err)) ||
        !add_items(&job, apply->from, apply->to, err))
        return NULL;
    RFSM_EACH (tree, apply->earlier)
        if (!add_items(&job, tree, apply->to, err))
            return NULL;
    if (!read_folder(&job, err) || !find_unstored(&job, err) || !find_left_out(&job, err))
        return NULL;

    RfsmDiff updates = RFSM_EMPTY;
    g_autoptr(GPtrArray) clashes = g_ptr_array_new();
    RFSM_EACH (item, job.items)
        if (!decide(pool, &job, item, apply->merge, &updates, clashes, err))
            return NULL;
    if (clashes->len)
        return RFSM_NULL(refuse(clashes, err));
    if (*updates && !apply->dry_run && !write_folder(&job, updates, record, err))
        return NULL;
    return updates;
}
