#include "states/commands/services.h"

#include <string.h>

#include "engine/base/file.h"
#include "engine/base/text.h"

enum { DEFAULT_PATIENCE_MS = 60 * 1000 };

static const char *const hints[] = {
    [RFSM_SERVICE_EXITED] = "see its log, and check its `run` under `services`",
    [RFSM_SERVICE_LATE] = "check its `ready` under `services`; if it needs longer, raise its "
                          "`timeout`, and the test's to more than twice that",
    [RFSM_SERVICE_UNASKED] = "install that program, or mend `ready` under `services`",
    [RFSM_SERVICE_TAKEN] =
        "with `network: true` or no sandbox, the tests share the machine's loopback: end what "
        "answers there or give the service another port, and let `ready` ask the service itself",
    [RFSM_SERVICE_DIED] = "see its log",
};

static bool take_turn(RfsmPool *pool, const RfsmPlan *plan, const RfsmSandbox *sandbox,
                      RfsmError **err)
{
    const char *host = sandbox->target ? plan->target->host : "";
    g_autofree char *digest = rfsm_text_sha256(host, strlen(host));
    g_autofree char *path = g_strdup_printf("%s/services/%.16s.lock", rfsm_state_folder(), digest);
    return RFSM_KEEP(pool, rfsm_lock_take(path, true, err), rfsm_lock_free) != NULL;
}

RfsmServices *rfsm_services_of_plan(RfsmPool *pool, const RfsmPlan *plan,
                                    const RfsmSandbox *sandbox, int64_t timeout_ms, RfsmError **err)
{
    RfsmServices *services = RFSM_NEW(pool, RfsmServices, pool);
    bool away = sandbox->target != NULL;
    RFSM_EACH (service, plan->services) {
        RfsmTexts run =
            rfsm_pool_texts(pool, rfsm_role_admit_script(plan, service->run, away, err));
        RfsmTexts ready =
            run ? rfsm_pool_texts(pool, rfsm_role_admit_script(plan, service->ready, away, err))
                : NULL;
        if (!ready)
            return NULL;
        /* The command's own deadline would end it with no word of the service. */
        int64_t patience_ms = MIN(RFSM_OR(service->timeout, DEFAULT_PATIENCE_MS), timeout_ms / 2);
        RFSM_APPEND(pool, services->list,
                    RFSM_NEW(pool, RfsmSandboxService, run, ready, patience_ms));
    }
    return !rfsm_services_are_exposed(sandbox) || take_turn(pool, plan, sandbox, err) ? services
                                                                                      : NULL;
}

static char *describe(const RfsmServices *services)
{
    const RfsmServiceFailure *failure = services->failure;
    g_autofree char *time = rfsm_duration_format(services->list[failure->index]->patience_ms);
    switch (failure->fault) {
    case RFSM_SERVICE_LATE:
        return g_strdup_printf("was not ready after %s", time);
    case RFSM_SERVICE_UNASKED:
        return g_strdup("has a `ready` command that was not found");
    case RFSM_SERVICE_TAKEN:
        return g_strdup("seemed ready before it was started");
    default:
        return g_strdup_printf("exited with status %d %s", failure->status,
                               failure->fault == RFSM_SERVICE_DIED ? "during the tests"
                                                                   : "before it was ready");
    }
}

void rfsm_services_blame(RfsmPool *pool, RfsmCommandNote *note, const RfsmPlan *plan,
                         const RfsmServices *services, RfsmSecretValues *copied)
{
    const RfsmServiceFailure *failure = services->failure;
    g_autofree char *name = rfsm_text_line(plan->services[failure->index]->name, 60);
    g_autofree char *what = describe(services);
    g_autofree char *log = rfsm_secrets_mask_copied(copied, failure->log, -1);
    note->ok = false;
    note->service = rfsm_pool_printf(pool, "the service `%s` %s", name, what);
    note->output = rfsm_pool_printf(pool, "%s%sThe service `%s` %s.%s\n%s", note->output,
                                    *note->output ? "\n" : "", name, what,
                                    *log ? " Its log:" : " It printed nothing.", log);
    note->hint = hints[failure->fault];
    note->unstarted = (RfsmMaybeBool){true, failure->fault != RFSM_SERVICE_DIED};
}
