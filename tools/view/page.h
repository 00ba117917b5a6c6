#pragma once
/* A run as HTML. Each part appends one element, or nothing if it has nothing to show; put them
 * inside <main>. `run` is what rfsm_runs_describe() gives. */

#include "engine/run/history.h"

/* The title, the outcome and the main figures. */
void rfsm_page_summary(GString *out, const RfsmHistory *history, const cJSON *run);

/* The state diagram as inline SVG, with the path taken and the present state marked. */
void rfsm_page_diagram(GString *out, const RfsmHistory *history);

void rfsm_page_criteria(GString *out, const RfsmHistory *history);
void rfsm_page_timeline(GString *out, const RfsmHistory *history);

/* `rounds` is what rfsm_evidence_rounds() gives. */
void rfsm_page_changes(GString *out, const cJSON *rounds);

void rfsm_page_tests(GString *out, const RfsmHistory *history);
void rfsm_page_spending(GString *out, const RfsmHistory *history);

/* What was approved: the order's text and the plan's main settings. */
void rfsm_page_plan(GString *out, const RfsmHistory *history);

/* All of them as one document that loads nothing else. g_free it. */
char *rfsm_page_report(const RfsmHistory *history, const cJSON *run, const cJSON *rounds);
