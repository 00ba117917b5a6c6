#pragma once
/* A run's log as text, piece by piece while it grows. */

#include "engine/run/history.h"

typedef struct RfsmLogReader {
    RfsmHistory *history;
    bool remarks;           /* tell what the agents say and do, too */
    int64_t events, offset; /* how far it has come, in the events and in the remarks */
    /* After a read. */
    bool behind;  /* there is more already */
    bool running; /* there will be more, with no help from anyone */
} RfsmLogReader;

/* The next lines, about 32,000 bytes at most; they may be none. They are masked and clean. g_free
 * them. */
char *rfsm_log_read(RfsmLogReader *reader, RfsmError **err);
