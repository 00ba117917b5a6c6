#pragma once
/* The harness is all that decides what is tested and how. A candidate's code is tried in the
 * base's.
 */

#include "states/record/plan.h"

/* How much of the candidate stays. Each keeps what the one before it does. */
typedef enum RfsmLatitude {
    RFSM_KEEP_CODE,     /* and, of build files, new versions, dependencies and sources */
    RFSM_KEEP_DOUBTFUL, /* what may be code, and the new test files that other changes name */
    RFSM_KEEP_BUILD,    /* build files, but for what they say of tests */
} RfsmLatitude;

typedef struct RfsmHarnessing {
    const char *tree;
    RfsmTexts allowed;     /* globs of the files that stay as they are */
    GHashTable *reporting; /* the paths in which the base's runners found tests */
    RfsmLatitude latitude;
} RfsmHarnessing;

typedef struct RfsmHarnessed {
    const char *tree;   /* the candidate's own, if it leaves the harness alone */
    RfsmTexts restored; /* the paths at which it differs from that */
    bool doubtful;      /* one of them may be code */
    bool moved;         /* a source file with tests in it has a new path */
    RfsmTexts allowed;  /* for each file of the harness that was let stay: its path and old text */
} RfsmHarnessed;

const RfsmHarnessed *rfsm_harness_restore(RfsmPool *pool, const RfsmPlan *plan,
                                          const RfsmHarnessing *how, RfsmError **err);
