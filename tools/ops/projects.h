#pragma once
/* rfsm's own clones of projects on the forges of the user's policy. */

#include "adapters/forge/settings.h"

/* The folder of rfsm's own clone of an allowlisted project, brought up to date. `name` is
 * `group/project`, or `FORGE:group/project` if several forges allow it. g_free it. */
char *rfsm_projects_checkout(const char *name, RfsmError **err);

/* Whether `folder` lies in such a clone, and its project is still on an allowlist of `forges`. */
bool rfsm_projects_is_open(RfsmForges forges, const char *folder);
