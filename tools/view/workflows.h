#pragma once
/* What tools/ops/workflows.h and scenarios.h give, as plain text. g_free each. */

#include "engine/prover/check.h"
#include "engine/prover/scenario.h"

typedef struct RfsmListedWorkflow {
    const char *name, *origin, *file, *description, *error;
    bool hidden;
} RfsmListedWorkflow;
typedef const RfsmListedWorkflow *const *RfsmListedWorkflows;
extern const RfsmField RFSM_TABLE(RfsmListedWorkflow)[];

char *rfsm_view_faults(RfsmFaults faults);
char *rfsm_view_scenarios(RfsmScenarioReports reports);
char *rfsm_view_workflows(RfsmListedWorkflows list);
char *rfsm_view_type(const RfsmField *field);

/* Each action, with its rule of the built-in floor; and the same for `--json`. */
char *rfsm_view_actions(RfsmCatalog actions);
cJSON *rfsm_view_actions_json(RfsmCatalog actions);

/* A flattened workflow as YAML, with the floor that binds it in a comment. */
char *rfsm_view_workflow(const RfsmWorkflow *workflow, const cJSON *flat);
