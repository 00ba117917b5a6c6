#pragma once
/* Gathering what the report and the live page show of a run. */

#include "tools/view/page.h"

/* All but its `change` and `rounds`. A publication whose delivery is not stored stands alone. */
RfsmPage *rfsm_pages_live(RfsmPool *pool, const RfsmRun *run);

/* The whole report; g_free it. `project` is as in tools/ops/review.h. */
char *rfsm_pages_report(const RfsmRun *run, const RfsmProject *project);
