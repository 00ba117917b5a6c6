/* The bubblewrap back end: an empty root, and the sandbox's mounts on it. */

#include "adapters/sandbox/sandbox.h"

#include <string.h>
#include <unistd.h>

#include "adapters/sandbox/sockets.h"
#include "engine/base/file.h"

#define LAST_RESORT "; or, to run with no sandbox, put `sandbox: off` in your own rfsm config.yaml"

#define START_IN "--chdir"
#define DEVICES "--dev"
#define PROCESSES "--proc"
#define SEAL "--remount-ro"

static const char *const mount_options[] = {[RFSM_HIDDEN] = "--tmpfs",
                                            [RFSM_READ_ONLY] = "--ro-bind",
                                            [RFSM_WRITABLE] = "--bind",
                                            [RFSM_LINKED] = "--symlink"};

/* Settings of the kernel that forbid what bubblewrap needs. */
static const struct Obstacle {
    const char *setting, *value, *remedy;
} obstacles[] = {
    {"/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n",
     "AppArmor restricts user namespaces here, as on Ubuntu 24.04. Allow them for bubblewrap: "
     "echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' | "
     "sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap" LAST_RESORT},
    {"/proc/sys/kernel/unprivileged_userns_clone", "0\n",
     "allow user namespaces: sudo sysctl kernel.unprivileged_userns_clone=1" LAST_RESORT},
    {"/proc/sys/user/max_user_namespaces", "0\n",
     "allow user namespaces: sudo sysctl user.max_user_namespaces=16384" LAST_RESORT},
};

static const char *remedy(const char *complaint)
{
    if (!strstr(complaint, "namespace") && !strstr(complaint, "id map") &&
        !strstr(complaint, "not permitted") && !strstr(complaint, "slave"))
        return "check that path, and `sandbox` in your own rfsm config.yaml" LAST_RESORT;
    for (size_t i = 0; i < G_N_ELEMENTS(obstacles); i++) {
        g_autofree char *value = rfsm_file_read(obstacles[i].setting, 64, NULL, NULL);
        if (g_strcmp0(value, obstacles[i].value) == 0)
            return obstacles[i].remedy;
    }
    return "bubblewrap needs user namespaces. In a container, start that with --privileged; on "
           "Windows, use WSL2" LAST_RESORT;
}

/* bubblewrap reports an exit code only for a program that it has started. */
static bool judge(const RfsmSandbox *sandbox G_GNUC_UNUSED, const RfsmExec *exec,
                  const RfsmResult *result, RfsmError **err)
{
    if (strstr(result->report->str, "\"exit-code\"") || result->status > 128)
        return true;
    g_autofree char *complaint = rfsm_sandbox_complaint(result);
    if (g_str_has_prefix(complaint, "bwrap: execvp "))
        return rfsm_fail(err, RFSM_ERROR_NOT_FOUND,
                         "install it on PATH, or name its folder under `sandbox: {bind: [...]}` "
                         "in your own rfsm config.yaml",
                         "cannot start %s in the sandbox%s", exec->argv[0],
                         strrchr(complaint, ':'));
    if (g_str_has_prefix(complaint, "bwrap: Can't chdir"))
        return rfsm_fail(err, RFSM_ERROR_NOT_FOUND, NULL, "cannot start %s: %s", exec->argv[0],
                         complaint);
    return rfsm_fail(err, RFSM_ERROR_SANDBOX, remedy(complaint), "the sandbox cannot start: %s",
                     *complaint ? complaint : "bubblewrap failed and gave no reason");
}

/* bubblewrap makes mount points while it can still reach the host, so a link that an earlier step
 * left on the way to one could make it write there. */
static bool check_way(const RfsmMount *mount, const RfsmMount *below, RfsmError **err)
{
    if (!below || below->access != RFSM_WRITABLE)
        return true;
    g_autofree char *way = g_strconcat(below->source, mount->target + strlen(below->target), NULL);
    for (; strlen(way) > strlen(below->source); *strrchr(way, '/') = '\0')
        if (g_file_test(way, G_FILE_TEST_IS_SYMLINK))
            return rfsm_fail(err, RFSM_ERROR_SANDBOX, "remove that link",
                             "the sandbox cannot mount %s: %s is a symbolic link", mount->target,
                             way);
    return true;
}

static void cover_file(GStrvBuilder *argv, const char *path)
{
    g_strv_builder_add_many(argv, mount_options[RFSM_READ_ONLY], "/dev/null", path, NULL);
}

static bool add_mount(GStrvBuilder *argv, const RfsmSandbox *sandbox, const RfsmMount *mount,
                      RfsmError **err)
{
    const RfsmMount *below = rfsm_sandbox_mount_below(sandbox, mount);
    bool empty = !below || below->access == RFSM_HIDDEN;
    bool shown = !empty && !strcmp(below->source, below->target);
    /* bubblewrap's own root is empty, and a link can only be made in such a folder. */
    if (below ? mount->access == RFSM_LINKED && !empty : mount->access == RFSM_HIDDEN)
        return true;
    if (mount->access == RFSM_KERNEL)
        g_strv_builder_add_many(argv, g_str_equal(mount->target, "/dev") ? DEVICES : PROCESSES,
                                mount->target, NULL);
    else if (mount->access != RFSM_HIDDEN)
        g_strv_builder_add_many(argv, mount_options[mount->access], mount->source, mount->target,
                                NULL);
    else if (!shown && !(empty && mount->origin == RFSM_BASIC))
        return true;
    else if (g_file_test(mount->source, G_FILE_TEST_IS_DIR))
        g_strv_builder_add_many(argv, mount_options[RFSM_HIDDEN], mount->target, NULL);
    else if (g_file_test(mount->source, G_FILE_TEST_EXISTS))
        cover_file(argv, mount->target);
    while (below && below->access == RFSM_HIDDEN)
        below = rfsm_sandbox_mount_below(sandbox, below);
    return check_way(mount, below, err);
}

/* All that comes before the mounts, here or on a target, with spaces between the words. */
static char *common_options(const RfsmSandbox *sandbox, bool as_root)
{
    return g_strconcat(
        "--json-status-fd 3 --unshare-pid --unshare-ipc --cap-drop ALL --new-session "
        "--die-with-parent",
        sandbox->network ? "" : " --unshare-net",
        /* Root without capabilities cannot make a user namespace; a user can. */
        sandbox->nests && as_root ? " --unshare-user --uid 1000 --gid 1000" : "", NULL);
}

static bool wrap(RfsmPool *pool, const RfsmSandbox *sandbox, RfsmExec *exec, RfsmError **err)
{
    g_autofree char *program = rfsm_process_find("bwrap", NULL);
    if (!program)
        return rfsm_fail(err, RFSM_ERROR_SANDBOX,
                         "install it (sudo apt install bubblewrap)" LAST_RESORT,
                         "the sandbox needs bubblewrap, and bwrap is not on PATH");
    g_autofree char *options = common_options(sandbox, geteuid() == 0);
    g_auto(GStrv) words = g_strsplit(options, " ", -1);
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add(argv, program);
    g_strv_builder_addv(argv, (const char **)words);
    for (unsigned i = 0; i < sandbox->mounts->len; i++)
        if (!add_mount(argv, sandbox, sandbox->mounts->pdata[i], err))
            return false;
    RFSM_EACH (socket, rfsm_sockets_astray(pool, sandbox))
        cover_file(argv, socket);
    if (rfsm_sandbox_mount_at(sandbox, "/")->access == RFSM_HIDDEN)
        g_strv_builder_add_many(argv, SEAL, "/", NULL);
    if (exec->on_start)
        g_strv_builder_add_many(argv, "--block-fd", "4", NULL);
    g_strv_builder_add_many(argv, START_IN, exec->folder, "--", NULL);
    g_strv_builder_addv(argv, (const char **)exec->argv);

    /* The environment goes through bubblewrap's own: arguments are there for all users to read. */
    exec->argv = rfsm_pool_texts(pool, g_strv_builder_end(argv));
    exec->folder = "/";
    exec->reports = true;
    return true;
}

static char *target_variables(const RfsmSandbox *sandbox)
{
    g_autofree char *user = common_options(sandbox, false), *root = common_options(sandbox, true);
    return g_strdup_printf("as_user='bwrap %s' as_root='bwrap %s' hidden=%s read_only=%s "
                           "writable=%s linked=%s devices=" DEVICES " processes=" PROCESSES
                           " seal=" SEAL " start_in=" START_IN,
                           user, root, mount_options[RFSM_HIDDEN], mount_options[RFSM_READ_ONLY],
                           mount_options[RFSM_WRITABLE], mount_options[RFSM_LINKED]);
}

const RfsmSandboxKind rfsm_sandbox_bubblewrap = {
    .isolates = true,
    .mounts = true,
    .filters = true,
    .wrap = wrap,
    .judge = judge,
    .target_variables = target_variables,
};
