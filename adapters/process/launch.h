#pragma once
/* Between the spawner and its back ends. A back end turns what is to be run, and the sandbox that
 * it is to be run in, into one command for this machine. */

#include "adapters/process/sandbox.h"

typedef struct RfsmLaunch {
    GStrv argv, env;
    char *folder;
    /* Takes the place of standard input; or NULL. That then stays open for lines: what
     * rfsm_child_send() is given, in base64; "-" for its end; and an empty one every few seconds,
     * so that the other end can tell when rfsm is gone. */
    GString *input;
    int grace_ms; /* what the wrapper needs to clean up after SIGTERM, if more than a moment */
    bool merge;   /* the spawner joins the two output streams; a wrapper may do so instead */
    bool reports; /* the wrapper writes to descriptor 3 */
    /* Optional: tells a failure of the wrapper from one of the program. Not called if rfsm ended
     * the child. `report` is what came on descriptor 3. */
    bool (*judge)(const RfsmExec *exec, const RfsmResult *result, const char *report,
                  RfsmError **err);
} RfsmLaunch;

bool rfsm_launch_init(RfsmLaunch *launch, const RfsmExec *exec, RfsmError **err);
void rfsm_launch_clear(RfsmLaunch *launch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RfsmLaunch, rfsm_launch_clear)

/* The back ends. Each finds the program's own argv, environment and folder in `launch`. */
bool rfsm_bubblewrap_wrap(RfsmLaunch *launch, const RfsmSandbox *sandbox, RfsmError **err);
void rfsm_container_wrap(RfsmLaunch *launch, const RfsmSandbox *sandbox);
bool rfsm_container_judge(const RfsmExec *exec, const RfsmResult *result, const char *report,
                          RfsmError **err);
bool rfsm_ssh_wrap(RfsmLaunch *launch, const RfsmExec *exec, RfsmError **err);

/* Gives the launch the wrapper's arguments and folder. */
void rfsm_launch_replace(RfsmLaunch *launch, GStrvBuilder *argv, const char *folder);

/* The last line that a failed wrapper printed, made clean. g_free it. */
char *rfsm_launch_complaint(const RfsmResult *result);
