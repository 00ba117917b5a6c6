#pragma once
/* Finding a workflow: in the project, in the user's own folder, or built in. */

#include "engine/workflow/workflow.h"
#include "states/plan/basis.h"
#include "states/plan/policy.h"
#include "states/plan/shared.h"

/* Where a name is looked up, in this order, before the built-in ones. They may not exist. */
typedef struct RfsmFolders {
    const char *repository, *shared, *user;
    const RfsmShared *included; /* has the files of `shared`; both are NULL with no `include` */
} RfsmFolders;

/* Those of the project around the working folder. */
RfsmFolders rfsm_lookup_folders(RfsmPool *pool);

/* Loads a name or a path as sealing does, with every floor, but reads the working folder and
 * not a commit. NULL means the workflow that a run here would use. Never runs the checker. */
RfsmWorkflow *rfsm_lookup_workflow(const char *name, RfsmCatalog catalog, RfsmError **err);

/* Who may name a workflow, strongest first. Each but the last two may be NULL. */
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
