#pragma once
/* The sandbox that a plan gives each role.
 *
 * Of the host it shows the system and the toolchains, read-only, and what the policy binds. The
 * checkout lies at the repository's own path. The home folder is private. Into it are bound the
 * user's toolchains, and the checkout's own caches. */

#include "adapters/sandbox/sandbox.h"
#include "states/record/plan.h"

typedef enum RfsmRole {
    RFSM_ROLE_REVIEWER, /* cannot write in the checkout */
    RFSM_ROLE_WRITER,   /* also for set-up and commands in the writer's checkout */
    RFSM_ROLE_SETUP,    /* in a clean checkout */
    RFSM_ROLE_TESTS,
} RfsmRole;

typedef struct RfsmSandboxSpec {
    const RfsmPlan *plan; /* outside a run, it may have no more than its `sandbox` */
    RfsmRole role;
    const char *checkout; /* any host folder, or NULL for none */
    char *const *mounts;  /* a workspace's: pairs of a host folder and its place; or NULL */
    const char *folder;   /* the run's own, which keeps the homes; NULL for a throw-away home */
    const char *home;     /* a host folder, or NULL for the one that the role has in the run */
    const char *caches;   /* a host folder, or NULL to leave them in the home */
    const char *pack;     /* names on a target what set-up made for one tree, or NULL */
    bool on_base;         /* the checkout holds the base */
    bool fresh;           /* a target forgets what set-up has made for the pack */
    bool command;         /* for a command, not an agent: no secret of `pass_env` */
    const char
        *side; /* on a target, keeps its files from the caches and from other tests' objects */
    bool credentials; /* set-up on the base: registry credentials are bound in */
    bool scratch;     /* nothing that is written to the checkout is wanted back */
} RfsmSandboxSpec;

/* Callers add their own mounts and variables, and any network (reach.h). Programs start in the
 * project's folder unless RfsmExec says otherwise. With `sandbox: off` the result isolates nothing
 * and has the real home, and its `root` is the checkout. If the role works on a target, the
 * checkout has been sent there.
 */
RfsmSandbox *rfsm_role_sandbox(RfsmPool *pool, const RfsmSandboxSpec *spec, RfsmError **err);

/* After the writer has worked: brings its files from the target, if it was on one. */
bool rfsm_role_collect(const RfsmSandbox *sandbox, RfsmError **err);

/* Whether the plan has this role work on an SSH target. */
bool rfsm_role_is_on_target(const RfsmPlan *plan, RfsmRole role);

/* Whether the plan's commands run in some sandbox. If not, they have the user's files and the
 * network. */
bool rfsm_role_is_confined(const RfsmPlan *plan);

/* Makes read-only, in a copy of a plan, the folders that its tests may write to and that outlast
 * them. */
void rfsm_role_seal_shared(RfsmPool *pool, RfsmPlan *plan);

/* The settings of the container for commands, here or on the plan's target; or NULL. */
const RfsmContainer *rfsm_role_container(const RfsmPlan *plan, bool on_target);

/* The arguments of one of a plan's commands, or RFSM_ERROR_REFUSED if an allowlist of the user's
 * lacks its program. */
GStrv rfsm_role_admit(const RfsmPlan *plan, const RfsmPlanCommand *command, bool on_target,
                      RfsmError **err);

/* The same for a service's `run` or `ready`. */
GStrv rfsm_role_admit_script(const RfsmPlan *plan, const char *script, bool on_target,
                             RfsmError **err);

/* Fails, with the remedy, unless the plan's sandbox works and its `executables` are there. Without
 * `afresh`, a sandbox that has lately worked is not tried again. */
bool rfsm_preflight_check(const RfsmPlan *plan, bool afresh, RfsmError **err);

/* The home that a role has in the run's `folder`. g_free it. */
char *rfsm_home_path(const char *folder, RfsmRole role);

/* Removes the homes in a run's folder, and what the run has on a target. */
bool rfsm_role_release(const char *folder, RfsmError **err);

/* The folder of what is kept about a project between runs. g_free it. */
char *rfsm_cache_folder(const RfsmPlan *plan);

/* The folder that holds those of all projects; g_free it. */
char *rfsm_cache_root(void);
