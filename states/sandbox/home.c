#include "states/sandbox/home.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine/base/file.h"
#include "states/sandbox/toolchains.h"

/* For a user who has no home folder, or whose repository covers it. */
#define SPARE_HOME "/run/rfsm-home"
#define ACCOUNTS "/etc/passwd"

enum { MAX_ACCOUNTS_BYTES = 16 << 20 };

/* Tests that commit fail with no identity, and with the user's signing key out of reach. */
static const char git_config[] = "[user]\n\tname = rfsm\n\temail = rfsm@localhost\n";

/* Tests need what set-up fetched. They must not see what the writer could have tampered with. */
const char *rfsm_home_name(RfsmRole role)
{
    if (role == RFSM_ROLE_REVIEWER)
        return "reviewer";
    return role == RFSM_ROLE_WRITER ? "writer" : "tests";
}

char *rfsm_home_path(const char *folder, RfsmRole role)
{
    return g_build_filename(folder, "homes", rfsm_home_name(role), NULL);
}

static const char *make_scratch(RfsmSandbox *sandbox, RfsmError **err)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "rfsm-home-XXXXXX", NULL);
    if (!g_mkdtemp(path))
        return RFSM_NULL(rfsm_fail_errno(err, "cannot make a folder in %s", g_get_tmp_dir()));
    return rfsm_file_scratch(sandbox->pool, g_steal_pointer(&path));
}

static bool make_home(RfsmSandbox *sandbox, const RfsmSandboxSpec *spec, RfsmError **err)
{
    const char *home = spec->home ? spec->home
                       : spec->folder
                           ? rfsm_pool_text(sandbox->pool, rfsm_home_path(spec->folder, spec->role))
                           : make_scratch(sandbox, err);
    if (!home || !rfsm_file_make_folder(home, err))
        return false;
    sandbox->home = rfsm_pool_text(sandbox->pool, realpath(home, NULL));
    if (!sandbox->home)
        return rfsm_fail_errno(err, "cannot find %s", home);
    g_autofree char *config = g_build_filename(home, ".gitconfig", NULL);
    return g_file_test(config, G_FILE_TEST_EXISTS) ||
           rfsm_file_write(config, git_config, -1, 0600, err);
}

/* An account from a directory service is looked up through a socket, which no sandbox has. Without
 * it ssh, and many a test, refuses to start. */
static bool show_account(RfsmSandbox *sandbox, const struct passwd *account, RfsmError **err)
{
    g_autofree char *known = rfsm_file_read(ACCOUNTS, MAX_ACCOUNTS_BYTES, NULL, NULL);
    g_autofree char *row = g_strdup_printf("^[^:\\n]*:[^:\\n]*:%u:", account->pw_uid);
    if (!known || g_regex_match_simple(row, known, G_REGEX_MULTILINE | G_REGEX_RAW, 0))
        return true;
    g_autofree char *all =
        g_strdup_printf("%s:x:%u:%u::%s:%s\n%s", account->pw_name, account->pw_uid, account->pw_gid,
                        account->pw_dir, account->pw_shell, known);
    g_autofree char *copy = rfsm_state_text_file("probes", all, 0600, err);
    if (!copy)
        return false;
    g_autofree char *real = realpath(ACCOUNTS, NULL);
    rfsm_sandbox_mount(sandbox, (RfsmMount){copy, real, RFSM_READ_ONLY, RFSM_SYSTEM});
    return true;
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
    if (account && !show_account(sandbox, account, err))
        return false;
    g_autofree char *other = account ? realpath(account->pw_dir, NULL) : NULL;
    if (other && (g_str_has_prefix(other, "/home/") || strcmp(other, "/root") == 0))
        rfsm_sandbox_scratch(sandbox, other);

    bool usable = g_file_test(home, G_FILE_TEST_IS_DIR) && strcmp(home, "/") != 0 &&
                  !rfsm_sandbox_in_project(sandbox, home);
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
        if (RFSM_OR(test->network, false) || test->hosts)
            return true;
    return RFSM_COUNT(plan->setup) > 0;
}

bool rfsm_home_mount_caches(RfsmSandbox *sandbox, const RfsmSandboxSpec *spec, RfsmError **err)
{
    return !spec->caches ||
           rfsm_toolchains_cache(sandbox, spec->caches, fetches_packages(spec->plan), err);
}
