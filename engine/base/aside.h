#pragma once
/* Work done on a second thread while the first goes on. */

#include "engine/base/error.h"

typedef bool (*RfsmWork)(void *data, RfsmError **err);

/* Zeroed, it has no work. It must not move while it has some. */
typedef struct RfsmAside {
    GThread *thread;
    RfsmWork work;
    void *data;
    RfsmError *failure;
} RfsmAside;

void rfsm_aside_start(RfsmAside *aside, RfsmWork work, void *data);

/* Waits for the work, if there is any, and gives its result. */
bool rfsm_aside_finish(RfsmAside *aside, RfsmError **err);

/* The same, where the result no longer matters. */
void rfsm_aside_clear(RfsmAside *aside);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsmAside, rfsm_aside_clear)
