#pragma once
/* Runs that belong together: an order's first run, those that revise or recheck it, and those that
 * build on its delivery. */

#include "states/plan/plan.h"
#include "states/record/record.h"

typedef const RfsmRecord *const *RfsmRecords;

/* For a publication, the run that it publishes; any other run itself. Fails for a child. */
const RfsmRecord *rfsm_family_published(RfsmPool *pool, const RfsmRecord *record, RfsmError **err);

/* The first run of those that `record` revises, directly or not; or itself. */
const RfsmRecord *rfsm_family_root(RfsmPool *pool, const RfsmRecord *record);

/* `record`, and the runs that revise or recheck it, directly or not, oldest first. */
RfsmRecords rfsm_family_from(RfsmPool *pool, const RfsmRecord *record, RfsmError **err);

typedef struct RfsmRelative {
    const RfsmRecord *record;
    const char *relation; /* "revises k3f9x2ab"; "" for the first */
    int depth;
} RfsmRelative;
typedef const RfsmRelative *const *RfsmRelatives;

/* The first run that `record` comes from, and all that come from that, each after its own origin:
 * children, revisions, rechecks, publications and runs that build on a delivery. */
RfsmRelatives rfsm_family_around(RfsmPool *pool, const RfsmRecord *record);

/* Whether it has delivered a commit, and has not failed since. */
bool rfsm_family_has_commit(const RfsmRecord *record);

/* `record` and the runs that it revises, directly or not: those that have a commit, newest first.
 */
RfsmRecords rfsm_family_deliveries(RfsmPool *pool, const RfsmRecord *record);

/* Whether its work has come into `commit`, however it was merged, and has not all been reverted.
 * `tip` is where the user has taken its branch since, or NULL. */
bool rfsm_family_is_in(RfsmStore *store, const char *commit, const RfsmRecord *record,
                       const char *tip);

/* The branch that it has delivered, or else the one that it goes on from; or NULL. */
const RfsmSeenBranch *rfsm_family_branch(RfsmPool *pool, const RfsmRecord *record);

/* What git calls `name` or, if git knows no such commit, the delivery of that run. */
RfsmBaseFinder rfsm_family_base;

/* A copy of `plan` that starts from the deliveries of `runs`, and keeps its rules. Several are
 * merged, and a clash gives RFSM_ERROR_CONFLICT. Those that its base has already change nothing. */
RfsmPlan *rfsm_family_stack(RfsmPool *pool, const RfsmPlan *plan, RfsmTexts runs, RfsmError **err);
