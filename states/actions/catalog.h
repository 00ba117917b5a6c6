#pragma once
/* Every action that rfsm has. */

#include "states/record/record.h"

extern const RfsmAction *const rfsm_catalog[];

/* The same, with all else that a log may hold. */
extern const RfsmVocabulary rfsm_vocabulary;
