#pragma once
/* A workflow in the languages of Mermaid and Graphviz. With `events`, those of a run, the states
 * and rows that it took are marked. g_free each. */

#include "engine/run/event.h"
#include "engine/workflow/workflow.h"

char *rfsm_flowchart_mermaid(const RfsmWorkflow *workflow, const RfsmEvent *const *events);
char *rfsm_flowchart_dot(const RfsmWorkflow *workflow, const RfsmEvent *const *events);
