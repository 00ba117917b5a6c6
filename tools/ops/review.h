#pragma once
/* Reading a run's change for a person. A file is shown whole or named, and is never cut. */

#include "tools/view/change.h"

typedef struct RfsmReview {
    const RfsmRecord *record;
    const RfsmProject *project; /* where its trees are sought; NULL is where the plan says */
    const char *from, *to;      /* its base, start or candidates; NULL is the base, and the last */
    size_t bytes, file_bytes;   /* of lines, in all and for a file that is not protected */
    const char *file;           /* only the one with this id, at almost any size */
    bool whole;                 /* with no lines folded away */
    bool round;                 /* it is one round of several, even if it equals the whole */
} RfsmReview;

/* NULL if the run has no such candidate. Trees that are not at hand are no failure. */
const RfsmShownChange *rfsm_review_change(RfsmPool *pool, const RfsmReview *review);
