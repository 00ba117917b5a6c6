#pragma once
/* The first files of a project: its config, and an order to fill in. Neither overwrites a file
 * unless it is told to. */

#include "engine/base/table.h"

typedef struct RfsmNewConfig {
    const char *path, *detected;
    RfsmTexts setup, tests;
} RfsmNewConfig;
extern const RfsmField RFSM_TABLE(RfsmNewConfig)[];

/* Writes .rfsm/config.yaml from what is detected in the working folder. */
const RfsmNewConfig *rfsm_scaffold_config(RfsmPool *pool, bool force, RfsmError **err);

/* Writes `text` (NULL for the template) to `path` (NULL for a name made from `title`,
 * which may be NULL too). Gives the path, and sets *word to it as it is typed at a shell. */
const char *rfsm_scaffold_order(RfsmPool *pool, const char *path, const char *title,
                                const char *text, const char **word, RfsmError **err);
