#include "adapters/sandbox/sandbox.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "adapters/sandbox/ssh.h"
#include "engine/base/fields.h"
#include "engine/base/text.h"

enum { ERRAND_TIMEOUT_MS = 60 * 1000 };

const RfsmSandboxKind rfsm_sandbox_off = {0};

static void sandbox_free(RfsmSandbox *sandbox)
{
    g_ptr_array_unref(sandbox->mounts);
    g_strfreev(sandbox->env);
    g_free(sandbox);
}

RfsmSandbox *rfsm_sandbox_new(RfsmPool *pool, const RfsmSandboxKind *kind)
{
    RfsmSandbox *sandbox = RFSM_KEEP(pool, g_new(RfsmSandbox, 1), sandbox_free);
    *sandbox = (RfsmSandbox){
        pool, kind, kind, .folder = "/", .mounts = g_ptr_array_new(), .env = g_new0(char *, 1)};
    /* A read-only socket can still be connected to, and these are where sockets live. */
    rfsm_sandbox_hide(sandbox, "/tmp");
    rfsm_sandbox_hide(sandbox, "/var/tmp");
    rfsm_sandbox_hide(sandbox, "/run");
    return sandbox;
}

bool rfsm_path_is_within(const char *path, const char *folder)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
}

const RfsmMount *rfsm_sandbox_mount_at(const RfsmSandbox *sandbox, const char *path,
                                       const RfsmMount *except)
{
    for (unsigned i = sandbox->mounts->len; i-- > 0;) {
        const RfsmMount *mount = sandbox->mounts->pdata[i];
        if (mount != except && rfsm_path_is_within(path, mount->target))
            return mount;
    }
    return NULL;
}

bool rfsm_sandbox_shows(const RfsmSandbox *sandbox, const char *path)
{
    const RfsmMount *mount = rfsm_sandbox_mount_at(sandbox, path, NULL);
    return !mount || (mount->access != RFSM_HIDDEN && strcmp(mount->source, mount->target) == 0);
}

/* Where `path` leads inside: through the host's links where they show, and by name elsewhere.
 * Nothing can be mounted on a link. */
static char *place(const RfsmSandbox *sandbox, const char *path)
{
    g_autofree char *plain = g_canonicalize_filename(path, "/");
    g_auto(GStrv) names = g_strsplit(plain + 1, "/", -1);
    char *reached = g_strdup("/");
    for (char **name = names; *name; name++) {
        char *next = g_build_filename(reached, *name, NULL);
        bool followed =
            rfsm_sandbox_shows(sandbox, reached) && g_file_test(next, G_FILE_TEST_IS_SYMLINK);
        g_autofree char *real = followed ? realpath(next, NULL) : NULL;
        g_free(reached);
        reached = g_strdup(real ? real : next);
        g_free(next);
    }
    return reached;
}

/* Keeps the mounts in the order in which they are made: a folder before what lies in it. */
static void add(RfsmSandbox *sandbox, const char *source, const char *target, RfsmAccess access)
{
    unsigned at = sandbox->mounts->len;
    for (; at > 0; at--) {
        const RfsmMount *other = sandbox->mounts->pdata[at - 1];
        int order = strcmp(other->target, target);
        if (order == 0)
            g_ptr_array_remove_index(sandbox->mounts, --at);
        if (order <= 0)
            break;
    }
    g_ptr_array_insert(sandbox->mounts, (int)at,
                       RFSM_NEW(sandbox->pool, RfsmMount, source, target, access));
}

/* The links in `folder` have come into view, and earlier mounts may lie behind them. */
static void place_again(RfsmSandbox *sandbox, const char *folder)
{
    const RfsmMount *const *within = NULL;
    for (unsigned i = 0; i < sandbox->mounts->len; i++) {
        const RfsmMount *mount = sandbox->mounts->pdata[i];
        if (rfsm_path_is_within(mount->target, folder) && strcmp(mount->target, folder) != 0)
            RFSM_APPEND(sandbox->pool, within, mount);
    }
    RFSM_EACH (mount, within) {
        const char *at = rfsm_pool_text(sandbox->pool, place(sandbox, mount->target));
        if (strcmp(at, mount->target) != 0 && g_ptr_array_remove(sandbox->mounts, (void *)mount))
            add(sandbox, mount->source, at, mount->access);
    }
}

/* Whether the checkout has a place at `at` to mount `real` on, or one can be made there. */
static bool has_room(const RfsmMount *checkout, const char *real, const char *at)
{
    g_autofree char *way = g_strconcat(checkout->source, at + strlen(checkout->target), NULL);
    bool folder = g_file_test(real, G_FILE_TEST_IS_DIR);
    for (; strlen(way) > strlen(checkout->source); *strrchr(way, '/') = '\0', folder = true) {
        struct stat status;
        if (lstat(way, &status) == 0 ? S_ISLNK(status.st_mode) || S_ISDIR(status.st_mode) != folder
                                     : checkout->access != RFSM_WRITABLE)
            return false;
    }
    return strcmp(at, checkout->target) != 0;
}

void rfsm_sandbox_bind(RfsmSandbox *sandbox, const char *source, const char *target,
                       RfsmAccess access)
{
    const char *real = rfsm_pool_text(sandbox->pool, realpath(source, NULL));
    if (!real)
        return;
    const char *at = rfsm_pool_text(sandbox->pool, place(sandbox, rfsm_or(target, source)));
    const RfsmMount *below = rfsm_sandbox_mount_at(sandbox, at, NULL);
    if (!target && below && rfsm_same(below->target, sandbox->root)) {
        /* The checkout may have the same link, and what lies behind it may know its real path. */
        if (!rfsm_path_is_within(real, sandbox->root) && strcmp(real, source) != 0)
            rfsm_sandbox_bind(sandbox, real, NULL, access);
        if (!has_room(below, real, at))
            return;
    }
    if (access != RFSM_READ_ONLY || strcmp(real, at) != 0 || below)
        add(sandbox, real, at, access);
    if (strcmp(real, at) == 0)
        place_again(sandbox, at);
}

void rfsm_sandbox_hide(RfsmSandbox *sandbox, const char *path)
{
    const char *real = rfsm_pool_text(sandbox->pool, realpath(path, NULL));
    if (real && strcmp(real, "/") != 0)
        add(sandbox, real, real, RFSM_HIDDEN);
}

void rfsm_sandbox_setenv(RfsmSandbox *sandbox, const char *name, const char *value)
{
    RfsmTexts passed = sandbox->target ? g_steal_pointer(&sandbox->target->passed) : NULL;
    RFSM_EACH (other, passed)
        if (!g_str_equal(other, name))
            RFSM_APPEND(sandbox->pool, sandbox->target->passed, other);
    sandbox->env = value ? g_environ_setenv(sandbox->env, name, value, true)
                         : g_environ_unsetenv(sandbox->env, name);
}

const char *rfsm_sandbox_getenv(const RfsmSandbox *sandbox, const char *name)
{
    return g_environ_getenv(sandbox->env, name);
}

bool rfsm_sandbox_pass(RfsmSandbox *sandbox, const char *name)
{
    const char *value = g_getenv(name);
    if (rfsm_texts_have(sandbox->withheld, name))
        return false;
    if (sandbox->target)
        RFSM_APPEND(sandbox->pool, sandbox->target->passed,
                    rfsm_pool_text(sandbox->pool, g_strdup(name)));
    else if (value)
        rfsm_sandbox_setenv(sandbox, name, value);
    return value != NULL;
}

char *rfsm_sandbox_complaint(const RfsmResult *result)
{
    const GString *said = result->err->len ? result->err : result->out;
    g_autofree char *text = g_strchomp(rfsm_text_clean(said->str, (gssize)said->len));
    const char *newline = strrchr(text, '\n');
    return rfsm_text_line(newline ? newline + 1 : text, 400);
}

const char *rfsm_sandbox_own_folder(const RfsmSandbox *sandbox, const RfsmExec *exec)
{
    const char *folder = exec->folder, *root = sandbox->root;
    bool own = folder && root && !g_str_equal(folder, sandbox->folder) &&
               !g_str_equal(folder, root) && rfsm_path_is_within(folder, root);
    return own ? folder + strlen(root) + 1 : NULL;
}

/* A candidate may have removed it. A target looks for itself. */
static bool check_folder(const RfsmSandbox *sandbox, const RfsmExec *exec, RfsmError **err)
{
    const char *own = rfsm_sandbox_own_folder(sandbox, exec);
    if (!own || sandbox->target || !sandbox->checkout)
        return true;
    g_autofree char *path = g_build_filename(sandbox->checkout, own, NULL);
    return g_file_test(path, G_FILE_TEST_IS_DIR) ||
           rfsm_fail(err, RFSM_ERROR_NOT_FOUND, NULL, "there is no folder %s to run in", own);
}

bool rfsm_sandbox_run(const RfsmSandbox *sandbox, const RfsmExec *exec, RfsmResult *result,
                      RfsmError **err)
{
    const RfsmSandboxKind *kind = sandbox->kind;
    g_autoptr(RfsmPool) pool = rfsm_pool_new();
    GStrv env = rfsm_environment_add(g_strdupv(sandbox->env), exec->env);
    RFSM_EACH (name, sandbox->withheld)
        env = g_environ_unsetenv(env, name);
    RfsmExec wrapped = *exec;
    wrapped.env = rfsm_pool_texts(pool, env);
    wrapped.folder = rfsm_or(exec->folder, sandbox->folder);
    if (sandbox->services)
        rfsm_services_wrap(pool, sandbox, &wrapped);
    const RfsmExec inside = wrapped;
    /* The spawner refuses a command that names no program. */
    if (!check_folder(sandbox, exec, err) ||
        (kind->wrap && RFSM_COUNT(exec->argv) && !kind->wrap(pool, sandbox, &wrapped, err))) {
        rfsm_result_init(result);
        return false;
    }
    if (!rfsm_process_run(&wrapped, result, err))
        return false;
    if (sandbox->services)
        rfsm_services_collect(sandbox->services, exec->merge ? result->out : result->err);
    return result->timed_out || result->ended || !kind->judge ||
           kind->judge(sandbox, &inside, result, err);
}

bool rfsm_sandbox_run_outside(const RfsmSandbox *sandbox, RfsmTexts argv, RfsmResult *result,
                              RfsmError **err)
{
    if (sandbox->target)
        return rfsm_ssh_call(sandbox->target, "host", argv, result, err);
    g_auto(GStrv) env = g_get_environ();
    RfsmExec exec = {argv, (RfsmTexts)env, .timeout_ms = ERRAND_TIMEOUT_MS};
    return rfsm_process_run(&exec, result, err);
}

bool rfsm_sandbox_check(const RfsmSandbox *sandbox, RfsmError **err)
{
    RfsmExec exec = {
        .argv = RFSM_STRINGS("/bin/sh", "-c", ":"),
        .folder = "/",
        .timeout_ms = ERRAND_TIMEOUT_MS,
        .keep = 4096,
    };
    g_auto(RfsmResult) result = {0};
    if (!rfsm_sandbox_run(sandbox, &exec, &result, err))
        return false;
    g_autofree char *complaint = rfsm_sandbox_complaint(&result);
    return result.status == 0 ||
           rfsm_fail(err, RFSM_ERROR_SANDBOX, "run `rfsm doctor`",
                     "a shell in the sandbox ended with status %d: %s", result.status, complaint);
}
