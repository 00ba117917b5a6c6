#pragma once
/* A workflow, loaded and type-checked. Immutable once made. */

#include "engine/base/pool.h"
#include "engine/workflow/action.h"

enum {
    RFSM_WORKFLOW_MAX_STATES = 2000,
    RFSM_WORKFLOW_MAX_FACTS = 10000,
    RFSM_WORKFLOW_MAX_FILES = 16,             /* in a chain of `extends` */
    RFSM_WORKFLOW_MAX_DEPTH = 3,              /* of child runs below child runs */
    RFSM_WORKFLOW_MAX_CHILDREN = 32,          /* workflows that are started, at any depth */
    RFSM_WORKFLOW_MAX_PROMPT_BYTES = 8 << 20, /* all steps together */
};

typedef struct RfsmWorkflow RfsmWorkflow;

/* One step of a state's `do` list. */
typedef struct RfsmStep {
    const RfsmAction *action;
    const char *name;          /* its `as`, else its action's name */
    const cJSON *params;       /* an object, never NULL */
    int index;                 /* its place in the state, counting each step of a `parallel` */
    int group;                 /* its entry in `do`, which the steps of a `parallel` share */
    const RfsmWorkflow *child; /* the workflow of its child runs, or NULL */
} RfsmStep;

/* Where workflows and their prompt files come from, beyond the built-in ones. A NULL finder has
 * no folders, and a NULL `read` reads the disk. */
typedef struct RfsmFinder {
    const char *const *folders; /* searched in order for NAME.yaml */
    /* The file's text (g_free it), or NULL and RFSM_ERROR_NOT_FOUND. */
    char *(*read)(const char *path, void *user, RfsmError **err);
    void *user;
} RfsmFinder;

/* Loads a name or a path and resolves `extends`. The floor is the built-in one and, if not NULL,
 * `floor`: {action: guard}. Never runs the checker. */
RfsmWorkflow *rfsm_workflow_load(const char *name, const RfsmFinder *finder, const cJSON *floor,
                                 RfsmCatalog catalog, RfsmError **err);

/* The resolved workflow with its prompts and floor, free of paths and line numbers: what a plan
 * seals. It has `name`, `initial`, `states`, `floor`: {action: [guard]} and, if its steps start
 * any, `children`: {name: workflow}. Borrowed. */
const cJSON *rfsm_workflow_sealed(const RfsmWorkflow *workflow);

/* The way back from that form, reading no file. */
RfsmWorkflow *rfsm_workflow_unseal(const cJSON *sealed, RfsmCatalog catalog, RfsmError **err);

/* A sealed workflow from elsewhere, held to this build's naming rules, and under this build's
 * floor and `floor` in place of its own. Prove it with engine/prover/check.h, or run a log through
 * it. */
RfsmWorkflow *rfsm_workflow_adopt(const cJSON *sealed, const cJSON *floor, RfsmCatalog catalog,
                                  RfsmError **err);

/* The digest of the states, rows and prompts: the same under any floor. g_free it. */
char *rfsm_workflow_digest(const RfsmWorkflow *workflow);

/* The file that it was loaded from, or NULL if it was unsealed. */
const char *rfsm_workflow_file(const RfsmWorkflow *workflow);

/* Whether `name` is a path, and not a name to look up. */
bool rfsm_workflow_is_path(const char *name);

bool rfsm_workflow_has_state(const RfsmWorkflow *workflow, const char *name);

/* The steps whose action has any of `traits`. */
const RfsmStep *const *rfsm_workflow_steps_of(RfsmPool *pool, const RfsmWorkflow *workflow,
                                              unsigned traits);
bool rfsm_workflow_has_step(const RfsmWorkflow *workflow, unsigned traits);

/* The workflow and all that it starts, at any depth. */
const RfsmWorkflow *const *rfsm_workflow_family(RfsmPool *pool, const RfsmWorkflow *workflow);

/* Whether a template can name this fact. */
bool rfsm_workflow_has_fact(const RfsmWorkflow *workflow, const char *fact);

/* Whether the `when` of any row or step reads this fact. */
bool rfsm_workflow_reads(const RfsmWorkflow *workflow, const char *fact);

void rfsm_workflow_free(RfsmWorkflow *workflow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RfsmWorkflow, rfsm_workflow_free)
