#pragma once

#include "engine/run/journal.h"
#include "tools/view/stats.h"

/* Of the runs that `query` finds. A child counts with its parent, and a publication not at all. */
const RfsmStats *rfsm_stats_gather(RfsmPool *pool, const RfsmQuery *query, RfsmError **err);
