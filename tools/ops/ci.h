#pragma once
/* What the forge says about a published run, and the revisions made from that. */

#include "adapters/forge/ci.h"
#include "engine/run/history.h"

/* {"run", "commit", "url", "read_at", "status", "jobs": [{"name", "status", "url", "optional",
 * "log"}]}.
 * `status` is `passed`, `failed`, `errored` (cancelled, or the runner broke), `pending` or `none`.
 * Waits up to `wait_ms` for the last two to change. */
cJSON *rfsm_ci_read(const RfsmHistory *history, int64_t wait_ms, RfsmError **err);

/* What rfsm_ci_read(), or else the run itself, last saw for `commit`; NULL if nothing. It asks no
 * forge. */
cJSON *rfsm_ci_recall(const RfsmHistory *history, const char *commit);

/* What the writer of a revision is told: at least one of these. */
typedef struct RfsmFeedback {
    const char *text;
    bool from_ci, from_comments;
} RfsmFeedback;

/* rfsm_drive_revision() with that feedback, under today's policy. If `earlier` was published, the
 * new run's commit goes on top of the published one, and so updates the same merge request. */
cJSON *rfsm_ci_revision(const RfsmHistory *earlier, const RfsmFeedback *feedback, RfsmError **err);
