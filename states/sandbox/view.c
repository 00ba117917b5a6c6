#include "states/sandbox/view.h"

#include <stdlib.h>
#include <string.h>

#include "adapters/sandbox/system.h"
#include "engine/base/file.h"
#include "states/sandbox/browsers.h"
#include "states/sandbox/home.h"
#include "states/sandbox/neighbours.h"
#include "states/sandbox/registries.h"
#include "states/sandbox/toolchains.h"

static const char *const private_places[] = {
    "TMPDIR",     "XDG_RUNTIME_DIR",   "XDG_CONFIG_HOME", "SSH_AUTH_SOCK", "GNUPGHOME",
    "CODEX_HOME", "CLAUDE_CONFIG_DIR", "COPILOT_HOME",    "KUBECONFIG",    NULL,
};

static void mount_policy(RfsmSandbox *sandbox, const RfsmSandboxSpec *spec)
{
    RFSM_EACH (path, spec->plan->sandbox.bind)
        rfsm_sandbox_bind(sandbox, path, NULL, RFSM_READ_ONLY);
    RFSM_EACH (path, spec->plan->sandbox.write)
        rfsm_sandbox_bind(sandbox, path, NULL,
                          spec->role == RFSM_ROLE_REVIEWER ? RFSM_READ_ONLY : RFSM_WRITABLE);
}

/* A project with no set-up is tested with the Python environment that the user made in it. An
 * editable install there names the repository's path, and so finds the checkout. */
static void mount_python(RfsmSandbox *sandbox, const RfsmSandboxSpec *spec)
{
    if (RFSM_COUNT(spec->plan->setup) > 0)
        return;
    const char *folder = rfsm_or(spec->plan->project.folder, "");
    RFSM_EACH (name, RFSM_STRINGS(".venv", "venv")) {
        g_autofree char *theirs = g_build_filename(sandbox->folder, name, NULL);
        g_autofree char *real = realpath(theirs, NULL); /* a repository can ship a link */
        g_autofree char *marker = g_build_filename(theirs, "pyvenv.cfg", NULL);
        g_autofree char *python = g_build_filename(theirs, "bin", "python", NULL);
        g_autofree char *ours = g_build_filename(spec->checkout, folder, name, NULL);
        if (!g_file_test(marker, G_FILE_TEST_EXISTS) || g_strcmp0(real, theirs) != 0 ||
            g_file_test(ours, G_FILE_TEST_IS_SYMLINK) || !rfsm_file_make_folder(ours, NULL))
            continue;
        rfsm_sandbox_mount(sandbox, (RfsmMount){theirs, NULL, RFSM_READ_ONLY, RFSM_LENT});
        rfsm_sandbox_lend_program(sandbox, python);
    }
}

static void mount_checkout(RfsmSandbox *sandbox, const RfsmSandboxSpec *spec)
{
    if (!spec->checkout)
        return;
    rfsm_sandbox_bind(sandbox, spec->checkout, sandbox->root,
                      spec->role == RFSM_ROLE_REVIEWER ? RFSM_READ_ONLY : RFSM_WRITABLE);
    for (char *const *pair = spec->mounts; pair && pair[0]; pair += 2)
        rfsm_sandbox_bind(sandbox, pair[0], pair[1], RFSM_READ_ONLY);
    if (spec->role != RFSM_ROLE_REVIEWER)
        mount_python(sandbox, spec);
}

/* Its order may be kept in a repository of its own. */
static void hide_holdout(RfsmSandbox *sandbox, const char *folder)
{
    rfsm_sandbox_hide(sandbox, folder);
    for (const char *slash = folder; (slash = strchr(slash + 1, '/'));)
        rfsm_sandbox_hide(
            sandbox, rfsm_pool_printf(sandbox->pool, "%.*s/.git", (int)(slash - folder), folder));
}

bool rfsm_view_mount(RfsmSandbox *sandbox, const RfsmSandboxSpec *spec, const char *home,
                     RfsmError **err)
{
    RFSM_EACH (name, private_places)
        if (g_getenv(name))
            rfsm_sandbox_hide(sandbox, g_getenv(name));
    if (!rfsm_home_mount(sandbox, spec, home, err))
        return false;
    rfsm_system_show(sandbox);
    /* Paths that were written down may spell the home folder as $HOME does. */
    rfsm_sandbox_place(sandbox, g_get_home_dir());
    mount_checkout(sandbox, spec);
    rfsm_toolchains_lend(sandbox, home);
    rfsm_browsers_lend(sandbox, home);
    if (!rfsm_registries_show(sandbox, home, spec->credentials, err) ||
        !rfsm_home_mount_caches(sandbox, spec, err))
        return false;
    mount_policy(sandbox, spec);
    rfsm_neighbours_hide(sandbox);
    if (spec->plan->holdout)
        hide_holdout(sandbox, spec->plan->holdout->path);
    rfsm_sandbox_hide(sandbox, rfsm_state_folder());
    rfsm_sandbox_hide(sandbox, rfsm_config_folder());
    return true;
}
