#pragma once
/* Finding a workflow: in the project, in the user's own folder, or built in. */

#include "engine/workflow/workflow.h"
#include "states/plan/basis.h"
#include "states/plan/policy.h"

/* The project's .rfsm/workflows around the working folder, then the user's own folder of
 * workflows: where a name is looked up before the built-in ones. They may not exist. */
GStrv rfsm_lookup_folders(void);

/* Loads a name or a path as sealing does, with the user's floor, but reads the working folder and
 * not a commit. NULL means the workflow that a run here would use. Never runs the checker. */
RfsmWorkflow *rfsm_lookup_workflow(const char *name, RfsmCatalog catalog, RfsmError **err);

/* Who may name a workflow, strongest first. Each but `policy` may be NULL. */
typedef struct RfsmChoice {
    const char *flag;
    const char *folder; /* that a path in `flag` starts from; NULL is the working folder */
    const char *order;  /* what its front matter names */
    const RfsmPolicy *policy;
    const RfsmRules *rules;
} RfsmChoice;

/* The workflow that is chosen, with the project's files as `basis` has them. */
RfsmWorkflow *rfsm_lookup_choose(RfsmBasis *basis, const RfsmChoice *choice, RfsmCatalog catalog,
                                 RfsmError **err);
