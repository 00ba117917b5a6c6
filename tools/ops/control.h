#pragma once
/* Steering for front ends that cannot wait. Whatever work follows is detached, and each function
 * that changes a run gives its status. `run` is a full id. */

#include "tools/view/run.h"

/* Checks and seals `plan`. The new run waits for its approval. */
const RfsmRun *rfsm_control_start(RfsmPool *pool, const RfsmPlan *plan, RfsmError **err);

/* All that a person must see to answer a waiting run, as text. g_free it. */
char *rfsm_control_question(const RfsmHistory *history);

const RfsmRun *rfsm_control_decide(RfsmPool *pool, const char *run, const char *digest,
                                   bool granted, const char *words, const char *channel,
                                   RfsmError **err);
const RfsmRun *rfsm_control_steer(RfsmPool *pool, const char *run, const char *text,
                                  const char *question, const char *channel, RfsmError **err);
const RfsmRun *rfsm_control_stop(RfsmPool *pool, const char *run, const char *channel,
                                 RfsmError **err);
const RfsmRun *rfsm_control_resume(RfsmPool *pool, const char *run, RfsmError **err);
