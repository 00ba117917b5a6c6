#pragma once
/* Publishing a delivered run, as a child run of the `publish` workflow. */

#include "states/record/record.h"

/* Where the user wants it to go. NULL, as a whole or in a field, leaves it to the config. */
typedef struct RfsmDestination {
    const char *remote, *target;
} RfsmDestination;

/* What publishing would send. Changes nothing on the remote, and starts no run. */
const RfsmOutgoingNote *rfsm_publish_preview(RfsmPool *pool, const RfsmRecord *delivered,
                                             const RfsmDestination *destination, RfsmError **err);

/* Gives the id of a child run that has made its preview (g_free it): it waits for a decision, or
 * has been blocked. With a `digest` the decision is recorded, if the preview has that digest;
 * another gives RFSM_ERROR_CONFLICT. Nothing is pushed until the child is resumed. */
char *rfsm_publish_begin(const RfsmRecord *delivered, const RfsmDestination *destination,
                         const char *digest, const char *channel, RfsmError **err);

/* The run that a publication publishes; for any other, that run itself. */
const char *rfsm_publish_origin(const RfsmRecord *record);

/* The latest of a run or of its children; RFSM_ERROR_NOT_FOUND if it has not been published. */
const RfsmPublicationNote *rfsm_publish_latest(RfsmPool *pool, const RfsmRecord *record,
                                               RfsmError **err);
