#pragma once
/* A run's progress on standard error: plain lines and, on a terminal, one more that is redrawn. */

#include "tools/ops/drive.h"

typedef struct RfsmLive {
    char *activity;
    char *asked;    /* the digest of the live question that has been shown */
    bool answering; /* the person's reply to it is still to come */
    bool drawn;
    unsigned frame;
    int64_t round, folded; /* as of this many events */
} RfsmLive;

RfsmWatcher rfsm_live_watcher(RfsmLive *live);

/* Wipes the redrawn line. */
void rfsm_live_clear(RfsmLive *live);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsmLive, rfsm_live_clear)

/* Whether `fd` is a terminal that takes escape sequences. */
bool rfsm_live_can_draw(int fd);
