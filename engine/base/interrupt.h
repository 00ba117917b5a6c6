#pragma once
/* One process-wide flag that tells every wait to give up. */

#include <stdint.h>

#include "engine/base/error.h"

/* Makes SIGINT, SIGTERM and SIGHUP raise the flag, and ignores SIGPIPE. */
void rfsm_interrupt_catch(void);

void rfsm_interrupt_raise(int signal_number);
void rfsm_interrupt_clear(void);

/* The signal that raised the flag, or 0. */
int rfsm_interrupt_signal(void);

/* Both fail with RFSM_ERROR_INTERRUPTED once the flag is up. */
bool rfsm_interrupt_check(RfsmError **err);
bool rfsm_interrupt_sleep(int64_t ms, RfsmError **err);
