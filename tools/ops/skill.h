#pragma once
/* The skill that teaches Claude Code and Codex to use rfsm, installed for the user. */

#include "engine/base/table.h"

typedef struct RfsmSkillFile {
    const char *assistant, *path, *status;
} RfsmSkillFile;
extern const RfsmField RFSM_TABLE(RfsmSkillFile)[];

/* Installs or removes it. A file that rfsm did not write, or that has been edited since, is kept.
 */
const RfsmSkillFile *const *rfsm_skill_set(RfsmPool *pool, bool wanted, RfsmError **err);
