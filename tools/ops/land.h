#pragma once
/* Putting a delivered commit on the branch that it is meant for. A branch only ever moves forward,
 * to a commit that a run has judged. */

#include "adapters/git/tips.h"
#include "states/record/record.h"

/* One step on the way. With neither `commit` nor `recheck`, the branch has the change. */
typedef struct RfsmLanding {
    const RfsmRecord *record; /* the run that was named, one below it, or a recheck of either */
    const RfsmTip *tip;
    const char *commit;      /* the branch can move there */
    const RfsmPlan *recheck; /* this must be delivered first */
    const char *begun;       /* an unfinished run of that plan, or NULL */
    const char *text;        /* the step, for a person */
} RfsmLanding;

/* The next step towards landing `record`, and first the runs that it builds on. `onto` names the
 * branch, or is NULL. It changes nothing. A conflict gives RFSM_ERROR_CONFLICT. */
const RfsmLanding *rfsm_land_next(RfsmPool *pool, const RfsmRecord *record, const char *onto,
                                  RfsmError **err);

/* Takes a step that has a `commit`. */
bool rfsm_land(const RfsmLanding *landing, RfsmError **err);

/* What has come of it. The table in land.c says what each member means. */
typedef struct RfsmLanded {
    const char *branch, *commit;
    RfsmTexts runs;
    const char *next;
} RfsmLanded;
extern const RfsmField RFSM_TABLE(RfsmLanded)[];
