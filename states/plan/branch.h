#pragma once
/* The rules of the branch that is to take a change, as a verifier holds a plan to them. Nothing of
 * the working folder counts. */

#include "engine/workflow/workflow.h"
#include "states/plan/basis.h"
#include "states/plan/policy.h"

typedef struct RfsmBranchRules {
    RfsmPool *pool;
    const RfsmPolicy *policy;
    RfsmBasis *basis;
    const RfsmRules *rules;
    RfsmWorkflow *workflow;
} RfsmBranchRules;

/* The rules at `commit` or, for NULL, in the working folder. `workflow` may be NULL. The user's
 * floor applies, but not their liking for a workflow. */
const RfsmBranchRules *rfsm_branch_rules(RfsmPool *pool, const RfsmProject *project,
                                         const char *commit, const char *workflow,
                                         RfsmCatalog catalog, RfsmError **err);

/* Sets *laxity to the first way in which `plan` is less strict than they are, or to NULL. `paths`
 * are those that its run has changed. */
bool rfsm_branch_compare(const RfsmBranchRules *branch, const RfsmPlan *plan, RfsmTexts paths,
                         const char **laxity, RfsmError **err);

/* A plan that runs their tests on this machine, for such a change to `base`. Of `plan` it takes
 * only the order's text, and the folder to start in. */
RfsmPlan *rfsm_branch_plan(const RfsmBranchRules *branch, const RfsmPlan *plan, const char *base,
                           RfsmTexts paths, RfsmError **err);
