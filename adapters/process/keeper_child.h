#pragma once
/* The keeper's side of keeper.h. */

#include <stddef.h>
#include <sys/socket.h>

#include "adapters/process/keeper.h"

/* A job on the line. Its streams come with it, and `size` bytes follow: the program, the folder
 * ("" for none), the arguments and the variables, with a NUL after each. */
typedef struct RfsmKeeperHeader {
    size_t size, arguments, variables;
    int grace_ms;
} RfsmKeeperHeader;

typedef union RfsmKeeperStreams {
    struct cmsghdr header;
    char space[CMSG_SPACE(RFSM_KEEPER_STREAMS * sizeof(int))];
} RfsmKeeperStreams;

/* In a fresh fork, with every signal blocked: does the jobs that arrive on `line`, and answers each
 * with an RfsmKeeperReport, until the line is shut. */
_Noreturn void rfsm_keeper_child_main(int line);
