#pragma once
/* What the writer's checkout and the clean ones have in common. For this folder alone.
 *
 * In a run's folder:
 *   work/writer/    the writer's checkout; `ready` in it lists what set-up made that git does not
 *                   ignore, `built` the files of the base's build, and `made` every file of both
 *   work/clean.N/   one for each step that runs at the same time; `state` says what it holds
 *   work/plain.N/   the same for steps that get no build, so that they undo none
 *   work/env-TREE/  what set-up made for one tree: see environment.h
 *   work/ancestry-* the history that git finds in them, of the project and of each submodule
 *   trash/          all of that, while it is being removed
 *   saved           the tree of the writer's files, once the checkouts are gone */

#include "engine/base/file.h"
#include "states/workspace/workspace.h"

/* The workspace at work/`name` in the run's `folder`, which may not have been made yet. */
RfsmWorkspace *rfsm_workspace_at(const RfsmPlan *plan, const char *folder, const char *name,
                                 RfsmError **err);

/* The first checkout called `kind`.N that no other step holds. */
RfsmWorkspace *rfsm_workspace_take(RfsmCall *call, const char *kind, RfsmUse use, RfsmError **err);

/* The path of a file beside its checkout. */
const char *rfsm_workspace_file(const RfsmWorkspace *workspace, const char *name);

bool rfsm_workspace_load_mounts(RfsmWorkspace *workspace, RfsmError **err);

/* What a workspace is to hold beside a tree. Each is a path, or NULL. */
typedef struct RfsmLayers {
    const char *stage, *build; /* of an environment; a build has all the files of its stage */
    const char *caches;
    bool renew; /* set-up is about to run: tools trust their caches by a file's time */
} RfsmLayers;

/* Makes the checkout, its home and its caches hold exactly `tree` and `layers`. If this run has not
 * used it yet, it starts from one that an earlier run has left. */
bool rfsm_workspace_put_back(RfsmCall *call, RfsmWorkspace *workspace, const char *tree,
                             const RfsmLayers *layers, RfsmUse use, RfsmError **err);

/* Runs set-up in the writer's checkout or a clean one. A required command that fails ends it, and
 * *failure is then its note, else NULL. Set-up is never skipped on resume: the caller knows
 * whether the checkout still holds what it made. */
bool rfsm_workspace_setup_commands(RfsmCall *call, const RfsmWorkspace *workspace, RfsmSetup setup,
                                   const RfsmCommandNote **failure, RfsmError **err);

/* What came of commands. It lasts as long as the workspace. */
typedef struct RfsmSetupResult {
    const RfsmCommandNote *failure; /* or NULL, and then the rest is set */
    RfsmTexts added;                /* the topmost files and folders that they added */
    RfsmTexts files;                /* in the writer's checkout: all of them, and all below them */
    RfsmTexts touched;              /* tracked files whose times or links have changed */
    const char *spoiled;            /* in words, what they changed and should not have; or NULL */
} RfsmSetupResult;

/* Sees what commands have done to a checkout that held `tree`. */
bool rfsm_workspace_survey(const RfsmWorkspace *workspace, const char *tree,
                           RfsmSetupResult *outcome, RfsmError **err);

/* After rfsm_workspace_setup_commands() in a checkout that held `tree`: surveys it, unless they
 * have failed. The last of them also fails if a tracked file has changed. A failure on the base
 * gets a notice. */
bool rfsm_workspace_end_setup(RfsmCall *call, const RfsmWorkspace *workspace, const char *tree,
                              RfsmSetup setup, RfsmSetupResult *outcome, RfsmError **err);

/* Both in one. */
bool rfsm_workspace_run_setup(RfsmCall *call, const RfsmWorkspace *workspace, const char *tree,
                              RfsmSetup setup, RfsmSetupResult *outcome, RfsmError **err);

/* A notice that ends with the first few `paths`, unless there are none. */
bool rfsm_workspace_tell_paths(RfsmCall *call, const char *text, RfsmTexts paths, RfsmError **err);

/* The error of a step that finds the checkouts freed, and cannot make them again. */
bool rfsm_workspace_fail_setup(RfsmError **err);
