#include "states/plan/basis.h"

#include <stdlib.h>
#include <string.h>

#include "adapters/git/base.h"
#include "engine/base/file.h"

enum { FILE_MAX_BYTES = 16 << 20 };

RfsmBasis *rfsm_basis_of(RfsmPool *pool, const RfsmProject *project)
{
    return RFSM_NEW(pool, RfsmBasis, project, .listings = rfsm_pool_index(pool), .pool = pool);
}

RfsmBasis *rfsm_basis_open(RfsmPool *pool, const char *folder, RfsmError **err)
{
    const RfsmProject *project = rfsm_project_find(pool, folder, err);
    return project ? rfsm_basis_of(pool, project) : NULL;
}

static bool open_store(RfsmBasis *basis, RfsmError **err)
{
    if (!basis->store)
        basis->store =
            RFSM_KEEP(basis->pool, rfsm_store_open(basis->project, err), rfsm_store_free);
    return basis->store != NULL;
}

static void forget(RfsmBasis *basis)
{
    basis->commit = basis->ref = NULL;
    basis->consulted = basis->edited = NULL;
    g_hash_table_remove_all(basis->listings);
}

/* Sets `ref`, and gives the commit. */
static const char *resolve(RfsmBasis *basis, const char *revision, RfsmError **err)
{
    char *ref = NULL;
    char *commit = rfsm_project_resolve(basis->project, revision, &ref, err);
    basis->ref = rfsm_pool_text(basis->pool, ref);
    return rfsm_pool_text(basis->pool, commit);
}

bool rfsm_basis_choose(RfsmBasis *basis, const char *revision, RfsmError **err)
{
    forget(basis);
    basis->commit = resolve(basis, revision, err);
    if (!basis->commit)
        return false;
    g_autofree char *head =
        revision ? rfsm_project_resolve(basis->project, NULL, NULL, NULL) : NULL;
    basis->at_head = !revision || rfsm_same(head, basis->commit);
    if (basis->at_head && !basis->uncommitted)
        basis->uncommitted =
            rfsm_pool_texts(basis->pool, rfsm_project_uncommitted(basis->project, err));
    return (!basis->at_head || basis->uncommitted) && open_store(basis, err);
}

bool rfsm_basis_pin(RfsmBasis *basis, const char *commit, RfsmError **err)
{
    forget(basis);
    basis->commit = commit;
    basis->at_head = false;
    return open_store(basis, err);
}

bool rfsm_basis_snapshot(RfsmBasis *basis, RfsmError **err)
{
    forget(basis);
    if (!open_store(basis, err))
        return false;
    if (basis->project->git)
        resolve(basis, NULL, NULL);
    GStrv uncommitted = NULL;
    basis->commit =
        rfsm_pool_text(basis->pool, rfsm_base_snapshot(basis->store, &uncommitted, err));
    basis->uncommitted = rfsm_pool_texts(basis->pool, uncommitted);
    basis->at_head = true;
    return basis->commit != NULL;
}

typedef enum Reading { FROM_DISK = 1, AS_TEXT = 2 } Reading;

static bool read_from(const RfsmBasis *basis, unsigned how, const char *path, char **text,
                      RfsmError **err)
{
    g_autoptr(RfsmError) cause = NULL;
    g_autofree char *full = g_build_filename(basis->project->root, path, NULL);
    size_t length = 0;
    g_autofree char *bytes =
        how & FROM_DISK || !basis->commit
            ? rfsm_file_read(full, FILE_MAX_BYTES, &length, &cause)
            : rfsm_store_read(basis->store, basis->commit, path, FILE_MAX_BYTES, &length, &cause);
    *text = bytes && how & AS_TEXT ? rfsm_file_decode(bytes, length, path, &cause)
                                   : g_steal_pointer(&bytes);
    return *text || cause->code == RFSM_ERROR_NOT_FOUND || rfsm_error_pass(err, &cause);
}

bool rfsm_basis_read(RfsmBasis *basis, const char *path, char **text, RfsmError **err)
{
    return read_from(basis, 0, path, text, err);
}

/* A folder that is wholly new is listed in place of its files. */
bool rfsm_basis_is_uncommitted(const RfsmBasis *basis, const char *path)
{
    RFSM_EACH (other, basis->at_head ? basis->uncommitted : NULL)
        if (g_str_has_suffix(other, "/") ? g_str_has_prefix(path, other) : g_str_equal(path, other))
            return true;
    return false;
}

/* A rule file that git ignores is the user's own. But a link on the way may be the repository's,
 * and could lead a prompt to any file of theirs. */
static bool read_ignored(const RfsmBasis *basis, const char *path, char **text, RfsmError **err)
{
    g_autofree char *full = g_build_filename(basis->project->root, path, NULL);
    g_autofree char *real = realpath(full, NULL);
    if (!real)
        return true;
    if (!g_str_equal(real, full))
        return rfsm_fail(err, RFSM_ERROR_INVALID, "put the file itself there",
                         "%s leads through a link to a file that the base commit does not have",
                         path);
    return read_from(basis, FROM_DISK | AS_TEXT, path, text, err);
}

bool rfsm_basis_rule(RfsmBasis *basis, const char *path, char **text, RfsmError **err)
{
    bool edited = rfsm_basis_is_uncommitted(basis, path);
    if (!read_from(basis, (edited ? FROM_DISK : 0) | AS_TEXT, path, text, err))
        return false;
    /* Review Bridge keeps its whole folder out of git. */
    bool local = !basis->committed && g_str_has_prefix(path, ".review-bridge/");
    bool ours = g_str_has_prefix(path, ".rfsm/") || g_str_equal(path, ".actualcoder.yaml");
    if (!*text && !edited && basis->commit && (local || (ours && basis->at_head))) {
        if (!read_ignored(basis, path, text, err))
            return false;
        edited = *text && !local;
    }
    path = rfsm_pool_text(basis->pool, g_strdup(path));
    if (*text)
        RFSM_APPEND(basis->pool, basis->consulted, path);
    if (edited && (*text || rfsm_basis_has(basis, path)))
        RFSM_APPEND(basis->pool, basis->edited, path);
    return true;
}

static RfsmTexts list_disk(const RfsmBasis *basis, const char *folder)
{
    g_autofree char *full = g_build_filename(basis->project->root, folder, NULL);
    RfsmTexts shown = RFSM_EMPTY;
    RFSM_EACH (name, rfsm_file_list(basis->pool, full)) {
        g_autofree char *path = g_build_filename(full, name, NULL);
        bool link = g_file_test(path, G_FILE_TEST_IS_SYMLINK); /* no folder to git either */
        const char *slash = !link && g_file_test(path, G_FILE_TEST_IS_DIR) ? "/" : "";
        RFSM_APPEND(basis->pool, shown, rfsm_pool_printf(basis->pool, "%s%s", name, slash));
    }
    return shown;
}

RfsmTexts rfsm_basis_list(RfsmBasis *basis, const char *folder, RfsmError **err)
{
    folder = g_str_equal(folder, ".") ? "" : folder;
    RfsmTexts names = g_hash_table_lookup(basis->listings, folder);
    if (names)
        return names;
    names = basis->commit
                ? rfsm_pool_texts(basis->pool,
                                  rfsm_store_list(basis->store, basis->commit, folder, false, err))
                : list_disk(basis, folder);
    if (names)
        g_hash_table_insert(basis->listings, rfsm_pool_text(basis->pool, g_strdup(folder)),
                            (void *)names);
    return names;
}

bool rfsm_basis_has(RfsmBasis *basis, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *slashed = g_strconcat(name, "/", NULL);
    RfsmTexts names = rfsm_basis_list(basis, folder, NULL);
    return !*path || rfsm_texts_have(names, name) || rfsm_texts_have(names, slashed);
}

const char *rfsm_basis_relative(const RfsmBasis *basis, const char *path)
{
    size_t length = strlen(basis->project->root);
    bool inside = g_str_has_prefix(path, basis->project->root) && path[length] == '/';
    return inside ? path + length + 1 : NULL;
}
