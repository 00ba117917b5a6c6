#pragma once
/* Set-up for a candidate, which gets no credentials. For workspace_clean.c alone. */

#include "states/workspace/workspace_private.h"

/* Runs it in a checkout that has been laid out with the candidate. A failure gets a notice; but if
 * set-up now fails on the base too, the run waits. */
bool rfsm_provision(RfsmCall *call, RfsmWorkspace *workspace, RfsmSetupResult *outcome,
                    RfsmError **err);
