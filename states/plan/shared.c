#include "states/plan/shared.h"

#include <string.h>

#include "adapters/git/git.h"
#include "engine/base/file.h"
#include "engine/base/text.h"

enum { FETCH_MS = 5 * 60 * 1000 };

typedef struct File {
    const char *id;
    bool link;
    uint64_t size;
} File;

bool rfsm_shared_check(const RfsmDocument *document, RfsmError **err)
{
    static const struct {
        const char *key, *pattern, *remedy;
    } forms[] = {
        {"include.git", "^(?:(?:https?|ssh|file|git)://[^-]|/|\\w[\\w.@-]*:[^:])[^[:cntrl:]]*\\z",
         "give the address that you would clone, or an absolute path"},
        {"include.git", "^(?!https?://[^/]*@|\\w+://[^/@]*:[^/]*@)",
         "leave the login out: git's own credentials apply"},
        {"include.commit", "^[0-9a-fA-F]{40}\\z",
         "give all 40 digits of a commit, as `git ls-remote URL` prints them: a name can move"},
        {"include.path", "^(?!(?:.*/)?\\.\\.(?:/|$))[^\\\\[:cntrl:]]*[^/\\\\]\\z",
         "name the config file from that repository's root, with / between folders"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        const cJSON *value = rfsm_json_get(document->root, forms[i].key);
        if (value && !g_regex_match_simple(forms[i].pattern, value->valuestring, 0, 0))
            return rfsm_document_fail(document, value, err, forms[i].remedy, "'%s' cannot be used",
                                      forms[i].key);
    }
    return true;
}

static bool fetch(const RfsmGit *git, const RfsmInclude *include, const char *ref, RfsmError **err)
{
    g_autofree char *lock_path = g_strconcat(git->folder, ".lock", NULL);
    g_autofree char *refspec = g_strconcat(include->commit, ":", ref, NULL);
    g_autoptr(RfsmLock) lock = rfsm_lock_take(lock_path, true, err);
    if (!lock || !rfsm_git_run(git, RFSM_STRINGS("init", "-q", "--bare", "--template="), err))
        return false;
    if (rfsm_git_run(
            git, RFSM_STRINGS("fetch", "-q", "--depth=1", "--no-tags", "--", include->git, refspec),
            err))
        return true;
    rfsm_error_prefix(err, "cannot fetch the shared rules at %.12s of %s: ", include->commit,
                      include->git);
    return rfsm_error_hint(err, "see that the commit is pushed, and that you can clone from there");
}

const RfsmShared *rfsm_shared_open(RfsmPool *pool, const RfsmInclude *include, RfsmError **err)
{
    g_autofree char *digest = rfsm_text_sha256(include->git, strlen(include->git));
    RfsmShared *shared =
        RFSM_NEW(pool, RfsmShared, include,
                 rfsm_pool_printf(pool, RFSM_SHARED_ROOT "%.12s", include->commit),
                 .git_dir = rfsm_pool_printf(pool, "%s/shared/%.16s", rfsm_state_folder(), digest),
                 .files = rfsm_pool_index(pool));
    g_autofree char *config = g_build_filename(shared->root, include->path, NULL);
    shared->folder = rfsm_pool_text(pool, g_path_get_dirname(config));

    const RfsmGit git = {shared->git_dir, RFSM_STRINGS("GIT_DIR=."), .timeout_ms = FETCH_MS};
    g_autofree char *ref = g_strconcat("refs/pinned/", include->commit, NULL);
    RfsmTexts args = RFSM_STRINGS("ls-tree", "-rz", "--long", ref);
    if (!rfsm_file_make_folder(git.folder, err))
        return NULL;
    GStrv entries = rfsm_git_list(&git, args, NULL);
    if (!entries && !(fetch(&git, include, ref, err) && (entries = rfsm_git_list(&git, args, err))))
        return NULL;
    /* "MODE blob ID SIZE\tPATH" */
    RFSM_EACH (entry, rfsm_pool_texts(pool, entries)) {
        const char *path = strchr(entry, '\t');
        if (path && g_str_has_prefix(entry + strlen("100644"), " blob ")) {
            const char *id = entry + strlen("100644 blob ");
            g_hash_table_insert(shared->files,
                                rfsm_pool_printf(pool, "%s/%s", shared->root, path + 1),
                                RFSM_NEW(pool, File, rfsm_pool_printf(pool, "%.40s", id),
                                         g_str_has_prefix(entry, "120000"),
                                         g_ascii_strtoull(strchr(id, ' '), NULL, 10)));
        }
    }
    return shared;
}

char *rfsm_shared_read(const RfsmShared *shared, const char *path, RfsmError **err)
{
    const File *file = g_hash_table_lookup(shared->files, path);
    if (!file)
        return RFSM_NULL(rfsm_fail(err, RFSM_ERROR_NOT_FOUND,
                                   "check `path` and `commit` of `include`",
                                   "%s has no %s at %.12s", shared->include->git,
                                   path + strlen(shared->root) + 1, shared->include->commit));
    if (file->link || file->size > RFSM_YAML_MAX_BYTES)
        return RFSM_NULL(rfsm_fail(err, file->link ? RFSM_ERROR_INVALID : RFSM_ERROR_LIMIT, NULL,
                                   "%s is %s", path, file->link ? "a link" : "too large"));
    g_auto(RfsmResult) result = {0};
    return rfsm_git_succeed(&(RfsmGit){shared->git_dir, RFSM_STRINGS("GIT_DIR=.")},
                            RFSM_STRINGS("cat-file", "blob", file->id), &result, err)
               ? rfsm_file_decode(result.out->str, result.out->len, path, err)
               : NULL;
}

RfsmTexts rfsm_shared_list(RfsmPool *pool, const RfsmShared *shared, const char *folder)
{
    guint count = 0;
    g_autofree const char **paths =
        (const char **)g_hash_table_get_keys_as_array(shared->files, &count);
    qsort((void *)paths, count, sizeof *paths, rfsm_text_compare);
    RfsmTexts names = NULL;
    RFSM_EACH (path, paths) {
        const char *name = strrchr(path, '/') + 1;
        if (g_str_has_prefix(path, folder) && name == path + strlen(folder) + 1)
            RFSM_APPEND(pool, names, name);
    }
    return names;
}
