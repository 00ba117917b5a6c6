#include "states/sandbox/home.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "adapters/git/git.h"
#include "engine/base/file.h"
#include "states/sandbox/registries.h"
#include "states/sandbox/toolchains.h"

/* For a user who has no home folder, or whose repository covers it. */
#define SPARE_HOME "/run/rfsm-home"

/* Tests that commit fail with no identity, and with the user's signing key out of reach. */
static const char git_config[] = "[user]\n\tname = rfsm\n\temail = rfsm@localhost\n";

/* Tests need what set-up fetched. They must not see what the writer could have tampered with. */
const char *rfsm_home_name(RfsmRole role)
{
    if (role == RFSM_ROLE_REVIEWER)
        return "reviewer";
    return role == RFSM_ROLE_WRITER ? "writer" : "tests";
}

static bool judges(const RfsmSandboxSpec *spec)
{
    return spec->role == RFSM_ROLE_SETUP || spec->role == RFSM_ROLE_TESTS;
}

bool rfsm_home_shares_caches(const RfsmSandboxSpec *spec)
{
    return !judges(spec) || (spec->on_base && !spec->side);
}

static char *caches_of(const RfsmSandboxSpec *spec, const char *suffix)
{
    g_autofree char *project = rfsm_cache_folder(spec->plan);
    return g_strconcat(project, "/", judges(spec) ? "base" : rfsm_home_name(spec->role), suffix,
                       NULL);
}

static bool make_scratch(RfsmSandbox *sandbox, const char *parent, RfsmError **err)
{
    g_autofree char *path = g_build_filename(parent, "rfsm-home-XXXXXX", NULL);
    if (!rfsm_file_make_folder(parent, err))
        return false;
    if (!g_mkdtemp(path))
        return rfsm_fail_errno(err, "cannot make a folder in %s", parent);
    sandbox->scratch = rfsm_file_scratch(sandbox->pool, g_steal_pointer(&path));
    return true;
}

static bool copy_folder(const char *from, const char *to, RfsmError **err)
{
    RfsmExec exec = {.argv = RFSM_STRINGS("/bin/cp", "-aT", "--reflink=auto",
                                          "--remove-destination", "--", from, to),
                     .keep = 4096};
    g_auto(RfsmResult) result = {0};
    if (!g_file_test(from, G_FILE_TEST_IS_DIR))
        return true;
    if (!rfsm_process_run(&exec, &result, err))
        return false;
    return result.status == 0 ||
           rfsm_fail(err, RFSM_ERROR_STORAGE, "check that the disk has room, then resume",
                     "cannot copy the tests' home: %s", g_strchomp(result.err->str));
}

/* Tools write credentials down: in their logs, in an index of addresses, in a ~/.netrc. */
static bool scrub(const RfsmPlan *plan, const char *folder, RfsmError **err)
{
    g_autoptr(GString) credentials = rfsm_registries_credentials(plan->sandbox.pass_env);
    if (!credentials->len || !g_file_test(folder, G_FILE_TEST_IS_DIR))
        return true;
    RfsmExec exec = {.argv = RFSM_STRINGS("grep", "-rlFZ", "-Dskip", "-f", "-", "--", folder),
                     .input = credentials->str,
                     .input_length = credentials->len};
    g_auto(RfsmResult) result = {0};
    if (!rfsm_process_run(&exec, &result, err))
        return false;
    if (result.status > 1)
        return rfsm_fail(err, RFSM_ERROR_IO, NULL, "cannot search for credentials: %s",
                         result.err->str);
    g_auto(GStrv) paths = rfsm_git_split(result.out->str, result.out->len);
    for (char **path = paths; *path; path++)
        if (!rfsm_file_remove(*path, err))
            return false;
    return true;
}

bool rfsm_home_scrub(const RfsmPlan *plan, const char *pack, const char *checkout, RfsmError **err)
{
    g_autofree char *home = g_strconcat(pack, ".home", NULL);
    return scrub(plan, home, err) && scrub(plan, checkout, err);
}

/* Steps on a base, in any run, hold the lock while they may write there. */
static bool copy_caches(const RfsmSandboxSpec *spec, const char *home, RfsmError **err)
{
    g_autofree char *caches = caches_of(spec, "");
    g_autofree char *lock_path = caches_of(spec, ".lock");
    if (!g_file_test(caches, G_FILE_TEST_IS_DIR))
        return true;
    g_autoptr(RfsmLock) lock = rfsm_lock_take(lock_path, true, err);
    return lock && copy_folder(caches, home, err) && scrub(spec->plan, home, err);
}

static bool make_home(RfsmSandbox *sandbox, const RfsmSandboxSpec *spec, RfsmError **err)
{
    g_autofree char *homes = spec->folder ? g_build_filename(spec->folder, "homes", NULL) : NULL;
    g_autofree char *kept = spec->pack ? g_strconcat(spec->pack, ".home", NULL)
                            : homes    ? g_build_filename(homes, rfsm_home_name(spec->role), NULL)
                                       : NULL;
    bool fleeting = !kept || spec->role == RFSM_ROLE_TESTS;
    if (fleeting && (!make_scratch(sandbox, homes ? homes : g_get_tmp_dir(), err) ||
                     (kept && !copy_folder(kept, sandbox->scratch, err))))
        return false;
    const char *home = fleeting ? sandbox->scratch : kept;
    if (!rfsm_file_make_folder(home, err))
        return false;
    /* The mark lies beside the home, where no command can reach it. */
    g_autofree char *mark = kept ? g_strconcat(kept, ".cached", NULL) : NULL;
    if (mark && !rfsm_home_shares_caches(spec) && !g_file_test(mark, G_FILE_TEST_EXISTS) &&
        !(copy_caches(spec, home, err) && (fleeting || rfsm_file_write(mark, "", 0, 0600, err))))
        return false;
    sandbox->home = rfsm_pool_text(sandbox->pool, realpath(home, NULL));
    if (!sandbox->home)
        return rfsm_fail_errno(err, "cannot find %s", home);
    g_autofree char *config = g_build_filename(home, ".gitconfig", NULL);
    return g_file_test(config, G_FILE_TEST_EXISTS) ||
           rfsm_file_write(config, git_config, -1, 0600, err);
}

bool rfsm_home_forget(const char *pack, RfsmError **err)
{
    g_autofree char *home = g_strconcat(pack, ".home", NULL);
    g_autofree char *mark = g_strconcat(home, ".cached", NULL);
    return rfsm_file_remove(mark, err) && rfsm_file_remove(home, err);
}

bool rfsm_home_mount(RfsmSandbox *sandbox, const RfsmSandboxSpec *spec, const char *home,
                     RfsmError **err)
{
    if (!make_home(sandbox, spec, err))
        return false;
    /* Java goes by the account's home, whatever $HOME says. */
    char buffer[4096];
    struct passwd storage, *account = NULL;
    getpwuid_r(geteuid(), &storage, buffer, sizeof buffer, &account);
    g_autofree char *other = account ? realpath(account->pw_dir, NULL) : NULL;
    if (other && (g_str_has_prefix(other, "/home/") || strcmp(other, "/root") == 0))
        rfsm_sandbox_hide(sandbox, other);

    bool usable = g_file_test(home, G_FILE_TEST_IS_DIR) && strcmp(home, "/") != 0 &&
                  !(sandbox->root && rfsm_path_is_within(home, sandbox->root));
    rfsm_sandbox_setenv(sandbox, "HOME", usable ? home : SPARE_HOME);
    rfsm_sandbox_bind(sandbox, sandbox->home, usable ? home : SPARE_HOME, RFSM_WRITABLE);
    if (usable && g_strcmp0(other, home) != 0) {
        g_autofree char *maven = g_strconcat("-Duser.home=", home, NULL);
        g_autofree char *gradle = g_build_filename(home, ".gradle", NULL);
        if (!strchr(home, ' ') && !rfsm_sandbox_getenv(sandbox, "MAVEN_OPTS"))
            rfsm_sandbox_setenv(sandbox, "MAVEN_OPTS", maven);
        rfsm_sandbox_setenv(sandbox, "GRADLE_USER_HOME", gradle);
    }
    return true;
}

/* Each mount takes time, and only these commands fill a package cache. */
static bool fetches_packages(const RfsmPlan *plan)
{
    RFSM_EACH (test, plan->tests)
        if (RFSM_OR(test->network, false))
            return true;
    return RFSM_COUNT(plan->setup) > 0;
}

bool rfsm_home_mount_caches(RfsmSandbox *sandbox, const RfsmSandboxSpec *spec, RfsmError **err)
{
    if (!spec->checkout || !rfsm_home_shares_caches(spec))
        return true;
    g_autofree char *store = caches_of(spec, "");
    g_autofree char *lock_path = caches_of(spec, ".lock");
    bool packages = spec->role != RFSM_ROLE_REVIEWER && fetches_packages(spec->plan);
    return (!judges(spec) ||
            RFSM_KEEP(sandbox->pool, rfsm_lock_share(lock_path, err), rfsm_lock_free)) &&
           rfsm_toolchains_cache(sandbox, store, !judges(spec), packages, err);
}
