#pragma once
/* The keeper: a small process between rfsm and each child. It adopts whatever the child leaves
 * behind, and ends it all when the child exits, when it is told to, or when rfsm dies. */

#include <sys/types.h>

/* Standard input, output and error; one on which a wrapper such as bubblewrap reports, and one on
 * which it waits. */
enum { RFSM_KEEPER_STREAMS = 5 };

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

/* Gives the keeper's id, or -1 with errno. *line is a socket: shutting down its writing side ends
 * the child, and one RfsmKeeperReport arrives on it once no descendant is left. */
pid_t rfsm_keeper_start(const RfsmKeeperJob *job, int *line);
