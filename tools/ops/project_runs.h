#pragma once
/* Which runs are a repository's. It lists them itself, in a file in its git folder, so the list
 * moves with it, is copied with it, and serves all its worktrees. A folder with no git has only
 * its path to go by. */

#include "adapters/git/project.h"
#include "engine/run/history.h"
#include "engine/run/journal.h"

/* Enters a run, before it is journaled. */
bool rfsm_project_runs_add(const RfsmProject *project, const char *run, RfsmError **err);

bool rfsm_project_runs_has(const RfsmProject *project, const char *run);

/* Narrows `query` to the project's runs. It borrows from the project, and from the result, which
 * may be NULL; g_free that. */
char *rfsm_project_runs_narrow(const RfsmProject *project, RfsmQuery *query);

/* The project around the working folder, or NULL. It is looked up once. */
const RfsmProject *rfsm_project_runs_here(void);

/* A sealed plan names the path that the repository had then. Makes the history's plan name where it
 * is now: the working folder, if that is the repository renamed or a copy of it. */
bool rfsm_project_runs_locate(RfsmHistory *history, RfsmError **err);

/* Makes it name the working folder even if that is another worktree, or a clone. Outside any
 * repository, the plan stays as it is. */
bool rfsm_project_runs_bring(RfsmHistory *history, RfsmError **err);

/* After a snapshot, even one that failed, of a run that is only being looked at from here: gives
 * the new objects to the store in which it will go on. */
bool rfsm_project_runs_share(const RfsmHistory *history, RfsmError **err);

/* For whoever holds the run's lock: if its checkouts were made for another path, saves the writer's
 * files and frees them. The run is at its plan's path from then on. */
bool rfsm_project_runs_settle(const RfsmHistory *history, RfsmError **err);
