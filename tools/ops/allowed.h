#pragma once
/* What an assistant may reach: the project that its server was started in, those under
 * `mcp.repositories` in the user's policy, and rfsm's own clones of allowlisted projects. */

#include "engine/run/journal.h"
#include "states/plan/policy.h"
#include "tools/view/run.h"

typedef struct RfsmAllowed {
    RfsmPool *pool; /* owns it, and all that the functions below give */
    const RfsmPolicy *policy;
    RfsmTexts folders, roots; /* side by side; without the clones */
    bool has_own;             /* the first is where the server was started */
    GHashTable *clones;       /* private: whether a folder is one */
} RfsmAllowed;

/* Reads the policy as it is now. */
const RfsmAllowed *rfsm_allowed_new(RfsmPool *pool, RfsmError **err);

/* The folder that `name` means: its path or its last part, or for NULL the only one or the one the
 * server was started in. */
const char *rfsm_allowed_folder(const RfsmAllowed *allowed, const char *name, RfsmError **err);

/* rfsm_runs_open(), if the run is of such a project. */
const RfsmRecord *rfsm_allowed_run(const RfsmAllowed *allowed, const char *name, RfsmError **err);

/* Their runs, newest first: those that `query` finds. They have no `record`. NULL on failure. */
const RfsmRun *const *rfsm_allowed_runs(const RfsmAllowed *allowed, RfsmQuery query,
                                        RfsmError **err);

/* Refuses a workflow that is given as a path. `name` may be NULL. */
bool rfsm_allowed_check_workflow(const char *name, RfsmError **err);

/* Whether the policy lets this MCP client pass on a person's approval. */
bool rfsm_allowed_may_relay(const RfsmAllowed *allowed, const char *client);
