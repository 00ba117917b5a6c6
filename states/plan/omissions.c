#include "states/plan/omissions.h"

#include <string.h>

#include "states/plan/config.h"

/* Only of edits, and not of how many, so that a stray file cannot change the digest. */
static void mention_edits(RfsmDraft *draft, const char *const *sealed)
{
    for (char **path = draft->basis->uncommitted; *path; path++) {
        if (g_str_has_suffix(*path, "/") || g_strv_contains(sealed, *path) ||
            rfsm_json_is(draft->plan, "order.path", *path) || !rfsm_basis_has(draft->basis, *path))
            continue;
        rfsm_config_notice(draft->plan,
                           "Your uncommitted changes are left out; --with-uncommitted takes them.");
        return;
    }
}

/* The first word of `text` that is the path of a new file, read from `folder`; or NULL. A plain
 * word is too likely to be prose. */
static char *find_new(RfsmDraft *draft, GHashTable *uncommitted, const char *text,
                      const char *folder)
{
    g_auto(GStrv) words = g_strsplit_set(text, " \t\n\"'`,;:()[]<>|&", -1);
    for (char **word = words; *word; word++) {
        if (g_str_has_suffix(*word, "."))
            (*word)[strlen(*word) - 1] = '\0';
        if (!strpbrk(*word, "./"))
            continue;
        g_autofree char *path =
            g_build_path("/", folder, *word + (g_str_has_prefix(*word, "./") ? 2 : 0), NULL);
        bool listed = g_hash_table_contains(uncommitted, path);
        /* A folder that is wholly new is listed in place of its files. */
        for (const char *slash = path;
             !listed && slash - path < PATH_MAX && (slash = strchr(slash, '/'));) {
            g_autofree char *above = g_strndup(path, ++slash - path);
            listed = g_hash_table_contains(uncommitted, above);
        }
        g_autofree char *full =
            listed ? g_build_filename(draft->basis->project->root, path, NULL) : NULL;
        if (full && g_file_test(full, G_FILE_TEST_EXISTS) && !rfsm_basis_has(draft->basis, path) &&
            !rfsm_json_is(draft->plan, "order.path", path))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static void mention_new(RfsmDraft *draft)
{
    g_autoptr(GHashTable) uncommitted = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **path = draft->basis->uncommitted; *path; path++)
        g_hash_table_add(uncommitted, *path);
    g_autoptr(GString) commands = g_string_new(NULL);
    for (const char *const *key = RFSM_STRINGS("setup", "tests"); *key; key++)
        RFSM_JSON_EACH (command, rfsm_json_get(draft->plan, *key))
            g_string_append_printf(commands, "%s\n", rfsm_json_text(command, "run"));
    g_autofree char *path = find_new(draft, uncommitted, commands->str,
                                     rfsm_json_text_or(draft->plan, "project.folder", ""));
    if (!path)
        path = find_new(draft, uncommitted, rfsm_json_text(draft->plan, "order.text"), "");
    if (path)
        rfsm_config_notice(
            draft->plan,
            "%s is not committed, so the run will not have it; --with-uncommitted takes it.", path);
}

/* In a package of a monorepo, "src/..." is easily meant from there. */
static void mention_scope(RfsmDraft *draft)
{
    const char *here = draft->basis->project->folder;
    RFSM_JSON_EACH (glob, *here ? rfsm_json_get(draft->plan, "scope") : NULL) {
        const char *pattern = glob->valuestring + (*glob->valuestring == '/');
        size_t length = strcspn(pattern, "/");
        g_autofree char *top = g_strndup(pattern, length);
        g_autofree char *local = g_build_path("/", here, top, NULL);
        if (pattern[length] && pattern[length + 1] && !rfsm_basis_has(draft->basis, top) &&
            rfsm_basis_has(draft->basis, local))
            rfsm_config_notice(draft->plan,
                               "The scope is read from the repository's root, which has no %s/. "
                               "Did you mean %s/%s?",
                               top, here, pattern);
    }
}

void rfsm_omissions_mention(RfsmDraft *draft)
{
    g_auto(GStrv) sealed = rfsm_json_to_strv(draft->basis->edited);
    g_autofree char *names = g_strjoinv(", ", sealed);
    if (*sealed)
        rfsm_config_notice(draft->plan, "Sealed with your uncommitted edits to %s.", names);
    if (rfsm_json_is(draft->plan, "base.mode", "commit") && draft->basis->at_head &&
        *draft->basis->uncommitted) {
        mention_edits(draft, (const char *const *)sealed);
        mention_new(draft);
    }
    mention_scope(draft);
}
