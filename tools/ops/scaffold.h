#pragma once
/* The first files of a project: its config, and an order to fill in. Neither overwrites a file
 * unless it is told to. */

#include "engine/base/json.h"

/* Writes .rfsm/config.yaml from what is detected in the working folder. Gives {"path", "detected",
 * "setup", "tests"}, the last two as lists of command lines. */
cJSON *rfsm_scaffold_config(bool force, RfsmError **err);

/* Writes `text` (NULL for the template) to `path` (NULL for a name made from `title`, which may be
 * NULL too). Gives the path; g_free it. */
char *rfsm_scaffold_order(const char *path, const char *title, const char *text, RfsmError **err);
