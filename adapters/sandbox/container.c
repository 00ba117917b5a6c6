/* The container back end, through podman or docker. Its settings are in settings.c. Nothing is
 * mounted but the checkout and the input. The image is looked up once and used by its digest; it is
 * never pulled.
 */

#include <string.h>

#include "adapters/sandbox/settings.h"
#include "adapters/sandbox/ssh.h"
#include "engine/base/asset.h"
#include "engine/base/fields.h"

enum { REMOVAL_GRACE_MS = 20 * 1000, DEFAULT_PIDS = 1024 };

static const char *engine_of(const RfsmContainer *settings)
{
    return rfsm_or(settings->engine, "podman");
}

static char *find_image(const RfsmSandbox *sandbox, RfsmError **err)
{
    const RfsmContainer *settings = sandbox->settings;
    const char *engine = engine_of(settings), *image = settings->image;
    RfsmTexts argv = RFSM_STRINGS(engine, "image", "inspect", "--format", "{{.Id}}", "--", image);
    g_auto(RfsmResult) result = {0};
    if (!rfsm_sandbox_run_outside(sandbox, argv, &result, err))
        return NULL;
    const char *id = g_strstrip(result.out->str);
    if (result.status == 0 && g_regex_match_simple("\\A(sha256:)?[0-9a-f]{64}\\z", id, 0, 0))
        return g_strconcat(strchr(id, ':') ? "" : "sha256:", id, NULL);

    g_autofree char *complaint = rfsm_sandbox_complaint(&result);
    const char *where = sandbox->target ? "on the target" : "on this machine";
    if (g_regex_match_simple("(?i)no such (image|object)|image not known", complaint, 0, 0)) {
        rfsm_fail(err, RFSM_ERROR_NOT_FOUND, NULL, "the container image %s is not %s", image,
                  where);
        rfsm_error_hint(err, "rfsm never pulls: build it, or run `%s pull %s`", engine, image);
    } else {
        rfsm_fail(err, RFSM_ERROR_SANDBOX, NULL, "%s cannot look up the image %s %s: %s", engine,
                  image, where, complaint);
        rfsm_error_hint(err, "check that `%s info` works", engine);
    }
    return NULL;
}

static bool open_container(RfsmSandbox *sandbox, RfsmError **err)
{
    sandbox->offline = !RFSM_OR(((const RfsmContainer *)sandbox->settings)->network, false);
    sandbox->image = rfsm_pool_text(sandbox->pool, find_image(sandbox, err));
    return sandbox->image != NULL;
}

/* Engines exit with 125 for a fault of their own, but so may a program. */
static bool judge(const RfsmSandbox *sandbox G_GNUC_UNUSED, const RfsmExec *exec,
                  const RfsmResult *result, RfsmError **err)
{
    if (result->status < 125 || result->status > 127)
        return true;
    const GString *said = result->err->len && !exec->merge ? result->err : result->out;
    if (!g_regex_match_simple("\\A((time=|WARN|Resource limits ).*\\n)*(Error|docker): ", said->str,
                              G_REGEX_RAW, 0))
        return true;
    if (strstr(said->str, "executable file") || strstr(said->str, "exec: "))
        return rfsm_fail(err, RFSM_ERROR_NOT_FOUND, "add it to the image",
                         "cannot start %s in the container", exec->argv[0]);
    g_autofree char *complaint = rfsm_sandbox_complaint(result);
    return rfsm_fail(err, RFSM_ERROR_SANDBOX, "check `container` in your own rfsm config.yaml",
                     "the container cannot start: %s", complaint);
}

/* Values reach the engine through its environment: arguments are there for all users to read. */
static GStrv add_variables(GStrvBuilder *argv, RfsmTexts env, const RfsmSandbox *sandbox)
{
    GStrv outer = sandbox->target ? g_new0(char *, 1) : g_get_environ();
    RFSM_EACH (entry, env) {
        g_auto(GStrv) pair = g_strsplit(entry, "=", 2);
        if (g_strv_contains(RFSM_STRINGS("HOME", "PATH"), pair[0]))
            continue;
        g_strv_builder_add_many(argv, "--env", pair[0], NULL);
        outer = g_environ_setenv(outer, pair[0], pair[1], true);
    }
    RFSM_EACH (name, sandbox->target ? sandbox->target->passed : NULL)
        g_strv_builder_add_many(argv, "--env", name, NULL);
    return outer;
}

static bool wrap(RfsmPool *pool, const RfsmSandbox *sandbox, RfsmExec *exec,
                 RfsmError **err G_GNUC_UNUSED)
{
    const RfsmContainer *settings = sandbox->settings;
    g_autofree char *uuid = g_uuid_string_random();
    g_autofree char *name = g_strconcat("rfsm-", uuid, NULL);
    int cpus = (int)RFSM_OR(settings->cpus, 0);
    g_autofree char *cpu_limit = cpus ? g_strdup_printf("%d", cpus) : g_strdup("");
    g_autofree char *pid_limit = g_strdup_printf("%d", (int)RFSM_OR(settings->pids, DEFAULT_PIDS));

    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add_many(argv, "/bin/sh", "-c",
                            rfsm_asset_text("adapters/sandbox/data/container.sh"), "container.sh",
                            engine_of(settings), name, cpu_limit,
                            rfsm_or(sandbox->root, "/workspace"), NULL);
    g_strv_builder_add_many(argv, "--name", name, "--rm", "--pull=never", "--read-only",
                            "--cap-drop=ALL", "--security-opt=no-new-privileges",
                            "--stop-timeout=0", "--log-driver=none", "--pids-limit", pid_limit,
                            "--memory", rfsm_or(settings->memory, "4g"),
                            "--tmpfs=/tmp:rw,exec,nosuid,nodev,size=1g,mode=1777",
                            "--env=HOME=/tmp", "--workdir", exec->folder, NULL);
    if (g_str_equal(engine_of(settings), "podman"))
        g_strv_builder_add_many(argv, "--http-proxy=false", "--read-only-tmpfs=false", NULL);
    if (exec->console)
        g_strv_builder_add_many(argv, "--interactive", exec->console->terminal ? "--tty" : NULL,
                                NULL);
    if (sandbox->input)
        g_strv_builder_add_many(
            argv, "--volume",
            rfsm_pool_printf(pool, "%s:" RFSM_SANDBOX_INPUT ":ro,z", sandbox->input), NULL);
    if (!sandbox->network)
        g_strv_builder_add(argv, "--network=none");
    exec->env = rfsm_pool_texts(pool, add_variables(argv, exec->env, sandbox));
    /* An image's own entry point would run a program that is on no allowlist. */
    g_strv_builder_add_many(argv, "--entrypoint", exec->argv[0], sandbox->image, NULL);
    g_strv_builder_addv(argv, (const char **)exec->argv + 1);

    exec->argv = rfsm_pool_texts(pool, g_strv_builder_end(argv));
    exec->folder = sandbox->checkout;
    exec->grace_ms = REMOVAL_GRACE_MS;
    return true;
}

const RfsmSandboxKind rfsm_sandbox_container = {
    .isolates = true,
    .has_image = true,
    .install = "add it to the container's image",
    .open = open_container,
    .wrap = wrap,
    .judge = judge,
};
