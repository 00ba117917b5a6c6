#pragma once
/* What has happened to a run's work outside its log: in the repository, and on the forge. */

#include "tools/view/run.h"

/* Fills in run->since, if there is any news. It never fails, and waits for a forge for two seconds
 * at most: what cannot be found out is left out, or is as it was last read. */
void rfsm_since_find(RfsmPool *pool, RfsmRun *run);
