#include "states/warm/conditions.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "engine/base/text.h"
#include "states/sandbox/role.h"

typedef RfsmPlan Setup;
static const RfsmField RFSM_TABLE(Setup)[] = {
    RFSM_KEY(Setup, setup, LIST(RfsmPlanCommand), NULL),
    RFSM_KEY(Setup, copy, TEXTS, NULL),
    RFSM_KEY(Setup, sandbox, OBJECT(RfsmPlanSandbox), NULL),
    RFSM_NULLABLE(Setup, container, OBJECT(RfsmContainer), NULL),
    RFSM_NULLABLE(Setup, target, OBJECT(RfsmTargetSettings), NULL),
    RFSM_ROW("folder", Setup, project.folder, TEXT, NULL),
    {0},
};

typedef RfsmPlan Tests;
static const RfsmField RFSM_TABLE(Tests)[] = {
    RFSM_KEY(Tests, tests, LIST(RfsmPlanCommand), NULL),
    RFSM_KEY(Tests, services, LIST(RfsmService), NULL),
    RFSM_KEY(Tests, known_failures, TEXTS, NULL),
    {0},
};

/* Each changes when a package, or a version of a toolchain, is installed or chosen. */
static const char *const landmarks[] = {
    "/var/lib/dpkg/status",    "/var/lib/rpm/rpmdb.sqlite",
    "/var/lib/pacman/local",   "/lib/apk/db/installed",
    "/etc/alternatives",       "~/.rustup/settings.toml",
    "~/.rustup/update-hashes", "~/.pyenv/version",
    "~/.pyenv/versions",       "~/.rbenv/version",
    "~/.nodenv/version",       "~/.asdf/installs",
    "~/.config/mise",          "~/.local/share/mise/installs",
    "~/.volta/tools/user",     NULL,
};

bool rfsm_conditions_are_known(const RfsmPlan *plan)
{
    return plan->sandbox.enabled && !plan->container && !plan->target;
}

static cJSON *describe_setup(RfsmPool *pool, const RfsmPlan *plan)
{
    cJSON *all = rfsm_pool_json(pool, RFSM_WRITE(Setup, plan));
    rfsm_json_put_text(all, "version", RFSM_VERSION);
    return all;
}

static const char *digest(RfsmPool *pool, const cJSON *all)
{
    return rfsm_pool_printf(pool, "%.16s", rfsm_pool_text(pool, rfsm_json_digest(all)));
}

/* A version manager writes its shims anew for every shell. */
static void add_place(GString *machine, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    struct stat status;
    if (real && !g_str_has_suffix(real, "/shims") && stat(real, &status) == 0)
        g_string_append_printf(machine, "%s %jd.%ld\n", real, (intmax_t)status.st_mtim.tv_sec,
                               status.st_mtim.tv_nsec);
}

const char *rfsm_conditions_of_setup(RfsmPool *pool, const RfsmPlan *plan, RfsmError **err)
{
    g_autoptr(RfsmPool) own = rfsm_pool_new();
    /* With no credentials, which may change by the hour. */
    const RfsmSandbox *sandbox =
        rfsm_role_sandbox(own, &(RfsmSandboxSpec){plan, RFSM_ROLE_SETUP, .command = true}, err);
    if (!sandbox)
        return NULL;
    g_autoptr(GString) machine = g_string_new(NULL);
    for (char **variable = sandbox->env; *variable; variable++)
        if (!g_str_has_prefix(*variable, "PATH="))
            g_string_append_printf(machine, "%s\n", *variable);
    RFSM_EACH (folder,
               rfsm_pool_texts(own, g_strsplit(rfsm_sandbox_getenv(sandbox, "PATH"), ":", -1)))
        if (g_path_is_absolute(folder))
            add_place(machine, folder);
    for (unsigned i = 0; i < sandbox->mounts->len; i++) {
        const RfsmMount *mount = sandbox->mounts->pdata[i];
        /* The system's folders change for many reasons; the landmarks tell those that matter. */
        if (mount->access == RFSM_READ_ONLY && mount->origin != RFSM_SYSTEM)
            add_place(machine, mount->source);
    }
    RFSM_EACH (path, landmarks)
        add_place(machine,
                  *path == '~' ? rfsm_pool_printf(own, "%s%s", g_get_home_dir(), path + 1) : path);
    cJSON *all = describe_setup(own, plan);
    rfsm_json_put_text(all, "machine",
                       rfsm_pool_text(own, rfsm_text_sha256(machine->str, machine->len)));
    return digest(pool, all);
}

const char *rfsm_conditions_of_tests(RfsmPool *pool, const RfsmPlan *plan)
{
    cJSON *all = describe_setup(pool, plan);
    rfsm_json_put(all, "tests", RFSM_WRITE(Tests, plan));
    return digest(pool, all);
}
