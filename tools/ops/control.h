#pragma once
/* Steering for front ends that cannot wait. Whatever work follows is detached, and each function
 * that changes a run gives it as rfsm_runs_describe() does. `run` is a full id. */

#include "engine/run/history.h"

/* Checks and seals `plan`. The new run waits for its approval. */
cJSON *rfsm_control_start(const cJSON *plan, RfsmError **err);

/* All that a person must see to answer a waiting run, as text. g_free it. */
char *rfsm_control_question(const RfsmHistory *history);

cJSON *rfsm_control_decide(const char *run, const char *digest, bool granted, const char *channel,
                           RfsmError **err);
cJSON *rfsm_control_steer(const char *run, const char *text, const char *channel, RfsmError **err);
cJSON *rfsm_control_stop(const char *run, const char *channel, RfsmError **err);
cJSON *rfsm_control_resume(const char *run, RfsmError **err);
