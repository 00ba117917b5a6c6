#pragma once
/* How a step's child runs are kept and driven: see states/children/children.h. */

#include "states/children/children.h"

extern const RfsmNursery rfsm_nursery;

/* For a run that has ended: stops its children, and frees what they have left. */
bool rfsm_nursery_close(const RfsmHistory *parent, RfsmError **err);
