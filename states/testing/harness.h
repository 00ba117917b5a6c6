#pragma once
/* The harness is all that decides what is tested and how. A candidate's code is tried in the
 * base's.
 */

#include "states/record/plan.h"

typedef struct RfsmHarnessed {
    const char *tree;   /* the candidate's own, if it leaves the harness alone */
    RfsmTexts restored; /* the paths at which it differs from that */
    bool allowed;       /* the order's `changes_tests` has kept others as they are */
} RfsmHarnessed;

/* `tree`, in the base's harness. Of build files it keeps only new versions, dependencies and
 * sources. With `loose` it keeps all of them but what they say of tests, and its new test files. */
const RfsmHarnessed *rfsm_harness_restore(RfsmPool *pool, const RfsmPlan *plan, const char *tree,
                                          bool loose, RfsmError **err);
