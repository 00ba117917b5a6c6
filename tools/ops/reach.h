#pragma once
/* What an assistant may reach: the project that its server was started in, those under
 * `mcp.repositories` in the user's policy, and rfsm's own clones of allowlisted projects. */

#include "engine/run/history.h"

typedef struct RfsmReach RfsmReach;

/* Reads the policy as it is now. */
RfsmReach *rfsm_reach_new(RfsmError **err);

/* The list of those folders, without the clones. Borrowed. */
const cJSON *rfsm_reach_folders(const RfsmReach *reach);

/* The folder that `name` means: its path or its last part, or for NULL the only one or the one the
 * server was started in. g_free it. */
char *rfsm_reach_folder(const RfsmReach *reach, const char *name, RfsmError **err);

/* rfsm_runs_load(), if the run is of such a project. */
RfsmHistory *rfsm_reach_run(const RfsmReach *reach, const char *name, RfsmError **err);

/* The list of their runs, newest first: at most `limit`, and with `open` none that has ended. */
cJSON *rfsm_reach_runs(const RfsmReach *reach, bool open, int limit, RfsmError **err);

/* Whether the policy lets this MCP client pass on a person's approval. */
bool rfsm_reach_may_relay(const RfsmReach *reach, const char *client);

void rfsm_reach_free(RfsmReach *reach);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsmReach, rfsm_reach_free)
