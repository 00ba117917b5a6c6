#include "states/plan/holdout.h"

#include <stdlib.h>
#include <string.h>

#include "adapters/git/git.h"
#include "adapters/git/walk.h"
#include "adapters/sandbox/sandbox.h"
#include "engine/base/file.h"
#include "engine/base/text.h"
#include "states/plan/draft.h"
#include "states/record/traits.h"

/* What running the tests by hand leaves there is none of them. */
static bool list_file(const char *path, const struct stat *status, void *paths)
{
    g_autofree char *name = g_path_get_basename(path);
    if (rfsm_texts_have(RFSM_STRINGS(".git", "__pycache__", ".pytest_cache", ".DS_Store"), name) ||
        ((GPtrArray *)paths)->len > RFSM_HOLDOUT_MAX_FILES)
        return false;
    if (!S_ISDIR(status->st_mode))
        g_ptr_array_add(paths, g_strdup(path));
    return true;
}

static RfsmHeldOutFiles read_folder(RfsmPool *pool, const char *folder, const char **digest,
                                    RfsmError **err)
{
    GPtrArray *paths = RFSM_KEEP(pool, g_ptr_array_new_with_free_func(g_free), g_ptr_array_unref);
    if (!rfsm_walk(folder, false, list_file, paths, err))
        return NULL;
    if (!paths->len || paths->len > RFSM_HOLDOUT_MAX_FILES)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "%s must hold from 1 to %d files",
                                   folder, RFSM_HOLDOUT_MAX_FILES));
    g_ptr_array_sort(paths, rfsm_text_compare);
    g_autoptr(GString) listing = g_string_new(NULL);
    RfsmHeldOutFiles files = NULL;
    size_t budget = RFSM_HOLDOUT_MAX_BYTES;
    for (unsigned i = 0; i < paths->len; i++) {
        mode_t mode = rfsm_walk_look(folder, paths->pdata[i]).st_mode;
        RfsmHeldOutFile file = {paths->pdata[i], .program = mode & S_IXUSR};
        g_autofree char *whole = g_build_filename(folder, file.path, NULL);
        if (!S_ISREG(mode))
            return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_INVALID, "put a copy in its place",
                                       "%s is no plain file", whole));
        if (!(file.bytes = rfsm_pool_text(pool, rfsm_file_read(whole, budget, &file.length, err))))
            return NULL;
        budget -= file.length;
        g_autofree char *hash = rfsm_text_sha256(file.bytes, file.length);
        g_string_append_printf(listing, "%s %d %s%c", hash, file.program, file.path, '\0');
        RFSM_APPEND(pool, files, RFSM_COPY(pool, RfsmHeldOutFile, &file));
    }
    *digest = rfsm_pool_text(pool, rfsm_text_sha256(listing->str, listing->len));
    return files;
}

RfsmHeldOutFiles rfsm_holdout_read(RfsmPool *pool, const RfsmHoldout *holdout, RfsmError **err)
{
    const char *digest = NULL;
    RfsmHeldOutFiles files = read_folder(pool, holdout->path, &digest, NULL);
    if (files && g_str_equal(digest, holdout->digest))
        return files;
    return RFSM_NULL(
        rfsm_fail(err, RFSM_ERROR_UNAVAILABLE, "put them back and resume, or run the order again",
                  "the held-out tests in %s are not those that were approved", holdout->path));
}

bool rfsm_holdout_place(const RfsmHoldout *holdout, const char *checkout, RfsmError **err)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RfsmHeldOutFiles files = rfsm_holdout_read(pool, holdout, err);
    RFSM_EACH (file, files) {
        size_t way = rfsm_walk_obstacle(checkout, file->path);
        g_autofree char *obstacle =
            g_strdup_printf("%s/%.*s", checkout, (int)(way ? way : strlen(file->path)), file->path);
        g_autofree char *whole = g_build_filename(checkout, file->path, NULL);
        if (!rfsm_file_remove(obstacle, err) ||
            !rfsm_file_write(whole, file->bytes, (gssize)file->length, file->program ? 0755 : 0644,
                             err))
            return false;
    }
    return files != NULL;
}

/* Agents can read the base, and all of the repository's history. */
static bool check_uncommitted(RfsmBasis *basis, const char *folder, RfsmError **err)
{
    const char *path = rfsm_basis_relative(basis, folder);
    if (!path)
        return true;
    RfsmTexts args = RFSM_STRINGS("rev-list", "-1", "--all", "--full-history", "--", path);
    g_autofree char *commit = basis->project->git
                                  ? rfsm_git_text(&(RfsmGit){basis->project->root}, args, err)
                                  : g_strdup("");
    if (!commit)
        return false;
    if (*commit)
        return rfsm_fail(err, RFSM_ERROR_REFUSED,
                         "keep held-out tests out of git, in a folder of another name",
                         "the `holdout` folder %s is committed to the repository (%.12s), where "
                         "agents can read it",
                         path, commit);
    return !rfsm_basis_has(basis, path) ||
           rfsm_fail(err, RFSM_ERROR_REFUSED,
                     "have git ignore it, or move it and the order out of the project",
                     "the `holdout` folder %s is a part of the base, which agents can read", path);
}

/* Why the plan could not keep its word; or NULL. */
static const char *find_obstacle(const RfsmDraft *draft)
{
    const RfsmPlan *plan = &draft->plan;
    if (!draft->request->order_path)
        return "an order that is a file";
    if (!plan->sandbox.enabled || (plan->target && rfsm_same(plan->target->sandbox, "off") &&
                                   rfsm_same(plan->target->hosts, "workspace")))
        return "the sandbox, which hides it from agents";
    if (!RFSM_COUNT(plan->tests) || !rfsm_workflow_has_step(draft->workflow, RFSM_TRAIT_RUNS_TESTS))
        return "a test command, and a workflow that runs it";
    return NULL;
}

bool rfsm_draft_holdout(RfsmDraft *draft, RfsmError **err)
{
    RfsmPool *pool = draft->pool;
    const char *name = draft->parsed->front.holdout;
    if (!name)
        return true;
    if (find_obstacle(draft))
        return rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "`holdout` needs %s", find_obstacle(draft));
    g_autofree char *given = g_path_get_dirname(draft->request->order_path);
    const char *home = rfsm_pool_keep(pool, realpath(given, NULL), free);
    g_autofree char *wanted = g_canonicalize_filename(name, home);
    RfsmHoldout holdout = {rfsm_pool_keep(pool, realpath(wanted, NULL), free)};
    if (!holdout.path || !g_file_test(holdout.path, G_FILE_TEST_IS_DIR))
        return rfsm_fail(err, RFSM_ERROR_NOT_FOUND,
                         "`holdout` is a path from the order's own folder", "there is no folder %s",
                         wanted);
    if (!rfsm_path_is_within(holdout.path, home) || rfsm_same(holdout.path, home) ||
        rfsm_path_is_within(draft->plan.project.root, holdout.path))
        return rfsm_fail(err, RFSM_ERROR_REFUSED, "give it a folder of its own there",
                         "the `holdout` folder %s must lie beside or below the order",
                         holdout.path);
    if (!check_uncommitted(draft->basis, holdout.path, err) ||
        !read_folder(pool, holdout.path, &holdout.digest, err))
        return false;
    draft->plan.holdout = RFSM_COPY(pool, RfsmHoldout, &holdout);
    return true;
}
