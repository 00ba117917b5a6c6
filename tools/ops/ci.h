#pragma once
/* What the forge says about a published run, and the revisions made from that. */

#include "states/record/record.h"

/* Waits up to `wait_ms` for CI to start and to finish. */
const RfsmCiNote *rfsm_ci_read(RfsmPool *pool, const RfsmRecord *record, int64_t wait_ms,
                               RfsmError **err);

/* What rfsm_ci_read(), or else the run itself, last saw for `commit`; NULL if nothing. It asks no
 * forge. */
const RfsmCiNote *rfsm_ci_recall(RfsmPool *pool, const RfsmRecord *record, const char *commit);

/* What the writer of a revision is told: at least one of these. */
typedef struct RfsmFeedback {
    const char *text;
    bool from_ci, from_comments;
} RfsmFeedback;

/* The plan of a new run that starts from the last candidate of `earlier`, with its steering and
 * that feedback, under today's policy. If `earlier` was published, the new run's commit goes on top
 * of the published one, and so updates the same merge request. */
RfsmPlan *rfsm_ci_revision(RfsmPool *pool, const RfsmRecord *earlier, const RfsmFeedback *feedback,
                           RfsmError **err);
