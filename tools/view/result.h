#pragma once
/* result.md: what a run did, and the evidence for it. */

#include "engine/run/history.h"

/* `run` is what rfsm_runs_describe() gives. g_free it. */
char *rfsm_result_markdown(const RfsmHistory *history, const cJSON *run);
