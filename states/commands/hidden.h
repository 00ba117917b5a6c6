#pragma once
/* Evidence that a command has failed for want of something that the user has, and that its sandbox
 * hides: its output complains of a file, socket, port or variable that is really there. */

#include "states/sandbox/role.h"

/* What it is and the setting that cures it, or NULL. Only for a command on the base: a candidate
 * could use it to learn what the user has. `folder` is the command's, as seen from inside. */
const char *rfsm_hidden_find(RfsmPool *pool, const RfsmSandboxSpec *spec,
                             const RfsmSandbox *sandbox, const char *folder, const char *output);

/* The same for an agent's program, and only for files outside the project. No agent may read it. */
const char *rfsm_hidden_find_for_agent(RfsmPool *pool, const RfsmSandboxSpec *spec,
                                       const RfsmSandbox *sandbox, const char *output);
