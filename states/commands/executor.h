#pragma once
/* A checkout made ready for a series of commands, wherever the plan has them run. It needs no live
 * run, and journals nothing. */

#include "states/sandbox/role.h"

typedef struct RfsmExecutorUse {
    RfsmSandboxSpec spec;
    bool setup;      /* the commands are set-up: they reach the registries */
    bool tests;      /* they are tests: they have `copy:` files and services, and each is noted */
    const int *stop; /* optional: another thread sets it, atomically, to end the command */
    bool (*wanted)(void *user); /* optional: is asked several times a second, to the same end */
    void *user;
    bool plain;           /* with `tests`: no runner is asked for a report */
    bool typed;           /* the user has typed the commands, so no allowlist applies */
    RfsmConsole *console; /* optional: their streams */
    const char *input;    /* optional: a folder for rfsm_sandbox_hand() */
    GString *printed;     /* optional: gets their standard output alone, unmasked */
} RfsmExecutorUse;

typedef struct RfsmExecutor {
    RfsmExecutorUse use;
    RfsmSecretValues *copied;
    RfsmSandbox *sandbox;
} RfsmExecutor;

/* Its sandbox, which may hold locks, is closed with the pool. */
RfsmExecutor *rfsm_executor_open(RfsmPool *pool, const RfsmExecutorUse *use, RfsmError **err);

/* Runs a command for at most `limit_ms`. Its note lacks what only a series knows, such as `log`.
 * `output` is masked, and about RFSM_EXECUTOR_OUTPUT bytes at most. */
RfsmCommandNote *rfsm_executor_run(RfsmPool *pool, RfsmExecutor *executor,
                                   const RfsmPlanCommand *command, int64_t limit_ms,
                                   RfsmError **err);
enum { RFSM_EXECUTOR_OUTPUT = 1 << 20 };

/* After the last command, keeps what a target must keep or send back. *changed names the tracked
 * files that set-up has changed there, if any; g_free it. */
bool rfsm_executor_finish(RfsmExecutor *executor, char **changed, RfsmError **err);

/* The hint for a command that fails with no known symptom. */
#define RFSM_EXECUTOR_ADVICE                                                                       \
    "if it passes for you, it may need an ignored file (`copy:`), a build or install step "        \
    "(`setup`), a variable (`pass_env`) or a service (`services`)"

/* "`make test` failed with status 2". g_free it. */
char *rfsm_executor_describe(const RfsmCommandNote *note);

/* Copies the user's untracked files that the plan's `copy` matches, such as .env, into `checkout`,
 * and adds to `values`. It replaces no file there and follows no link. */
bool rfsm_copies_place(const RfsmPlan *plan, const char *checkout, RfsmSecretValues *values,
                       RfsmError **err);
