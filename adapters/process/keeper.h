#pragma once
/* The keeper: a small process between rfsm and each child. It adopts whatever the child leaves
 * behind, and ends it all when the child exits, when it is told to, or when rfsm dies. A fork costs
 * half as much as a whole call of git, so one keeper does job after job. */

#include <stdbool.h>
#include <sys/types.h>

/* Standard input, output and error, then one on which a wrapper such as bubblewrap reports. */
enum { RFSM_KEEPER_STREAMS = 4 };

typedef struct RfsmKeeperJob {
    const char *program; /* a path */
    char *const *argv, *const *env;
    const char *folder; /* or NULL */
    int streams[RFSM_KEEPER_STREAMS];
    int stream_count;
    int grace_ms; /* between SIGTERM and SIGKILL */
} RfsmKeeperJob;

typedef struct RfsmKeeperReport {
    int status;       /* if it exited */
    int signal;       /* that ended it, or 0 */
    int folder_errno; /* why the folder could not be entered, or 0 */
    int start_errno;  /* why the program could not be started, or 0 */
} RfsmKeeperReport;

typedef struct RfsmKeeper {
    pid_t id;
    int line;     /* a socket, which becomes readable once no descendant is left */
    bool retired; /* it takes no further job */
} RfsmKeeper;

/* Gives the job to an idle keeper, or to a new one. NULL, with errno, if there is none. */
RfsmKeeper *rfsm_keeper_start(const RfsmKeeperJob *job);

/* Has it end the child. */
void rfsm_keeper_cancel(RfsmKeeper *keeper);

/* Waits for its report, and lets go of it. */
RfsmKeeperReport rfsm_keeper_finish(RfsmKeeper *keeper);
