#pragma once
/* Replays as text. `workflow` names the one that stood in for the logs' own, or is NULL. */

#include "engine/run/history.h"

/* What was approved, the story up to the first event that disagrees, and the conclusion. `result`
 * is what rfsm_audit_describe() gives. g_free it. */
char *rfsm_view_replay(const RfsmHistory *history, const cJSON *result, const char *workflow);

/* The conclusion alone. g_free it. */
char *rfsm_view_replay_conclusion(const cJSON *result, const char *workflow);

/* The runs that disagree among what rfsm_audit_replay_all() gives, and a count. g_free it. */
char *rfsm_view_replays(const cJSON *results, const char *workflow);
