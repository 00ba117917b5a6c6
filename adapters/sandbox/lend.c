/* What a program needs around it to start, where that is no part of the system. */

#include "adapters/sandbox/sandbox.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "engine/base/file.h"

enum { MAX_LINKS = 16, PACKAGE_DEPTH = 2 };

/* What an installation has beside its bin/. */
static const char *const parts[] = {"bin",   "sbin", "lib",  "lib64", "libexec", "include",
                                    "share", "boot", "conf", "jmods", "release", NULL};

/* These hold the things of many. */
static const char *const commons[] = {"/home", "/media",    "/mnt",     "/opt",     "/srv",
                                      "/var",  "/var/home", "/var/lib", "/var/opt", NULL};

/* Never the home or a temporary folder as a whole, nor the user's copy of the project. */
static bool may_lend(const RfsmSandbox *sandbox, const char *at)
{
    const RfsmMount *mount = rfsm_sandbox_mount_at(sandbox, at);
    return strcmp(mount->target, at) != 0 && mount->access != RFSM_READ_ONLY &&
           !rfsm_sandbox_shows(sandbox, at) && !rfsm_texts_have(commons, at) &&
           !rfsm_sandbox_in_project(sandbox, at);
}

/* Gives where it has put `path`, or NULL. */
static const char *lend(RfsmSandbox *sandbox, const char *path)
{
    if (rfsm_sandbox_shows(sandbox, path) || !g_file_test(path, G_FILE_TEST_EXISTS))
        return NULL;
    const char *at = rfsm_sandbox_place(sandbox, path);
    if (!may_lend(sandbox, at))
        return NULL;
    rfsm_sandbox_mount(sandbox, (RfsmMount){at, NULL, RFSM_READ_ONLY, RFSM_LENT});
    return at;
}

/* What the user names shows, though a row of data/system.txt covers it. */
static const char *lend_named(RfsmSandbox *sandbox, const char *path)
{
    const char *at = rfsm_sandbox_place(sandbox, path);
    const RfsmMount *mount = rfsm_sandbox_mount_at(sandbox, at);
    if (mount->origin != RFSM_SYSTEM || mount->access != RFSM_HIDDEN ||
        strcmp(mount->target, at) != 0)
        return lend(sandbox, at);
    rfsm_sandbox_mount(sandbox, (RfsmMount){at, NULL, RFSM_READ_ONLY, RFSM_LENT});
    return at;
}

void rfsm_sandbox_lend(RfsmSandbox *sandbox, const char *path)
{
    g_autofree char *real = sandbox->kind->mounts && *path == '/' ? realpath(path, NULL) : NULL;
    if (!real)
        return;
    lend_named(sandbox, path);
    /* A toolchain that was moved away, leaving a link, may know its real path. */
    lend(sandbox, real);
}

static bool is_project(const char *folder)
{
    return rfsm_path_has(folder, ".git") || rfsm_path_has(folder, ".env");
}

/* Covers the projects in a folder that was lent whole, and the sockets that sockets.c cannot find:
 * those of a container, and those that were bound by a relative name. */
static void hide_strays(RfsmSandbox *sandbox, const char *folder, int depth)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RFSM_EACH (name, depth > 0 ? rfsm_file_list(pool, folder) : NULL) {
        const char *path = rfsm_pool_printf(pool, "%s/%s", folder, name);
        struct stat status;
        if (rfsm_texts_have(parts, name) || lstat(path, &status) != 0 ||
            !(S_ISDIR(status.st_mode) || S_ISSOCK(status.st_mode)) ||
            !rfsm_sandbox_shows(sandbox, path) || rfsm_sandbox_gives(sandbox, path))
            continue;
        if (S_ISSOCK(status.st_mode) || is_project(path))
            rfsm_sandbox_hide(sandbox, path);
        else
            hide_strays(sandbox, path, depth - 1);
    }
}

static bool is_in_project(const char *folder)
{
    g_autofree char *way = g_strdup(folder);
    for (char *slash; (slash = strrchr(way, '/')) != way; *slash = '\0')
        if (is_project(way))
            return true;
    return false;
}

/* A folder in /opt is one package, laid out as its maker likes. */
static bool lend_package(RfsmSandbox *sandbox, const char *folder)
{
    if (!(g_str_has_prefix(folder, "/opt/") || g_str_has_prefix(folder, "/var/opt/")) ||
        is_in_project(folder) || (sandbox->root && rfsm_path_is_within(sandbox->root, folder)))
        return false;
    const char *at = lend(sandbox, folder);
    if (at)
        hide_strays(sandbox, at, PACKAGE_DEPTH);
    return at != NULL;
}

/* A cross compiler has one more, named as in arm-none-eabi. */
static void lend_parts(RfsmSandbox *sandbox, const char *prefix)
{
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    RFSM_EACH (name, rfsm_file_list(pool, prefix)) {
        const char *part = rfsm_pool_printf(pool, "%s/%s", prefix, name);
        bool wanted = rfsm_texts_have(parts, name) ||
                      (strchr(name, '-') &&
                       rfsm_path_has(prefix, rfsm_pool_printf(pool, "bin/%s-gcc", name)));
        if (wanted && !g_file_test(part, G_FILE_TEST_IS_SYMLINK))
            lend(sandbox, part);
    }
}

/* The folder above a bin/ may as well be some project, so it is lent whole only if it is marked as
 * one installed thing. Otherwise only what an installation has beside its bin/ is. */
static void lend_prefix(RfsmSandbox *sandbox, const char *prefix)
{
    if (rfsm_sandbox_shows(sandbox, prefix) || g_str_has_suffix(prefix, "/.local") ||
        !(g_str_equal(prefix, "/opt") || may_lend(sandbox, rfsm_sandbox_place(sandbox, prefix))) ||
        is_project(prefix))
        return;
    if (rfsm_path_has(prefix, "pyvenv.cfg") || rfsm_path_has(prefix, "conda-meta") ||
        rfsm_path_has(prefix, "pkg/tool")) {
        lend(sandbox, prefix);
    } else if (!lend_package(sandbox, prefix) &&
               (rfsm_path_has(prefix, "lib") || rfsm_path_has(prefix, "lib64") ||
                rfsm_path_has(prefix, "libexec"))) {
        lend_parts(sandbox, prefix);
    }
}

void rfsm_sandbox_lend_tool(RfsmSandbox *sandbox, const char *path)
{
    g_autofree char *real = sandbox->kind->mounts && *path == '/' ? realpath(path, NULL) : NULL;
    if (!real || is_project(real))
        return;
    if (!g_file_test(real, G_FILE_TEST_IS_DIR)) {
        rfsm_sandbox_lend_program(sandbox, path);
        return;
    }
    rfsm_sandbox_place(sandbox, path);
    g_autofree char *prefix = g_strdup(real);
    for (char *slash; (slash = strrchr(prefix, '/')) != prefix;) {
        bool part = rfsm_texts_have(parts, slash + 1);
        *slash = '\0';
        if (part) {
            lend_prefix(sandbox, prefix);
            lend(sandbox, real);
            return;
        }
    }
    lend_prefix(sandbox, real);
    const char *at = rfsm_path_has(real, "lib") ? NULL : lend(sandbox, real);
    if (at)
        hide_strays(sandbox, at, PACKAGE_DEPTH);
}

static void lend_surroundings(RfsmSandbox *sandbox, const char *folder)
{
    const char *modules = strstr(folder, "/node_modules/");
    g_autofree char *above = g_path_get_dirname(folder);
    if (modules) {
        g_autofree char *packages = g_strndup(folder, modules - folder + strlen("/node_modules"));
        lend(sandbox, packages);
    } else if (g_str_has_suffix(folder, "/bin") || g_str_has_suffix(folder, "/sbin")) {
        lend_prefix(sandbox, above);
    } else if (g_str_has_suffix(above, "/bin") && strchr(folder + strlen(above), '-')) {
        lend_surroundings(sandbox, above); /* as in bin/x86_64-linux */
    } else {
        lend_package(sandbox, folder);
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
    rfsm_sandbox_place(sandbox, path);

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
    if (!sandbox->kind->mounts)
        return;
    lend_chain(sandbox, path);
    /* A script of a Python environment runs on an interpreter that lies elsewhere again. */
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *folder = g_path_get_dirname(real ? real : path);
    g_autofree char *python = g_build_filename(folder, "python", NULL);
    if (rfsm_path_has(folder, "../pyvenv.cfg"))
        lend_chain(sandbox, python);
}

/* The project's own path may be spelled through a link too. */
static bool leads_through_project(const RfsmSandbox *sandbox, const char *folder)
{
    g_autofree char *way = g_strdup(folder);
    for (char *slash; (slash = strrchr(way, '/')) != way;) {
        *slash = '\0';
        g_autofree char *real = realpath(way, NULL);
        if (real && rfsm_sandbox_in_project(sandbox, real))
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
    if (!real || rfsm_sandbox_in_project(sandbox, real))
        return;
    const char *folder = rfsm_pool_printf(sandbox->pool, "/run/rfsm-path/%x", g_str_hash(entry));
    g_autofree char *link = g_strconcat(folder, strrchr(program, '/'), NULL);
    const RfsmMount *below = rfsm_sandbox_mount_at(sandbox, link);
    if (below->access != RFSM_HIDDEN)
        return;
    rfsm_sandbox_mount(sandbox, (RfsmMount){real, link, RFSM_LINKED, RFSM_LENT});
    add_to_path(sandbox, entry, folder, false);
}

void rfsm_sandbox_lend_folder(RfsmSandbox *sandbox, const char *path)
{
    if (!sandbox->kind->mounts)
        return;
    g_autofree char *folder = g_canonicalize_filename(path, "/");
    g_autofree char *real = realpath(folder, NULL);
    if (real && strcmp(real, folder) != 0 && !rfsm_sandbox_in_project(sandbox, real) &&
        leads_through_project(sandbox, folder))
        add_to_path(sandbox, path, real, true);
    /* Windows drives are slow to list, and their programs cannot start. */
    if (!real || g_pattern_match_simple("/mnt/?/*", real))
        return;
    rfsm_sandbox_place(sandbox, folder);
    /* These have hundreds of links, of which data/system.txt has the few followed that matter. */
    if (strcmp(real, "/usr/bin") == 0 || strcmp(real, "/usr/sbin") == 0)
        return;
    RFSM_EACH (spelling, RFSM_STRINGS(real, folder)) {
        lend_surroundings(sandbox, spelling);
        RFSM_EACH (name, lend_named(sandbox, spelling) ? rfsm_file_list(sandbox->pool, real) : NULL)
            if (g_str_equal(name, ".git") || g_str_has_prefix(name, ".env"))
                rfsm_sandbox_hide(sandbox, rfsm_pool_printf(sandbox->pool, "%s/%s", real, name));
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
        if (rfsm_sandbox_in_project(sandbox, real))
            relink(sandbox, path, program);
    }
    closedir(listing);
}
