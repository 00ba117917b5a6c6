#pragma once
/* An order, the rules that bind it and the state of the repository, sealed into an RfsmPlan. */

#include "engine/workflow/action.h"
#include "states/plan/policy.h"

/* The base that `name` stands for, which may be a run's. Appends what the card must say of it. */
typedef const RfsmBase *RfsmBaseFinder(RfsmPool *pool, const RfsmProject *project, const char *name,
                                       RfsmTexts *notices, RfsmError **err);

/* What the user asked for. NULL and 0 mean that they did not say. */
typedef struct RfsmRequest {
    const char *folder; /* where they are; NULL is the working folder */
    const char *order_path;
    const char *order_text; /* a whole order, in place of a file */
    const char *message;    /* -m */
    RfsmTexts accept;
    const char *writer, *reviewer, *workflow, *until;
    const char *base, *change;
    const char *target;
    RfsmTexts tests;
    const RfsmPolicy *policy; /* in place of the user's own */
    int rounds;
    bool with_uncommitted, in_place, network;
    bool queued;               /* the caller will see to the order's `after` */
    bool built_in;             /* `workflow` is rfsm's own, whatever else has its name */
    RfsmBaseFinder *find_base; /* or NULL, for git alone */
} RfsmRequest;

/* Starts nothing. Refuses bad input, and a workflow that fails the checker. The plan does not point
 * into `request`. */
RfsmPlan *rfsm_plan_seal(RfsmPool *pool, const RfsmRequest *request, RfsmCatalog catalog,
                         RfsmError **err);

/* Adds a request's criteria to the plan of a new run that goes on from an earlier one, and gives it
 * the request's writer and rounds. If its base is no longer `old_base`, it gains what the
 * repository's rules have gained since. All else is as rfsm_plan_renew() has it. */
RfsmPlan *rfsm_plan_revise(RfsmPool *pool, const RfsmPlan *plan, const char *old_base,
                           const RfsmRequest *request, RfsmCatalog catalog, RfsmError **err);
