#include "states/plan/draft.h"

#include <string.h>

#include "adapters/git/sparse.h"

/* Only of edits, and not of how many, so that a stray file cannot change the digest. */
static void mention_edits(RfsmDraft *draft)
{
    RFSM_EACH (path, draft->basis->uncommitted) {
        if (g_str_has_suffix(path, "/") || rfsm_texts_have(draft->basis->edited, path) ||
            rfsm_same(draft->plan.order.path, path) || !rfsm_basis_has(draft->basis, path))
            continue;
        RFSM_DRAFT_NOTICE(draft,
                          "Your uncommitted changes are left out; --with-uncommitted takes them.");
        return;
    }
}

/* The first word of `text` that is the path of a new file, read from `folder`; or NULL. A plain
 * word is too likely to be prose. */
static char *find_new(RfsmDraft *draft, const char *text, const char *folder)
{
    g_auto(GStrv) words = g_strsplit_set(text, " \t\n\"'`,;:()[]<>|&", -1);
    for (char **word = words; *word; word++) {
        if (g_str_has_suffix(*word, "."))
            (*word)[strlen(*word) - 1] = '\0';
        if (!strpbrk(*word, "./"))
            continue;
        g_autofree char *path =
            g_build_path("/", folder, *word + (g_str_has_prefix(*word, "./") ? 2 : 0), NULL);
        g_autofree char *full = g_build_filename(draft->basis->project->root, path, NULL);
        if (g_file_test(full, G_FILE_TEST_EXISTS) &&
            rfsm_basis_is_uncommitted(draft->basis, path) && !rfsm_basis_has(draft->basis, path) &&
            !rfsm_same(draft->plan.order.path, path))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static void mention_new(RfsmDraft *draft)
{
    g_autoptr(GString) commands = g_string_new(NULL);
    RFSM_EACH (command, draft->plan.setup)
        g_string_append_printf(commands, "%s\n", command->run);
    RFSM_EACH (command, draft->plan.tests)
        g_string_append_printf(commands, "%s\n", command->run);
    g_autofree char *path = find_new(draft, commands->str, draft->plan.project.folder);
    if (!path)
        path = find_new(draft, draft->plan.order.text, "");
    if (path)
        RFSM_DRAFT_NOTICE(
            draft, "%s is not committed, so the run will not have it; --with-uncommitted takes it.",
            path);
}

/* In a package of a monorepo, "src/..." is easily meant from there. */
static void mention_scope(RfsmDraft *draft)
{
    const char *here = draft->basis->project->folder;
    RFSM_EACH (glob, *here ? draft->plan.scope : NULL) {
        const char *pattern = glob + (*glob == '/');
        size_t length = strcspn(pattern, "/");
        g_autofree char *top = g_strndup(pattern, length);
        g_autofree char *local = g_build_path("/", here, top, NULL);
        if (pattern[length] && pattern[length + 1] && !rfsm_basis_has(draft->basis, top) &&
            rfsm_basis_has(draft->basis, local))
            RFSM_DRAFT_NOTICE(draft,
                              "The scope is read from the repository's root, which has no %s/. "
                              "Did you mean %s/%s?",
                              top, here, pattern);
    }
}

void rfsm_draft_omissions(RfsmDraft *draft)
{
    g_autofree char *names = rfsm_texts_join(draft->basis->edited, ", ");
    if (draft->basis->edited)
        RFSM_DRAFT_NOTICE(draft, "Sealed with your uncommitted edits to %s.", names);
    if (draft->plan.base.mode == RFSM_BASE_COMMIT && draft->basis->at_head &&
        *draft->basis->uncommitted) {
        mention_edits(draft);
        mention_new(draft);
    }
    mention_scope(draft);
    size_t unfetched = rfsm_sparse_count_unfetched(draft->basis->store, draft->plan.base.commit);
    if (unfetched)
        RFSM_DRAFT_NOTICE(draft,
                          "Your partial clone lacks %zu of the base's files or folders. A run's "
                          "checkouts are whole, so it will fetch them all.",
                          unfetched);
}
