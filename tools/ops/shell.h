#pragma once
/* A command, or a person's shell, in a throw-away copy of a run's newest files. */

#include "states/workspace/shell.h"

/* The table in shell.c says what each member means. */
typedef struct RfsmShellResult {
    const char *tree;
    int64_t exit;
    bool timed_out;
    const char *output, *hint, *notice;
} RfsmShellResult;
extern const RfsmField RFSM_TABLE(RfsmShellResult)[];

/* Gives about `max_bytes` of its output. */
const RfsmShellResult *rfsm_shell_capture(RfsmPool *pool, const RfsmRecord *record,
                                          const RfsmShell *shell, size_t max_bytes,
                                          RfsmError **err);

/* Gives it this process's streams instead; `output` is then only what a service that failed has to
 * say. With no `argv`, it is a shell. */
const RfsmShellResult *rfsm_shell_attach(RfsmPool *pool, const RfsmRecord *record, RfsmShell shell,
                                         RfsmError **err);
