/* What a program needs around it to start, where that lies in a folder which the sandbox hides. */

#include "adapters/sandbox/sandbox.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LINKS = 16 };

/* Never the home or a temporary folder as a whole, nor the user's copy of the project. */
static bool may_lend(const RfsmSandbox *sandbox, const char *path)
{
    const RfsmMount *mount = rfsm_sandbox_mount_at(sandbox, path, NULL);
    return mount && strcmp(mount->target, path) != 0 &&
           !(sandbox->root && rfsm_path_is_within(path, sandbox->root));
}

static void lend(RfsmSandbox *sandbox, const char *path)
{
    if (may_lend(sandbox, path) && !rfsm_sandbox_shows(sandbox, path) &&
        rfsm_sandbox_mount_at(sandbox, path, NULL)->access != RFSM_READ_ONLY)
        rfsm_sandbox_bind(sandbox, path, NULL, RFSM_READ_ONLY);
}

static bool has(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* The folder above a bin/ may as well be some project, so it is lent whole only if it is marked as
 * one installed thing. Otherwise only what an installation has beside its bin/ is. */
static void lend_prefix(RfsmSandbox *sandbox, const char *prefix)
{
    static const char *const parts[] = {"bin",   "lib",  "lib64", "libexec", "include",
                                        "share", "boot", "conf",  "jmods",   "release"};
    if (g_str_has_suffix(prefix, "/.local") || has(prefix, ".git") || has(prefix, ".env") ||
        !may_lend(sandbox, prefix))
        return;
    if (has(prefix, "pyvenv.cfg") || has(prefix, "conda-meta") || has(prefix, "pkg/tool")) {
        lend(sandbox, prefix);
    } else if (has(prefix, "lib") || has(prefix, "libexec")) {
        for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
            g_autofree char *part = g_build_filename(prefix, parts[i], NULL);
            if (!g_file_test(part, G_FILE_TEST_IS_SYMLINK))
                lend(sandbox, part);
        }
    }
}

static void lend_surroundings(RfsmSandbox *sandbox, const char *folder)
{
    const char *modules = strstr(folder, "/node_modules/");
    if (modules) {
        g_autofree char *packages = g_strndup(folder, modules - folder + strlen("/node_modules"));
        lend(sandbox, packages);
    } else if (g_str_has_suffix(folder, "/bin")) {
        g_autofree char *prefix = g_path_get_dirname(folder);
        lend_prefix(sandbox, prefix);
    }
}

static void lend_chain(RfsmSandbox *sandbox, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    if (!real || g_file_test(real, G_FILE_TEST_IS_DIR))
        return;
    g_autofree char *real_folder = g_path_get_dirname(real);
    lend_surroundings(sandbox, real_folder);
    lend(sandbox, real);

    g_autofree char *hop = g_canonicalize_filename(path, NULL);
    for (int i = 0; i < MAX_LINKS; i++) {
        g_autofree char *folder = g_path_get_dirname(hop);
        lend_surroundings(sandbox, folder);
        lend(sandbox, hop);
        g_autofree char *link = g_file_read_link(hop, NULL);
        if (!link)
            return;
        g_free(hop);
        hop = g_canonicalize_filename(link, folder);
    }
}

void rfsm_sandbox_lend_program(RfsmSandbox *sandbox, const char *path)
{
    lend_chain(sandbox, path);
    /* A script of a Python environment runs on an interpreter that lies elsewhere again. */
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *folder = g_path_get_dirname(real ? real : path);
    g_autofree char *python = g_build_filename(folder, "python", NULL);
    if (has(folder, "../pyvenv.cfg"))
        lend_chain(sandbox, python);
}

static bool is_covered(const RfsmSandbox *sandbox, const char *path)
{
    return sandbox->kind->mounts && sandbox->root && rfsm_path_is_within(path, sandbox->root);
}

/* The project's own path may be spelled through a link too. */
static bool leads_through_project(const RfsmSandbox *sandbox, const char *folder)
{
    g_autofree char *way = g_strdup(folder);
    for (char *slash; (slash = strrchr(way, '/')) != way;) {
        *slash = '\0';
        g_autofree char *real = realpath(way, NULL);
        if (real && is_covered(sandbox, real))
            return true;
    }
    return false;
}

/* Puts `folder` on PATH, next to `entry`. */
static void add_to_path(RfsmSandbox *sandbox, const char *entry, const char *folder, bool before)
{
    RfsmPool *pool = sandbox->pool;
    const char *path = rfsm_or(rfsm_sandbox_getenv(sandbox, "PATH"), "");
    RfsmTexts old = rfsm_pool_texts(pool, g_strsplit(path, ":", -1)), entries = NULL;
    if (rfsm_texts_have(old, folder) && !before)
        return;
    RFSM_EACH (other, old) {
        bool here = g_str_equal(other, entry);
        RFSM_APPEND(pool, entries, here && before ? folder : other);
        if (here)
            RFSM_APPEND(pool, entries, before ? other : folder);
    }
    g_autofree char *joined = rfsm_texts_join(entries, ":");
    rfsm_sandbox_setenv(sandbox, "PATH", joined);
}

/* Stands in for a link that leads out of the project, behind whatever the checkout has there. */
static void relink(RfsmSandbox *sandbox, const char *entry, const char *program)
{
    g_autofree char *real = realpath(program, NULL);
    if (!real || is_covered(sandbox, real))
        return;
    const char *folder = rfsm_pool_printf(sandbox->pool, "/run/rfsm-path/%x", g_str_hash(entry));
    g_autofree char *link = g_strconcat(folder, strrchr(program, '/'), NULL);
    const RfsmMount *below = rfsm_sandbox_mount_at(sandbox, link, NULL);
    if (!below || below->access != RFSM_HIDDEN)
        return;
    rfsm_sandbox_bind(sandbox, real, link, RFSM_LINKED);
    add_to_path(sandbox, entry, folder, false);
}

void rfsm_sandbox_lend_folder(RfsmSandbox *sandbox, const char *path)
{
    g_autofree char *folder = g_canonicalize_filename(path, "/");
    g_autofree char *real = realpath(folder, NULL);
    if (real && strcmp(real, folder) != 0 && !is_covered(sandbox, real) &&
        leads_through_project(sandbox, folder))
        add_to_path(sandbox, path, real, true);
    /* The system's own folders link to nothing hidden; Windows drives are slow to list. */
    if (!real || strcmp(real, "/usr/bin") == 0 || strcmp(real, "/usr/sbin") == 0 ||
        g_pattern_match_simple("/mnt/?/*", real))
        return;
    const char *const spellings[] = {real, folder};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        lend_surroundings(sandbox, spellings[i]);
        lend(sandbox, spellings[i]);
    }

    DIR *listing = opendir(real);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
            continue;
        g_autofree char *program = g_build_filename(real, entry->d_name, NULL);
        g_autofree char *link = g_file_read_link(program, NULL);
        if (!link || !strchr(link, '/'))
            continue;
        rfsm_sandbox_lend_program(sandbox, program);
        if (is_covered(sandbox, real))
            relink(sandbox, path, program);
    }
    closedir(listing);
}
