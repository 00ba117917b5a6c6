/* The writer's checkout, from its making to the saving of its files. */

#include "states/workspace/workspace.h"

#include "adapters/git/walk.h"
#include "states/sandbox/transfer.h"
#include "states/workspace/environment.h"
#include "states/workspace/gates.h"
#include "states/workspace/left_out.h"

enum { MAX_LIST_BYTES = 64 << 20, MAX_PEEKS = 5 };

static bool write_list(const RfsmWorkspace *writer, const char *name, RfsmTexts items,
                       RfsmError **err)
{
    g_autoptr(GString) list = g_string_new(NULL);
    RFSM_EACH (item, items)
        rfsm_git_join(list, item);
    return rfsm_file_write(rfsm_workspace_file(writer, name), list->str, (gssize)list->len, 0600,
                           err);
}

static bool keep_all(const char *path, const struct stat *status, void *user)
{
    (void)path, (void)status, (void)user;
    return true;
}

/* Of the build, the writer keeps what git ignores: the rest would pass for its work. */
static bool sort_out(RfsmWorkspace *workspace, const RfsmLayers *layers, RfsmSetupResult *outcome,
                     RfsmError **err)
{
    RfsmPool *pool = workspace->pool;
    outcome->files = rfsm_layer_paths(workspace->held.files);
    if (!*outcome->files)
        return true;
    RfsmTexts extras =
        rfsm_pool_texts(pool, rfsm_checkout_extras(&workspace->checkout, false, NULL, err));
    const char *stage = rfsm_environment_part(pool, layers->stage, "files");
    const RfsmLayer *from_setup =
        layers->build ? rfsm_layer_open(pool, stage, workspace->path, err) : workspace->held.files;
    if (!extras || !from_setup)
        return false;
    RFSM_EACH (extra, extras)
        if (rfsm_layer_has(from_setup, extra))
            RFSM_APPEND(pool, outcome->added, extra);
        else if (!rfsm_file_remove(rfsm_pool_printf(pool, "%s/%s", workspace->path, extra), err))
            return false;
    RfsmTexts built = NULL;
    RFSM_EACH (path, outcome->files)
        if (!rfsm_layer_has(from_setup, path))
            RFSM_APPEND(pool, built, path);
    return !built || write_list(workspace, "built", built, err);
}

/* Lays out the base with what set-up makes. That is the tests' own wherever the two checkouts are
 * at the same path, on the same machine. */
static bool furnish(RfsmCall *call, RfsmWorkspace *workspace, RfsmSetupResult *outcome,
                    RfsmError **err)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    const char *base = plan->base.commit;
    RfsmPool *pool = workspace->pool;
    if (!plan->sandbox.enabled || plan->target) {
        const RfsmSetup all = {.to = (int)RFSM_COUNT(plan->setup), .credentials = true};
        return rfsm_workspace_put_back(call, workspace, base, &(RfsmLayers){0}, RFSM_USE_OWN,
                                       err) &&
               (!all.to || rfsm_workspace_run_setup(call, workspace, base, all, outcome, err));
    }
    const RfsmEnvironment *environment = rfsm_environment_of(pool, call, "base", err);
    if (!environment)
        return false;
    /* A build may hold what the tests found in a `copy:` file. */
    const RfsmLayers layers = {environment->stage,
                               RFSM_COUNT(plan->copy) ? NULL : rfsm_environment_build(environment),
                               environment->caches};
    workspace->home =
        rfsm_pool_text(pool, rfsm_home_path(rfsm_call_folder(call), RFSM_ROLE_WRITER));
    return rfsm_workspace_put_back(call, workspace, base, &layers, RFSM_USE_OWN, err) &&
           sort_out(workspace, &layers, outcome, err);
}

/* No writer works here before `ready` exists, so until then the checkout can be thrown away. */
static bool make_writer(RfsmCall *call, RfsmWorkspace *workspace, bool *ok, RfsmError **err)
{
    const RfsmPlan *plan = rfsm_call_plan(call);
    const RfsmCheckout *checkout = &workspace->checkout;
    const char *base = plan->base.commit;
    rfsm_call_progress(call, "checking out %.12s", base);
    /* Set-up sees credentials, so it runs on the base, and the starting files come after it. */
    RfsmSetupResult outcome = {0};
    if (!furnish(call, workspace, &outcome, err))
        return false;
    *ok = !outcome.failure;
    if (!*ok)
        return true;
    g_autofree char *saved = rfsm_workspace_saved(rfsm_call_folder(call));
    const char *start = rfsm_or(saved, plan->start);
    const RfsmReset move = {rfsm_or(start, base), base, .keep = keep_all, .hide = outcome.added};
    if (((start || RFSM_COUNT(outcome.added)) && !rfsm_checkout_reset(checkout, &move, err)) ||
        !rfsm_workspace_tell_paths(
            call, "Set-up made files that git does not ignore. They stay out of the change",
            outcome.added, err))
        return false;

    g_autofree char *stale = g_build_filename(rfsm_call_folder(call), "saved", NULL);
    return (!RFSM_COUNT(outcome.files) || write_list(workspace, "made", outcome.files, err)) &&
           write_list(workspace, "ready", outcome.added, err) && rfsm_file_remove(stale, err);
}

static RfsmWorkspace *open_writer(RfsmCall *call, bool *ok, RfsmError **err)
{
    g_autoptr(RfsmWorkspace) workspace =
        rfsm_workspace_at(rfsm_call_plan(call), rfsm_call_folder(call), "writer", err);
    if (!workspace)
        return NULL;
    *ok = g_file_test(rfsm_workspace_file(workspace, "ready"), G_FILE_TEST_EXISTS);
    if (!*ok && !make_writer(call, workspace, ok, err))
        return NULL;
    return rfsm_workspace_load_mounts(workspace, err) ? g_steal_pointer(&workspace) : NULL;
}

bool rfsm_workspace_prepare(RfsmCall *call, bool *ok, RfsmError **err)
{
    g_autoptr(RfsmWorkspace) writer = open_writer(call, ok, err);
    return writer != NULL;
}

RfsmWorkspace *rfsm_workspace_writer(RfsmCall *call, RfsmError **err)
{
    bool ok = false;
    g_autoptr(RfsmWorkspace) workspace = open_writer(call, &ok, err);
    if (workspace && !ok)
        return RFSM_NULL(rfsm_workspace_fail_setup(err));
    return g_steal_pointer(&workspace);
}

/* Keeps of the files that a snapshot left out those that set-up did not make. */
static void keep_new(const RfsmWorkspace *writer, const char *folder, GPtrArray *left_out)
{
    g_auto(GStrv) list = rfsm_git_read_list(rfsm_workspace_file(writer, "made"), G_MAXINT, NULL);
    g_autoptr(GHashTable) from_setup = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **path = list; path && *path; path++)
        g_hash_table_add(from_setup, *path);
    for (unsigned i = left_out->len; i-- > 0;)
        if (g_hash_table_contains(from_setup, left_out->pdata[i]))
            g_ptr_array_remove_index_fast(left_out, i);
    rfsm_transfer_left_out(folder, left_out);
}

/* What set-up made that git does not ignore; and the files of the base's build that the writer has
 * not touched, which stay out whatever it does to the ignore rules. */
static RfsmTexts list_skipped(const RfsmWorkspace *writer, RfsmError **err)
{
    RfsmPool *pool = writer->pool;
    const char *ready = rfsm_workspace_file(writer, "ready");
    RfsmTexts skipped = rfsm_pool_texts(pool, rfsm_git_read_list(ready, MAX_LIST_BYTES, err));
    struct stat mark, file;
    if (!skipped || stat(ready, &mark) != 0)
        return skipped;
    RFSM_EACH (path, rfsm_pool_texts(pool, rfsm_git_read_list(rfsm_workspace_file(writer, "built"),
                                                              G_MAXINT, NULL))) {
        g_autofree char *full = g_build_filename(writer->path, path, NULL);
        if (lstat(full, &file) == 0 && !S_ISDIR(file.st_mode) &&
            !rfsm_walk_changed_since(&file, &mark))
            RFSM_APPEND(pool, skipped, path);
    }
    return skipped;
}

static char *snapshot(const RfsmWorkspace *writer, const RfsmPlan *plan, const char *folder,
                      GPtrArray *problems, char **left_out, RfsmError **err)
{
    const RfsmCheckout *checkout = &writer->checkout;
    const char *base = plan->base.commit;
    RfsmTexts skipped = list_skipped(writer, err);
    if (!skipped)
        return NULL;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    /* A branch only proposes a deletion. In place, it would take the user's one copy. */
    bool find_moves = problems && plan->base.mode == RFSM_BASE_IN_PLACE;
    const RfsmIntake intake = {problems, skipped, find_moves || left_out ? paths : NULL,
                               RFSM_GATES_MAX_FILES, RFSM_GATES_MAX_BYTES};
    g_autofree char *tree = rfsm_checkout_snapshot(checkout, &intake, err);
    if (!tree || !rfsm_store_own(checkout->store, base, tree, err))
        return NULL;
    if (find_moves || left_out)
        keep_new(writer, folder, paths);
    if (paths->len && find_moves &&
        !rfsm_left_out_find_moves(checkout->store, base, tree, writer->path, paths, problems, err))
        return NULL;
    if (left_out && paths->len)
        *left_out = rfsm_left_out_describe(paths);
    return g_steal_pointer(&tree);
}

char *rfsm_workspace_snapshot(RfsmCall *call, GPtrArray *problems, char **left_out, RfsmError **err)
{
    /* Steps in parallel may all ask, and there is one index. */
    const char *folder = rfsm_call_folder(call);
    g_autofree char *lock_path = g_build_filename(folder, "work/writer.lock", NULL);
    g_autoptr(RfsmLock) lock = rfsm_lock_take(lock_path, true, err);
    g_autoptr(RfsmWorkspace) writer = lock ? rfsm_workspace_writer(call, err) : NULL;
    return writer ? snapshot(writer, rfsm_call_plan(call), folder, problems, left_out, err) : NULL;
}

bool rfsm_workspace_adopt(RfsmCall *call, const char *tree, RfsmError **err)
{
    /* After a snapshot, the index has every file that may have to go. */
    g_autofree char *held = rfsm_workspace_snapshot(call, NULL, NULL, err);
    if (!held || g_str_equal(held, tree))
        return held != NULL;
    g_autoptr(RfsmWorkspace) writer = rfsm_workspace_writer(call, err);
    g_auto(GStrv) hidden =
        writer ? rfsm_git_read_list(rfsm_workspace_file(writer, "ready"), MAX_LIST_BYTES, err)
               : NULL;
    const RfsmReset move = {tree, rfsm_call_plan(call)->base.commit, .keep = keep_all,
                            .hide = (RfsmTexts)hidden};
    return hidden && rfsm_checkout_reset(&writer->checkout, &move, err);
}

static bool has_writer(const char *folder)
{
    return rfsm_path_has(folder, "work/writer/ready");
}

static char *peek(const RfsmPlan *plan, const char *folder, bool busy, RfsmError **err)
{
    g_autoptr(RfsmWorkspace) writer = rfsm_workspace_at(plan, folder, "writer", err);
    if (!writer || !rfsm_checkout_copy_indexes(writer->pool, &writer->checkout, err))
        return NULL;
    writer->checkout.busy = busy;
    return snapshot(writer, plan, folder, NULL, NULL, err);
}

bool rfsm_workspace_peek(const RfsmPlan *plan, const char *folder, bool busy, char **tree,
                         RfsmError **err)
{
    *tree = NULL;
    /* git gives up on a file that goes or shrinks while it is read. */
    for (int attempt = 1; has_writer(folder); attempt++) {
        g_autoptr(RfsmError) cause = NULL;
        g_autofree char *seen = peek(plan, folder, busy, &cause);
        if (!has_writer(folder)) /* it was freed meanwhile, and may have seemed empty */
            break;
        if ((*tree = g_steal_pointer(&seen)))
            break;
        if (!busy || attempt == MAX_PEEKS || cause->code == RFSM_ERROR_INTERRUPTED)
            return rfsm_error_pass(err, &cause);
    }
    return true;
}

bool rfsm_workspace_save(const RfsmPlan *plan, const char *folder, RfsmError **err)
{
    if (!has_writer(folder))
        return true;
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(RfsmWorkspace) writer = rfsm_workspace_at(plan, folder, "writer", err);
    g_autofree char *tree = writer ? snapshot(writer, plan, folder, problems, NULL, err) : NULL;
    if (tree && rfsm_workspace_set_saved(folder, tree, err)) {
        if (!problems->len)
            return true;
        rfsm_fail(err, RFSM_ERROR_CONFLICT, NULL, "%s", (char *)problems->pdata[0]);
    }
    rfsm_error_prefix(err, "the writer's files stay in %s/work/writer/files: ", folder);
    return rfsm_error_hint(err, "take what you need, then run `rfsm clean --force`");
}

bool rfsm_workspace_set_saved(const char *folder, const char *tree, RfsmError **err)
{
    g_autofree char *path = g_build_filename(folder, "saved", NULL);
    return rfsm_file_write(path, tree, -1, 0600, err);
}

char *rfsm_workspace_saved(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "saved", NULL);
    return rfsm_file_read(path, RFSM_ID_SIZE, NULL, NULL);
}
