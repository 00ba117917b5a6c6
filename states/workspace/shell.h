#pragma once
/* One command in a throw-away copy of a run's files, with what the run's tests have. */

#include "adapters/process/console.h"
#include "states/record/record.h"

typedef struct RfsmShell {
    RfsmTexts argv;
    /* If the user has not typed it, it is held to the allowlists, must have a sandbox, and gets
     * neither the network nor the `copy:` files. */
    bool typed;
    RfsmConsole *console; /* or NULL, and then it has no input */
    int64_t timeout_ms;   /* for set-up too; 0 is none */
    /* Optional. */
    void (*progress)(const char *line, void *user);
    bool (*wanted)(void *user); /* as in RfsmExecutorUse */
    void *user;
} RfsmShell;

/* `folder` is the run's own, and is only read. A command that fails is no error. */
const RfsmCommandNote *rfsm_shell_run(RfsmPool *pool, const RfsmRecord *record, const char *folder,
                                      const char *tree, const RfsmShell *shell, RfsmError **err);
