#pragma once
/* result.md: what a run did, and the evidence for it. */

#include "tools/view/run.h"

char *rfsm_result_markdown(const RfsmRun *run); /* g_free it */
