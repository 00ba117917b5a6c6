#pragma once
/* What an assistant may reach: the project that its server was started in, those under
 * `mcp.repositories` in the user's policy, and rfsm's own clones of allowlisted projects. */

#include "states/plan/policy.h"
#include "tools/view/run.h"

typedef struct RfsmReach {
    RfsmPool *pool; /* owns it, and all that the functions below give */
    const RfsmPolicy *policy;
    RfsmTexts folders, roots; /* side by side; without the clones */
    bool has_own;             /* the first is where the server was started */
    GHashTable *clones;       /* private: whether a folder is one */
} RfsmReach;

/* Reads the policy as it is now. */
const RfsmReach *rfsm_reach_new(RfsmPool *pool, RfsmError **err);

/* The folder that `name` means: its path or its last part, or for NULL the only one or the one the
 * server was started in. */
const char *rfsm_reach_folder(const RfsmReach *reach, const char *name, RfsmError **err);

/* rfsm_runs_open(), if the run is of such a project. */
const RfsmRecord *rfsm_reach_run(const RfsmReach *reach, const char *name, RfsmError **err);

/* Their runs, newest first: at most `limit`, and with `open` none that has ended. They have no
 * `record`. NULL on failure. */
const RfsmRun *const *rfsm_reach_runs(const RfsmReach *reach, bool open, int limit,
                                      RfsmError **err);

/* Refuses a workflow that is given as a path. `name` may be NULL. */
bool rfsm_reach_check_workflow(const char *name, RfsmError **err);

/* Whether the policy lets this MCP client pass on a person's approval. */
bool rfsm_reach_may_relay(const RfsmReach *reach, const char *client);
