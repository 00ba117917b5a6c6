#pragma once
/* Proving, with no model call, that an agent will keep to its role and its policy. */

#include "engine/run/call.h"
#include "states/record/plan.h"

typedef struct RfsmProbe {
    bool read_only; /* true of a writer, of whom it is not asked */
    bool policy_met;
    bool unreachable; /* the probe has failed, for the program could not ask its vendor */
} RfsmProbe;

/* Leaves a note of kind `probe`, and a notice that says why if either is false. A pass holds for
 * this process, so a resumed run proves its agents again. */
bool rfsm_probe_agent(RfsmCall *call, const RfsmAgent *agent, bool writes, RfsmProbe *probe,
                      RfsmError **err);
