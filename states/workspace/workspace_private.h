#pragma once
/* What the writer's checkout and the clean ones have in common. For this folder alone.
 *
 * In a run's folder:
 *   work/writer/     the writer's checkout; `ready` in it lists what set-up made that git
 *                    does not ignore, and `made` every file
 *   work/clean.N/    one for each step that runs at the same time; `state` says what it holds
 *   work/made-TREE   a pack of what set-up made for one tree, and beside it that set-up's home
 *   trash/           all of that, while it is being removed
 *   saved            the tree of the writer's files, once the checkouts are gone */

#include "engine/base/file.h"
#include "states/workspace/workspace.h"

/* The workspace at work/`name` in the run's `folder`, which may not have been made yet. */
RfsmWorkspace *rfsm_workspace_at(const RfsmPlan *plan, const char *folder, const char *name,
                                 RfsmError **err);

/* The path of a file beside its checkout. */
const char *rfsm_workspace_file(const RfsmWorkspace *workspace, const char *name);

bool rfsm_workspace_load_mounts(RfsmWorkspace *workspace, RfsmError **err);

/* An RfsmClaim. */
bool rfsm_workspace_keep_all(const char *path, const struct stat *status, void *user);

/* Runs set-up in the writer's checkout or a clean one. A required command that fails ends it, and
 * *failure is then its note, else NULL. Set-up is never skipped on resume: the caller knows
 * whether the checkout still holds what it made. */
bool rfsm_workspace_setup_commands(RfsmCall *call, const RfsmWorkspace *workspace, RfsmSetup setup,
                                   const RfsmCommandNote **failure, RfsmError **err);

/* What came of set-up. It lasts as long as the workspace. */
typedef struct RfsmSetupResult {
    const RfsmCommandNote *failure; /* or NULL, and then the rest is set */
    RfsmTexts added;                /* the topmost files and folders that it added */
    RfsmTexts files;                /* all of them, and all that is below them */
    const char *spoiled;            /* in words, what it changed and should not have; or NULL */
} RfsmSetupResult;

/* Sees what set-up has done to a checkout that held `tree`. */
bool rfsm_workspace_survey(const RfsmWorkspace *workspace, const char *tree,
                           RfsmSetupResult *outcome, RfsmError **err);

/* Runs set-up in a checkout that holds `tree`. It also fails by changing a tracked file. */
bool rfsm_workspace_run_setup(RfsmCall *call, const RfsmWorkspace *workspace, const char *tree,
                              RfsmSetup setup, RfsmSetupResult *outcome, RfsmError **err);

/* All of it on the base, with credentials. A failure gets a notice. */
bool rfsm_workspace_set_up_base(RfsmCall *call, const RfsmWorkspace *workspace,
                                RfsmSetupResult *outcome, RfsmError **err);

/* All of it with no credentials, in a checkout that has been laid out with a candidate. A failure
 * gets a notice; but if set-up now fails on the base too, the run waits. */
bool rfsm_workspace_set_up_candidate(RfsmCall *call, RfsmWorkspace *workspace,
                                     RfsmSetupResult *outcome, RfsmError **err);

/* Makes a clean checkout hold `tree` for set-up to work in: with nothing else and an empty home or,
 * with `keep`, beside all that set-up has made so far. */
bool rfsm_workspace_lay_out(RfsmCall *call, RfsmWorkspace *workspace, const char *tree, bool keep,
                            RfsmError **err);

/* The error of a step that finds the checkouts freed, and cannot make them again. */
bool rfsm_workspace_fail_setup(RfsmError **err);
