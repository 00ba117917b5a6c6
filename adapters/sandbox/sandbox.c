#include "adapters/sandbox/sandbox.h"

#include <string.h>

#include "adapters/sandbox/fence.h"
#include "adapters/sandbox/ssh.h"
#include "engine/base/fields.h"
#include "engine/base/text.h"

enum { MAX_STARTS = 3, ERRAND_TIMEOUT_MS = 60 * 1000 };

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
    rfsm_sandbox_mount_system(sandbox);
    return sandbox;
}

void rfsm_sandbox_hand(RfsmSandbox *sandbox, const char *folder)
{
    sandbox->input = folder;
    if (sandbox->target)
        sandbox->target->settings = folder;
    else
        rfsm_sandbox_bind(sandbox, folder, RFSM_SANDBOX_INPUT, RFSM_READ_ONLY);
    bool moved = sandbox->inner->has_image || sandbox->kind->mounts;
    rfsm_sandbox_setenv(sandbox, "RFSM_INPUT", moved ? RFSM_SANDBOX_INPUT : folder);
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

/* The program alone gets the console's terminal, so Ctrl-C ends neither the sandbox nor a service.
 * The shell stays, so that setsid leads no group and need not fork. An engine makes a terminal of
 * its own. */
static void seat(RfsmPool *pool, const RfsmSandbox *sandbox, RfsmExec *exec)
{
    if (!exec->console->terminal || sandbox->inner->has_image)
        return;
    RfsmTexts argv = RFSM_STRINGS(
        "/bin/sh", "-c",
        exec->console->merged ? "setsid -c \"$@\" 2>&1; exit" : "setsid -c \"$@\"; exit", "sh");
    exec->argv = RFSM_EXTEND(pool, argv, exec->argv);
}

static bool run_once(const RfsmSandbox *sandbox, const RfsmExec *exec, RfsmResult *result,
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
    if (exec->console)
        seat(pool, sandbox, &wrapped);
    if (sandbox->services)
        rfsm_services_wrap(pool, sandbox, &wrapped);
    const RfsmExec inside = wrapped;
    /* The spawner refuses a command that names no program. */
    if (!check_folder(sandbox, exec, err) ||
        (sandbox->passage && !(sandbox = rfsm_sandbox_fence(pool, sandbox, &wrapped, err))) ||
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

bool rfsm_sandbox_run(const RfsmSandbox *sandbox, const RfsmExec *exec, RfsmResult *result,
                      RfsmError **err)
{
    for (int attempt = 1;; attempt++) {
        g_autoptr(RfsmError) cause = NULL;
        if (run_once(sandbox, exec, result, &cause))
            return true;
        /* What was to be covered, such as a socket, has just gone. The program has not started. */
        if (attempt == MAX_STARTS || cause->code != RFSM_ERROR_SANDBOX ||
            !strstr(cause->message, "Read-only file system"))
            return rfsm_error_pass(err, &cause);
        rfsm_result_clear(result);
    }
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
