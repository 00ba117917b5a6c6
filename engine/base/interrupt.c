#include "engine/base/interrupt.h"

#include <signal.h>
#include <stdatomic.h>

static atomic_int raised;

void rfsm_interrupt_catch(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        struct sigaction before;
        sigaction(signals[i], NULL, &before);
        if (signals[i] == SIGHUP && before.sa_handler == SIG_IGN)
            continue; /* nohup */
        /* Without SA_RESTART, so that a blocked read or lock returns. */
        sigaction(signals[i], &(struct sigaction){.sa_handler = rfsm_interrupt_raise}, NULL);
    }
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

void rfsm_interrupt_raise(int signal_number)
{
    raised = signal_number;
}

void rfsm_interrupt_clear(void)
{
    raised = 0;
}

int rfsm_interrupt_signal(void)
{
    return raised;
}

bool rfsm_interrupt_check(RfsmError **err)
{
    return !raised || rfsm_fail(err, RFSM_ERROR_INTERRUPTED, NULL, "interrupted");
}

bool rfsm_interrupt_sleep(int64_t ms, RfsmError **err)
{
    const int64_t slice_ms = 50;
    for (; ms > 0 && !raised; ms -= slice_ms)
        g_usleep(1000 * MIN(ms, slice_ms));
    return rfsm_interrupt_check(err);
}
