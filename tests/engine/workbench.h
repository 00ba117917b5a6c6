#pragma once
/* Workflows from strings, over actions that only declare their facts. */

#include "engine/workflow/machine.h"

/* Shaped like the real actions, plus `emit`, which has no floor and reports its `outputs`. */
extern const RfsmAction *const workbench_catalog[];

/* `files` is paths and texts in turn, then NULL; the first path is loaded. Names are looked up in
 * the folders repo and user. `floor` is YAML, or NULL. */
RfsmWorkflow *workbench_load_files(const char *const *files, const char *floor, RfsmError **err);

/* The one file w.yaml. */
RfsmWorkflow *workbench_load(const char *text, RfsmError **err);
