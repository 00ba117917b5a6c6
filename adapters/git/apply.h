#pragma once
/* Carrying a change into the user's working folder. Their HEAD and what they have staged stay as
 * they are. A file that a sparse checkout leaves out is brought in, if the change touches it. */

#include "adapters/git/diff.h"

typedef struct RfsmApply {
    const char *from, *to;
    RfsmTexts earlier; /* trees that may have been applied before `to`, or NULL */
    bool merge;        /* combine with the user's edits to a file, if no lines clash */
    bool dry_run;
} RfsmApply;

/* Gives the changes that it made. A file that is already as wanted is left alone, so
 * this can be repeated, and finishes what a killed one began. If any other holds the user's own
 * edits, nothing is written, and it fails with RFSM_ERROR_CONFLICT and their names. */
RfsmDiff rfsm_apply(RfsmPool *pool, RfsmStore *store, const RfsmApply *apply, RfsmError **err);
