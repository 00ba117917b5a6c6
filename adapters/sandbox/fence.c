#include "adapters/sandbox/fence.h"

#include <string.h>

#include "adapters/network/gateway.h"
#include "engine/base/file.h"

static bool on_start(const char *line, void *gateway, RfsmError **err)
{
    g_autoptr(cJSON) report = rfsm_json_parse(line, strlen(line), NULL);
    return rfsm_gateway_open(gateway, (pid_t)rfsm_json_int(report, "child-pid", 0),
                             rfsm_json_int(report, "net-namespace", 0), err);
}

/* Where the host has no such file, programs do what this one would tell them. */
static bool replace(RfsmSandbox *sandbox, const char *path, const char *text, RfsmError **err)
{
    g_autofree char *copy = rfsm_state_text_file("network", text, 0644, err);
    if (!copy)
        return false;
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        rfsm_sandbox_bind(sandbox, copy, path, RFSM_READ_ONLY);
    return true;
}

const RfsmSandbox *rfsm_sandbox_fence(RfsmPool *pool, const RfsmSandbox *sandbox, RfsmExec *exec,
                                      RfsmError **err)
{
    RfsmSandbox *fenced = RFSM_COPY(pool, RfsmSandbox, sandbox);
    fenced->pool = pool;
    fenced->mounts =
        RFSM_KEEP(pool, g_ptr_array_copy(sandbox->mounts, NULL, NULL), g_ptr_array_unref);
    GStrv env = g_strdupv((GStrv)exec->env);
    exec->context = rfsm_gateway_new(pool, sandbox->passage, &env);
    exec->on_start = on_start;
    exec->env = rfsm_pool_texts(pool, env);
    return replace(fenced, "/etc/resolv.conf", RFSM_GATEWAY_RESOLVER, err) &&
                   replace(fenced, "/etc/hosts", rfsm_gateway_hosts_file(exec->context), err)
               ? fenced
               : NULL;
}
