#pragma once
/* A checkout made ready for a series of commands, wherever the plan has them run. It needs no live
 * run, and journals nothing. */

#include "states/sandbox/role.h"

typedef struct RfsmExecutor RfsmExecutor;

typedef struct RfsmExecutorUse {
    RfsmSandboxSpec spec;
    bool setup;      /* the commands are set-up: they have the network */
    bool copies;     /* they are tests: they see the `copy:` files */
    const int *stop; /* optional: another thread sets it, atomically, to end the command */
} RfsmExecutorUse;

/* What `use` points to must outlive the executor. */
RfsmExecutor *rfsm_executor_open(const RfsmExecutorUse *use, RfsmError **err);

/* Runs a command of the plan, {name, run, argv, required, timeout, network}, for at most
 * `limit_ms`. Gives {label, run, required, ok, exit, timed_out, ms, output}, `image` and `target`
 * where they apply, and what symptoms.h adds. `output` is masked, and about RFSM_EXECUTOR_OUTPUT
 * bytes at most. */
cJSON *rfsm_executor_run(RfsmExecutor *executor, const cJSON *command, int64_t limit_ms,
                         RfsmError **err);
enum { RFSM_EXECUTOR_OUTPUT = 1 << 20 };

/* Whether set-up has already run in the checkout on a target, which several here may stand for. */
bool rfsm_executor_is_set_up(const RfsmExecutor *executor);

/* The PATH of its commands, or NULL on a target. */
const char *rfsm_executor_path(const RfsmExecutor *executor);
void rfsm_executor_set_path(RfsmExecutor *executor, const char *path);

/* After the last command, keeps what a target must keep or send back. *changed names the tracked
 * files that set-up has changed there, if any; g_free it. */
bool rfsm_executor_finish(RfsmExecutor *executor, char **changed, RfsmError **err);

/* The hint for a command that fails with no known symptom. */
#define RFSM_EXECUTOR_ADVICE                                                                       \
    "if it passes for you, it may need an ignored file (`copy:`), a build or install step "        \
    "(`setup`), a variable (`pass_env`) or a service (`network: true`)"

/* "`make test` failed with status 2", from such a record. g_free it. */
char *rfsm_executor_describe(const cJSON *record);

void rfsm_executor_free(RfsmExecutor *executor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsmExecutor, rfsm_executor_free)
