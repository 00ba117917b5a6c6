#include "adapters/process/launch.h"

#include <string.h>

#include "engine/base/text.h"

static GStrv environment(const RfsmExec *exec)
{
    GStrv env = exec->sandbox ? g_strdupv(exec->sandbox->env) : g_new0(char *, 1);
    for (const char *const *entry = exec->env; entry && *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        if (!equals)
            continue;
        g_autofree char *name = g_strndup(*entry, equals - *entry);
        env = g_environ_setenv(env, name, equals + 1, true);
    }
    for (char **name = exec->sandbox ? exec->sandbox->withheld : NULL; name && *name; name++)
        env = g_environ_unsetenv(env, *name);
    return env;
}

bool rfsm_launch_init(RfsmLaunch *launch, const RfsmExec *exec, RfsmError **err)
{
    const RfsmSandbox *sandbox = exec->sandbox;
    if (!exec->argv || !exec->argv[0])
        return rfsm_fail(err, RFSM_ERROR_INVALID, NULL, "a command names no program");
    *launch = (RfsmLaunch){
        .argv = g_strdupv((char **)exec->argv),
        .env = environment(exec),
        .merge = exec->merge,
        .folder = g_strdup(exec->folder || !sandbox ? exec->folder : sandbox->folder),
    };
    if (!sandbox)
        return true;
    if (sandbox->walls == RFSM_WALLS_CONTAINER)
        rfsm_container_wrap(launch, sandbox);
    if (sandbox->remote)
        return rfsm_ssh_wrap(launch, exec, err);
    return sandbox->walls != RFSM_WALLS_BUBBLEWRAP || rfsm_bubblewrap_wrap(launch, sandbox, err);
}

void rfsm_launch_replace(RfsmLaunch *launch, GStrvBuilder *argv, const char *folder)
{
    g_strfreev(launch->argv);
    launch->argv = g_strv_builder_end(argv);
    g_free(launch->folder);
    launch->folder = g_strdup(folder);
}

void rfsm_launch_clear(RfsmLaunch *launch)
{
    g_strfreev(launch->argv);
    g_strfreev(launch->env);
    g_free(launch->folder);
    if (launch->input)
        g_string_free(launch->input, true);
    *launch = (RfsmLaunch){0};
}

char *rfsm_launch_complaint(const RfsmResult *result)
{
    const GString *said = result->err->len ? result->err : result->out;
    g_autofree char *text = g_strchomp(rfsm_text_clean(said->str, (gssize)said->len));
    const char *newline = strrchr(text, '\n');
    return rfsm_text_line(newline ? newline + 1 : text, 400);
}
