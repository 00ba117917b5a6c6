#pragma once
/* Notes for the card, where the user may count on files that the run will not find. */

#include "states/plan/draft.h"

/* The plan must have its order, commands, scope, project and base. */
void rfsm_omissions_mention(RfsmDraft *draft);
