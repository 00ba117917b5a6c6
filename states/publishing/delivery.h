#pragma once
/* A delivery, as publishing needs it. */

#include "states/record/record.h"

/* The one that the plan of a publication carries, else the run's own last. Fails if that no longer
 * stands, or made no commit. */
RfsmDelivery *rfsm_delivery_of(RfsmPool *pool, const RfsmRecord *record, RfsmError **err);

/* Addresses it like an earlier `publication` note, so that it updates the same merge request. NULL
 * changes nothing. */
void rfsm_delivery_follow(RfsmDelivery *delivery, const RfsmPublicationNote *publication);

/* What the run has found of `tree`, as Markdown for a forge, masked. g_free it. */
char *rfsm_delivery_describe(const RfsmRecord *record, const char *tree, bool all_findings);
