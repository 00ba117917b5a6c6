#include "adapters/sandbox/services.h"

#include <stdlib.h>
#include <string.h>

#include "adapters/sandbox/sandbox.h"
#include "engine/base/asset.h"

/* As services.sh spells them. */
static const char *const faults[] = {
    [RFSM_SERVICE_EXITED] = "exited",   [RFSM_SERVICE_LATE] = "late",
    [RFSM_SERVICE_UNASKED] = "unasked", [RFSM_SERVICE_TAKEN] = "taken",
    [RFSM_SERVICE_DIED] = "died",
};

/* A container has a loopback of its own, even with the network. */
bool rfsm_services_are_exposed(const RfsmSandbox *sandbox)
{
    return sandbox->network && !sandbox->inner->has_image;
}

/* A shell function that runs its own arguments, with `argv` after them. */
static void add_function(GString *script, const char *name, size_t index, RfsmTexts argv)
{
    g_string_append_printf(script, "rfsm_%s_%zu() { \"$@\"", name, index);
    RFSM_EACH (word, argv) {
        g_autofree char *quoted = g_shell_quote(word);
        g_string_append_printf(script, " %s", quoted);
    }
    g_string_append(script, "; }\n");
}

void rfsm_services_wrap(RfsmPool *pool, const RfsmSandbox *sandbox, RfsmExec *exec)
{
    RfsmServices *services = sandbox->services;
    services->token = rfsm_pool_text(services->pool, g_uuid_string_random());
    services->failure = NULL;
    if (exec->console)
        exec->console->hush = services->token;
    g_autofree char *folder = g_shell_quote(sandbox->folder);
    g_autoptr(GString) script = g_string_new(NULL);
    g_autoptr(GString) each = g_string_new(NULL);
    g_string_printf(script, "rfsm_token=%s rfsm_start_in=%s rfsm_shared=%s\n", services->token,
                    folder, rfsm_services_are_exposed(sandbox) ? "true" : "false");
    for (size_t i = 0; services->list[i]; i++) {
        add_function(script, "run", i, services->list[i]->run);
        add_function(script, "ready", i, services->list[i]->ready);
        int64_t ms = services->list[i]->patience_ms;
        g_string_append_printf(each, "\"$1\" %zu %lld.%03d\n", i, (long long)(ms / 1000),
                               (int)(ms % 1000));
    }
    RfsmTexts argv =
        RFSM_STRINGS("/bin/sh", "-c",
                     rfsm_pool_printf(pool, "%srfsm_services() {\n%s}\n%s", script->str, each->str,
                                      rfsm_asset_text("adapters/sandbox/data/services.sh")),
                     "sh");
    exec->argv = RFSM_EXTEND(pool, argv, exec->argv);
}

void rfsm_services_collect(RfsmServices *services, GString *stream)
{
    /* `ps` shows the token too, but not with these words after it. */
    for (size_t i = 0; services->list[i]; i++) {
        for (size_t fault = 0; fault < G_N_ELEMENTS(faults); fault++) {
            g_autofree char *head =
                g_strdup_printf("%s %zu %s ", services->token, i, faults[fault]);
            const char *start = memmem(stream->str, stream->len, head, strlen(head));
            if (!start)
                continue;
            char *log = NULL;
            int status = (int)strtol(start + strlen(head), &log, 10);
            log += *log == '\n';
            for (char *at = log; at < stream->str + stream->len; at++)
                if (!*at)
                    *at = ' ';
            services->failure =
                RFSM_NEW(services->pool, RfsmServiceFailure, i, (RfsmServiceFault)fault, status,
                         rfsm_pool_text(services->pool, g_strdup(log)));
            g_string_truncate(stream, start - stream->str);
            return;
        }
    }
}
