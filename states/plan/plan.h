#pragma once
/* An order, the rules that bind it and the state of the repository, sealed into an RfsmPlan. */

#include "engine/workflow/action.h"
#include "states/plan/policy.h"

/* What the user asked for. NULL and 0 mean that they did not say. */
typedef struct RfsmRequest {
    const char *folder; /* where they are; NULL is the working folder */
    const char *order_path;
    const char *order_text; /* a whole order, in place of a file */
    const char *message;    /* -m, with `accept` */
    RfsmTexts accept;
    const char *writer, *reviewer, *workflow, *until;
    const char *base, *change;
    const char *target;
    RfsmTexts tests;
    const RfsmPolicy *policy; /* in place of the user's own */
    int rounds;
    bool with_uncommitted, in_place, network;
} RfsmRequest;

/* Starts nothing. Refuses bad input, and a workflow that fails the checker. The plan does not point
 * into `request`. */
RfsmPlan *rfsm_plan_seal(RfsmPool *pool, const RfsmRequest *request, RfsmCatalog catalog,
                         RfsmError **err);

/* A plan with the base and rules of `earlier`, whose workspace starts from `tree` (NULL for the
 * base) and whose writer is also told `text`. `run` is the earlier run. It points into none of
 * these. */
RfsmPlan *rfsm_plan_revise(RfsmPool *pool, const RfsmPlan *earlier, const char *run,
                           const char *tree, const char *text, RfsmError **err);
