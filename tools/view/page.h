#pragma once
/* A run as HTML. Each part appends one element, or nothing if it has nothing to show; put them
 * inside <main>. */

#include "tools/view/run.h"

/* A candidate, with the masked patch from the one before it, or from the base. */
typedef struct RfsmRound {
    const RfsmCandidateNote *candidate;
    const char *diff;
    const char *missing; /* why there is no `diff` */
} RfsmRound;

/* The title, the outcome and the main figures. */
void rfsm_page_summary(GString *out, const RfsmRun *run);

/* The state diagram as inline SVG, with the path taken and the present state marked. */
void rfsm_page_diagram(GString *out, const RfsmRecord *record);

void rfsm_page_criteria(GString *out, const RfsmRecord *record);
void rfsm_page_timeline(GString *out, const RfsmRecord *record);
void rfsm_page_changes(GString *out, const RfsmRound *const *rounds);
void rfsm_page_tests(GString *out, const RfsmRecord *record);
void rfsm_page_spending(GString *out, const RfsmRecord *record);

/* What was approved: the order's text and the plan's main settings. */
void rfsm_page_plan(GString *out, const RfsmRecord *record);

/* All of them as one document that loads nothing else. g_free it. */
char *rfsm_page_report(const RfsmRun *run, const RfsmRound *const *rounds);
