#pragma once
/* Carrying a checkout to an SSH target and back, as git objects. Each way goes through a
 * repository in the run's folder that serves nothing else, and holds plain files only: submodules
 * and large files cross as the files that they are here. */

#include "adapters/sandbox/ssh.h"

/* Makes the checkout on the target hold the files of the folder `checkout`, and keeps the run's
 * other steps away from it for as long as `target` lives. `due_back` records that work is about
 * to be done there which must come back. */
bool rfsm_transfer_send(RfsmTarget *target, const char *checkout, bool due_back, RfsmError **err);

/* Makes the checkout that was sent hold the writer's files from the target. */
bool rfsm_transfer_fetch(const RfsmTarget *target, RfsmError **err);

/* Whether the writer of the run in `folder` has work on a target that has not come back. */
bool rfsm_transfer_is_away(const char *folder);

/* Adds to `paths` the writer's new files that stayed there at the last fetch, as git ignores them.
 */
void rfsm_transfer_left_out(const char *folder, GPtrArray *paths);

/* Keeps what set-up has made there. If it has changed tracked files, it keeps nothing and gives
 * their names in *changed; g_free that. */
bool rfsm_transfer_settle(const RfsmTarget *target, char **changed, RfsmError **err);

/* Removes what the run of this folder has on a target, but for a writer's files that never came
 * back. If the target is out of reach, a later call tries again. */
bool rfsm_transfer_release(const char *folder, RfsmError **err);
