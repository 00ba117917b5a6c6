#include "adapters/process/container.h"

#include <string.h>

#include "adapters/process/launch.h"
#include "adapters/process/ssh.h"
#include "engine/base/asset.h"
#include "engine/base/fields.h"

enum { INSPECT_TIMEOUT_MS = 60 * 1000, REMOVAL_GRACE_MS = 20 * 1000, DEFAULT_PIDS = 1024 };

static const char *engine_of(const cJSON *settings)
{
    return rfsm_json_text_or(settings, "engine", "podman");
}

static char *find_image(const RfsmSandbox *sandbox, const cJSON *settings, RfsmError **err)
{
    const char *engine = engine_of(settings), *image = rfsm_json_text(settings, "image");
    const char *const *argv =
        RFSM_STRINGS(engine, "image", "inspect", "--format", "{{.Id}}", "--", image);
    g_auto(GStrv) env = g_get_environ();
    RfsmExec exec = {argv, (const char *const *)env, .timeout_ms = INSPECT_TIMEOUT_MS};
    g_auto(RfsmResult) result = {0};
    if (sandbox->remote ? !rfsm_ssh_try(sandbox->remote, argv, &result, err)
                        : !rfsm_process_run(&exec, &result, err))
        return NULL;
    const char *id = g_strstrip(result.out->str);
    if (result.status == 0 && g_regex_match_simple("\\A(sha256:)?[0-9a-f]{64}\\z", id, 0, 0))
        return g_strconcat(strchr(id, ':') ? "" : "sha256:", id, NULL);

    g_autofree char *complaint = rfsm_launch_complaint(&result);
    const char *where = sandbox->remote ? "on the target" : "on this machine";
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

bool rfsm_container_enter(RfsmSandbox *sandbox, const cJSON *settings, const char *checkout,
                          RfsmError **err)
{
    g_autofree char *digest = find_image(sandbox, settings, err);
    if (!digest)
        return false;
    sandbox->walls = RFSM_WALLS_CONTAINER;
    sandbox->container = rfsm_json_copy(settings);
    rfsm_json_put_text(sandbox->container, "digest", digest);
    rfsm_json_put_text(sandbox->container, "checkout", checkout);
    return true;
}

/* Engines exit with 125 for a fault of their own, but so may a program. */
bool rfsm_container_judge(const RfsmExec *exec, const RfsmResult *result,
                          const char *report G_GNUC_UNUSED, RfsmError **err)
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
    g_autofree char *complaint = rfsm_launch_complaint(result);
    return rfsm_fail(err, RFSM_ERROR_SANDBOX, "check `container` in your own rfsm config.yaml",
                     "the container cannot start: %s", complaint);
}

/* Values reach the engine through its environment: arguments are there for all users to read. */
static void add_variables(GStrvBuilder *argv, RfsmLaunch *launch, const RfsmSandbox *sandbox)
{
    GStrv outer = sandbox->remote ? g_new0(char *, 1) : g_get_environ();
    for (char **entry = launch->env; *entry; entry++) {
        g_auto(GStrv) pair = g_strsplit(*entry, "=", 2);
        if (g_strv_contains(RFSM_STRINGS("HOME", "PATH"), pair[0]))
            continue;
        g_strv_builder_add_many(argv, "--env", pair[0], NULL);
        outer = g_environ_setenv(outer, pair[0], pair[1], true);
    }
    for (unsigned i = 0; sandbox->remote && i < sandbox->remote->passed->len; i++)
        g_strv_builder_add_many(argv, "--env", sandbox->remote->passed->pdata[i], NULL);
    g_strfreev(launch->env);
    launch->env = outer;
}

void rfsm_container_wrap(RfsmLaunch *launch, const RfsmSandbox *sandbox)
{
    const cJSON *settings = sandbox->container;
    g_autofree char *uuid = g_uuid_string_random();
    g_autofree char *name = g_strconcat("rfsm-", uuid, NULL);
    int cpus = (int)rfsm_json_int(settings, "cpus", 0);
    g_autofree char *cpu_limit = cpus ? g_strdup_printf("%d", cpus) : g_strdup("");
    g_autofree char *pid_limit =
        g_strdup_printf("%d", (int)rfsm_json_int(settings, "pids", DEFAULT_PIDS));

    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add_many(argv, "/bin/sh", "-c",
                            rfsm_asset_text("adapters/process/data/container.sh"), "container.sh",
                            engine_of(settings), name, cpu_limit,
                            sandbox->root ? sandbox->root : "/workspace", NULL);
    g_strv_builder_add_many(argv, "--rm", "--pull=never", "--read-only", "--cap-drop=ALL",
                            "--security-opt=no-new-privileges", "--stop-timeout=0",
                            "--log-driver=none", "--pids-limit", pid_limit, "--memory",
                            rfsm_json_text_or(settings, "memory", "4g"),
                            "--tmpfs=/tmp:rw,exec,nosuid,nodev,size=1g,mode=1777",
                            "--env=HOME=/tmp", "--workdir", launch->folder, NULL);
    if (!sandbox->network)
        g_strv_builder_add(argv, "--network=none");
    add_variables(argv, launch, sandbox);
    /* An image's own entry point would run a program that is on no allowlist. */
    g_strv_builder_add_many(argv, "--entrypoint", launch->argv[0],
                            rfsm_json_text(settings, "digest"), NULL);
    g_strv_builder_addv(argv, (const char **)launch->argv + 1);

    rfsm_launch_replace(launch, argv, rfsm_json_text(settings, "checkout"));
    launch->grace_ms = REMOVAL_GRACE_MS;
    launch->judge = rfsm_container_judge;
}
