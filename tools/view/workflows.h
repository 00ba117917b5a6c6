#pragma once
/* What tools/ops/workflows.h and scenarios.h give, as plain text. g_free each. */

#include "engine/base/json.h"

char *rfsm_view_faults(const cJSON *faults);
char *rfsm_view_scenarios(const cJSON *reports);
char *rfsm_view_workflows(const cJSON *list);
char *rfsm_view_actions(const cJSON *actions);

/* A flattened workflow as YAML, with the floor that binds it in a comment. */
char *rfsm_view_workflow(const cJSON *flat, const cJSON *floor);
