#pragma once
/* What the forge says about a published run. */

#include "states/record/record.h"

/* Waits up to `wait_ms` for CI to start and to finish. */
const RfsmCiNote *rfsm_ci_read(RfsmPool *pool, const RfsmRecord *record, int64_t wait_ms,
                               RfsmError **err);

/* What rfsm_ci_read(), or else the run itself, last saw for `commit`; NULL if nothing. It asks no
 * forge. */
const RfsmCiNote *rfsm_ci_recall(RfsmPool *pool, const RfsmRecord *record, const char *commit);

/* Appends, for the writer of a revision, the logs of its failed CI if `from_ci`; and, unless `told`
 * is NULL, the comments on its merge request whose ids are not in that list, which gains them. */
bool rfsm_ci_feedback(RfsmPool *pool, const RfsmRecord *record, GString *out, bool from_ci,
                      RfsmTexts *told, RfsmError **err);
