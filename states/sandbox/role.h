#pragma once
/* The sandbox that a plan gives each role.
 *
 * The host is read-only, rfsm's state and config are hidden, and the checkout lies at the
 * repository's own path. The home folder is private to the run and role. Into it are bound the
 * user's toolchains, and caches that are kept for the project and role. Set-up and tests share
 * theirs only on the base: on any other tree they get a copy. */

#include "adapters/sandbox/sandbox.h"
#include "states/record/plan.h"

typedef enum RfsmRole {
    RFSM_ROLE_REVIEWER, /* cannot write in the checkout */
    RFSM_ROLE_WRITER,   /* also for set-up and commands in the writer's checkout */
    RFSM_ROLE_SETUP,    /* in the second checkout */
    RFSM_ROLE_TESTS,    /* no network; a throw-away copy of the home that set-up left */
} RfsmRole;

typedef struct RfsmSandboxSpec {
    const RfsmPlan *plan; /* outside a run, it may have no more than its `sandbox` */
    RfsmRole role;
    const char *checkout; /* any host folder, or NULL for none */
    char *const *mounts;  /* a workspace's: pairs of a host folder and its place; or NULL */
    const char *folder;   /* the run's own, which keeps the homes; NULL for a throw-away home */
    const char *pack; /* a path by which set-up and tests find one home, or NULL for the run's */
    bool on_base;     /* the checkout holds the base */
    bool fresh;       /* a target forgets what set-up has made for the pack */
    bool command;     /* for a command, not an agent: no network, and no secret of `pass_env` */
    const char *
        side; /* keeps its files apart from the caches, and on a target from other tests' objects */
    bool credentials; /* set-up on the base: registry credentials are bound in */
    bool scratch;     /* nothing that is written to the checkout is wanted back */
} RfsmSandboxSpec;

/* Callers add their own mounts and variables. Programs start in the project's folder unless
 * RfsmExec says otherwise. With `sandbox: off` the result isolates nothing and has the real home,
 * and its `root` is the checkout. If the role works on a target, the checkout has been sent there.
 */
RfsmSandbox *rfsm_role_sandbox(RfsmPool *pool, const RfsmSandboxSpec *spec, RfsmError **err);

/* After the writer has worked: brings its files from the target, if it was on one. */
bool rfsm_role_collect(const RfsmSandbox *sandbox, RfsmError **err);

/* Whether the plan has this role work on an SSH target. */
bool rfsm_role_is_on_target(const RfsmPlan *plan, RfsmRole role);

/* The settings of the container for commands, here or on the plan's target; or NULL. */
const RfsmContainer *rfsm_role_container(const RfsmPlan *plan, bool on_target);

/* Gives a sandbox the network, with the user's proxies, or takes it away. */
void rfsm_role_connect(RfsmSandbox *sandbox, bool network);

/* The arguments of one of a plan's commands, or RFSM_ERROR_REFUSED if an allowlist of the user's
 * lacks its program. */
GStrv rfsm_role_admit(const RfsmPlan *plan, const RfsmPlanCommand *command, bool on_target,
                      RfsmError **err);

/* The same for a service's `run` or `ready`. */
GStrv rfsm_role_admit_script(const RfsmPlan *plan, const char *script, bool on_target,
                             RfsmError **err);

/* Fails, with the remedy, unless the plan's sandbox works and its `executables` are there. */
bool rfsm_preflight_check(const RfsmPlan *plan, RfsmError **err);

/* Removes from a checkout, and from the home of its pack, each file that holds a credential. */
bool rfsm_home_scrub(const RfsmPlan *plan, const char *pack, const char *checkout, RfsmError **err);

/* Removes the home that goes with a pack. */
bool rfsm_home_forget(const char *pack, RfsmError **err);

/* Removes the homes in a run's folder, and what the run has on a target. */
bool rfsm_role_release(const char *folder, RfsmError **err);

/* The folder of a project's caches, and of what else is remembered about it. g_free it. */
char *rfsm_cache_folder(const RfsmPlan *plan);

/* The folder that holds those of all projects; g_free it. */
char *rfsm_cache_root(void);
