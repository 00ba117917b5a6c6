#include "engine/base/aside.h"

static void *perform(void *data)
{
    RfsmAside *aside = data;
    return GINT_TO_POINTER(aside->work(aside->data, &aside->failure));
}

void rfsm_aside_start(RfsmAside *aside, RfsmWork work, void *data)
{
    *aside = (RfsmAside){.work = work, .data = data};
    aside->thread = g_thread_new("aside", perform, aside);
}

bool rfsm_aside_finish(RfsmAside *aside, RfsmError **err)
{
    return !aside->thread || g_thread_join(g_steal_pointer(&aside->thread)) ||
           rfsm_error_pass(err, &aside->failure);
}

void rfsm_aside_clear(RfsmAside *aside)
{
    rfsm_aside_finish(aside, NULL);
}
