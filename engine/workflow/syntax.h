#pragma once
/* What one workflow file may say. */

#include "engine/workflow/action.h"

extern const char *const rfsm_outcomes[];

/* The file, with its steps left open: what a step takes depends on its action. */
extern const RfsmField rfsm_workflow_field;

/* The keys of a step of `action`, as a table. g_free it. All actions have the first few. */
enum { RFSM_COMMON_STEP_FIELDS = 2 };
RfsmField *rfsm_syntax_step_fields(const RfsmAction *action);

/* The JSON Schema of a workflow file, with every action's steps. */
cJSON *rfsm_syntax_schema(RfsmCatalog catalog);

/* Fails with the nearest name if there is no such action. */
const RfsmAction *rfsm_catalog_find(RfsmCatalog catalog, const char *name, RfsmError **err);
