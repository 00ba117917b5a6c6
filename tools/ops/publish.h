#pragma once
/* Publishing a delivered run, as a child run of the `publish` workflow. */

#include "tools/ops/drive.h"

/* Where the user wants it to go. NULL, as a whole or in a field, leaves it to the config. */
typedef struct RfsmDestination {
    const char *remote, *target;
} RfsmDestination;

/* What publishing would send. Changes nothing on the remote, and starts no run. Gives `digest` and
 * what it covers (`project`, `base`, `commit`, `tree`, `branch`, `push_url`, `target`, `gates`,
 * `request: {title, description, draft}`), with `run`, `remote`, `commits: [{commit, subject}]`,
 * `secrets`, `incomplete`, `clean` (both are empty) and `items`: all that as lines for a person. */
cJSON *rfsm_publish_preview(const RfsmHistory *delivered, const RfsmDestination *destination,
                            RfsmError **err);

/* Gives the id of a child run that has made its preview (g_free it): it waits for a decision, or
 * has been blocked. With a `digest` the decision is recorded, if the preview has that digest;
 * another gives RFSM_ERROR_CONFLICT. Nothing is pushed until the child is resumed. */
char *rfsm_publish_begin(const RfsmHistory *delivered, const RfsmDestination *destination,
                         const char *digest, const char *channel, RfsmError **err);

/* The latest `publication` note of a run or of its children: `commit`, `branch`, `remote`, `url`
 * (of the merge request, or null). RFSM_ERROR_NOT_FOUND if it has not been published. */
cJSON *rfsm_publish_latest(const RfsmHistory *history, RfsmError **err);
